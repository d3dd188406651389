// Package roles writes the folder from which an administrator deploys the audit's roles.
package roles

import (
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/driftaudit/driftaudit/deploy"
	"github.com/driftaudit/driftaudit/internal/observe"
)

// The names of the folder, and of the script in it.
const (
	Folder = "roles"
	Script = "deploy.sh"
)

// DefaultMemberRole is the name that the templates give the role in each account.
const DefaultMemberRole = "DriftAuditMember"

// AuditorRole is the name of the role in the account that audits.
const AuditorRole = "DriftAuditor"

//go:embed deploy.sh
var script string

// Write makes the folder dir, all at once. It has the two templates, with the site's values as their defaults.
// access is the folder's permissions, from which those of the files follow.
func Write(dir string, access os.FileMode, site *observe.Site, memberRole string) error {
	auditorRole := "arn:" + site.Partition + ":iam::" + site.Account + ":role/" + AuditorRole
	callAs := "DELEGATED_ADMIN"
	if site.Account == site.Management {
		callAs = "SELF"
	}
	both := []string{"ManagementAccountId", site.Management, "TrustedPrincipalArns", site.Principal}
	quote := shellescape.Quote
	files := map[string]string{
		"auditor-role.yaml": withDefaults(deploy.AuditorRole, append(both, "MemberRoleName", memberRole)...),
		"member-role.yaml": withDefaults(deploy.MemberRole,
			append(both, "RoleName", memberRole, "AuditorRoleArn", auditorRole)...),
		Script: strings.NewReplacer(
			"\r", "", // which a Windows checkout adds
			"@account@", quote(site.Account), "@management@", quote(site.Management), "@root@", quote(site.Root),
			"@region@", quote(site.Region), "@call_as@", callAs, "@member_role@", quote(memberRole),
			"@trusted@", quote(site.Principal),
		).Replace(script),
	}
	return writeFolder(dir, access, files)
}

func writeFolder(dir string, access os.FileMode, files map[string]string) error {
	scratch, err := os.MkdirTemp(filepath.Dir(dir), "."+Folder)
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	made := filepath.Join(scratch, Folder)
	err = os.Mkdir(made, 0o700)
	for name, text := range files {
		path, mode := filepath.Join(made, name), access.Perm()&^0o111
		if name == Script {
			mode = access.Perm()
		}
		err = errors.Join(err, os.WriteFile(path, []byte(text), 0o600), os.Chmod(path, mode))
	}
	if err := errors.Join(err, os.Chmod(made, access)); err != nil {
		return err
	}
	return os.Rename(made, dir)
}

// withDefaults sets the defaults of a template's parameters. pairs has each parameter's name followed by
// its new default.
func withDefaults(template string, pairs ...string) string {
	template = strings.ReplaceAll(template, "\r", "")
	for n := 0; n < len(pairs); n += 2 {
		parameter := regexp.MustCompile(`(?m)^(  ` + pairs[n] + `:\n    Type: .*\n)(    Default: .*\n)?`)
		value := strings.ReplaceAll(strconv.Quote(pairs[n+1]), "$", "$$")
		template = parameter.ReplaceAllString(template, "${1}    Default: "+value+"\n")
	}
	return template
}
