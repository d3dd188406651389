package awssim

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// This file serves the calls that deploy a stack or a service-managed set. Each deployment ends at once.

func (c *request) describeOrganizationsAccess() *apiError {
	if _, _, err := c.visibleSets(); err != nil {
		return err
	}
	status := "ENABLED"
	if c.org.NoTrustedAccess {
		status = "DISABLED"
	}
	c.xml.text("Status", status)
	return nil
}

// readDeployment returns the request's template, and a value for each of its parameters.
func (c *request) readDeployment(previous map[string]string) (Template, map[string]string, *apiError) {
	if !c.form.Has("TemplateBody") {
		return Template{}, nil, badRequest("InvalidAction", "The simulator deploys only a TemplateBody")
	}
	t, values := FromTemplate(c.form.Get("TemplateBody")), map[string]string{}
	if !slices.Contains(c.members("Capabilities", ""), "CAPABILITY_NAMED_IAM") {
		return t, nil, badRequest("InsufficientCapabilitiesException", "Requires capabilities : [CAPABILITY_NAMED_IAM]")
	}
	for _, p := range t.Declared {
		values[p.Name] = p.Default
	}
	for i, key := range c.members("Parameters", ".ParameterKey") {
		member := "Parameters.member." + strconv.Itoa(i+1)
		value, known := c.form.Get(member+".ParameterValue"), true
		if c.form.Get(member+".UsePreviousValue") == "true" {
			value, known = previous[key]
		}
		if _, declared := values[key]; !declared || !known {
			return t, nil, badRequest("ValidationError", "Invalid input for parameter key "+key)
		}
		values[key] = value
	}
	return t, values, nil
}

// giveRole gives an account the audit role, if the deployed template creates it.
func (c *request) giveRole(account, template string, values map[string]string) {
	if values["RoleName"] == AuditRole {
		c.accounts[account].NoRole = false
		c.org.RoleRights, c.org.ExternalID = RightsIn(template), values["ExternalId"]
	}
}

func (c *request) createStack() *apiError {
	if c.stack != nil {
		return badRequest("AlreadyExistsException", "Stack ["+c.form.Get("StackName")+"] already exists")
	}
	t, values, err := c.readDeployment(nil)
	if err != nil {
		return err
	}
	return c.deployStack(c.org.AddStack(c.Account, c.Region, c.form.Get("StackName")), t, values)
}

func (c *request) updateStack(st *stack) *apiError {
	plain := st.in.set.plain
	if plain == nil {
		return badRequest("InvalidAction", "The simulator updates only plain stacks")
	}
	t, values, err := c.readDeployment(plain.Parameters)
	switch {
	case err != nil:
		return err
	case t.Text == plain.Template && maps.Equal(values, plain.Parameters):
		return badRequest("ValidationError", "No updates are to be performed.")
	}
	plain.StackStatus = "UPDATE_COMPLETE"
	return c.deployStack(plain, t, values)
}

func (c *request) deployStack(st *Stack, t Template, values map[string]string) *apiError {
	c.advanceAll()
	st.Use(t)
	st.Parameters = values
	c.giveRole(c.Account, t.Text, values)
	c.index()
	c.xml.text("StackId", c.findStack(accountRegion{c.Account, c.Region}, st.StackName).arn())
	return nil
}

func (c *request) createStackSet() *apiError {
	sets, _, err := c.visibleSets()
	t, values, templateErr := c.readDeployment(nil)
	name := c.form.Get("StackSetName")
	switch err = cmp.Or(err, templateErr); {
	case err != nil:
		return err
	case c.form.Get("PermissionModel") != "SERVICE_MANAGED":
		return badRequest("InvalidAction", "The simulator creates only service-managed StackSets")
	case c.org.NoTrustedAccess:
		return badRequest("ValidationError", "You must enable organizations access to operate a service managed stack set")
	case slices.ContainsFunc(sets, func(set *setState) bool { return set.Name == name && !set.Deleted }):
		return badRequest("NameAlreadyExistsException", "StackSet "+name+" already exists")
	}
	c.advanceAll()
	set := c.org.Deploy(t.Set(StackSet{Name: name, Region: c.Region, Parameters: values, Instances: []*Instance{}}))
	c.index()
	c.xml.text("StackSetId", set.ID)
	return nil
}

func (c *request) updateStackSet(set *setState) *apiError {
	t, values, err := c.readDeployment(set.Parameters)
	if err != nil {
		return err
	}
	return c.deploySet(set, func() {
		set.Use(t)
		set.Parameters = values
	})
}

func (c *request) createStackInstances(set *setState) *apiError {
	if units := c.members("DeploymentTargets.OrganizationalUnitIds", ""); !slices.Equal(units, []string{OUID("/")}) {
		return badRequest("InvalidAction", "The simulator deploys only to the root, and not to "+strings.Join(units, ","))
	}
	return c.deploySet(set, func() {
		set.Regions = c.members("Regions", "")
		for _, in := range set.targets(c.org) {
			if set.find(in.Account, in.Region) == nil {
				in.NoStack, set.Instances = true, append(set.Instances, in)
			}
		}
	})
}

// deploySet makes a change, and deploys it to each instance that nothing denies. The operation always succeeds,
// as it does with a failure tolerance of 100%.
func (c *request) deploySet(set *setState, change func()) *apiError {
	op := set.begin(Operation{Duration: time.Millisecond}, c.now)
	if op == nil {
		return &apiError{
			http.StatusConflict, "OperationInProgressException", "Another Operation on StackSet " + set.ID + " is in progress",
		}
	}
	c.advanceAll()
	change()
	for _, in := range set.Instances {
		call := Call{Action: "cloudformation:CreateStack", Account: in.Account, Region: in.Region}
		if denial := c.org.denial(&call); denial != nil {
			in.Outdated, in.StatusReason = true, denialMessage("stacksets-exec", call.Action, "", denial.SCP)
		} else if !c.accounts[in.Account].suspended() {
			in.NoStack, in.Outdated, in.StatusReason = false, false, ""
			c.giveRole(in.Account, set.Template, set.Parameters)
		}
	}
	c.index()
	c.xml.text("OperationId", op.id)
	return nil
}
