package redact

import (
	"encoding/json"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/driftaudit/driftaudit/internal/observe/fingerprint"
	"github.com/driftaudit/driftaudit/internal/observed"
)

// keptAsIs names, by type, the texts that are recorded unredacted: ids, names
// and AWS's fixed words. A Failure is redacted when it is made.
var keptAsIs = map[string]string{
	"Run": "ID OwnerTag",
	"Scope": "CallAs AdminAccounts AdminRegions StackSets ExcludeStackSets Accounts ExcludeAccounts OUs Regions " +
		"Stacks ExcludeStacks SkipChecks",
	"Session":            "ToolVersion",
	"Settings":           "Profile Region Endpoints RoleName FingerprintKey",
	"End":                "Reason",
	"Failure":            "Action Code Message",
	"Identity":           "ARN Account Partition Organization Management",
	"Unit":               "ID ARN Name Parent",
	"Account":            "ID Name State Parent",
	"AccountTags":        "Account",
	"Plan":               "Accounts Modes Tags Regions Stacks Checks Live",
	"Entry":              "Account RoleARN Regions Modes",
	"SetSummary":         "ID Name PermissionModel",
	"LandingZone":        "ARN Region Status DriftStatus",
	"Enabled":            "ARN Identifier Target Parent Status DriftStatus",
	"TowerFailure":       "Region Target",
	"Description":        "Set ARN PermissionModel Regions Macros Importers Targets TemplateDigest StackTemplate",
	"Resource":           "LogicalID Type",
	"Ref":                "Set Operation",
	"Where":              "Account Region",
	"Instance":           "StackID Status DetailedStatus DriftStatus",
	"Result":             "Status",
	"Operation":          "Action Status",
	"SetFailure":         "Set",
	"NamedStack":         "Name",
	"Stack":              "Path ID",
	"Check":              "ID Status DriftStatus",
	"Inventory":          "Gone",
	"Row":                "LogicalID Type Status",
	"Difference":         "Type Fingerprint",
	"Event":              "ID Name Principal Role",
	"Recheck":            "Findings Accounts Regions",
	"Read":               "TemplateDigest StackTemplate",
	"Parameters":         "Digests Overrides Unknown",
	"Live":               "Checks Unexamined Gives",
	"LivePart":           "Check LogicalID Type",
	"UnknownDeclaration": "Key",
	"Change":             "Identity",
	"SeenValue":          "Path Source Fingerprint",
	"StackSummary":       "ID Name Status DriftStatus",
	"TemplateDiff":       "Added Removed Changed Sections",

	"SearchLocation": "Account Region CallAs",
}

const secret = "AKIAIOSFODNN7EXAMPLE"

// eachText visits every string that can reach the journal. It first allocates any pointer, slice or map on the way.
func eachText(v reflect.Value, owner, field string, visit func(owner, field string, text string) string) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(visit(owner, field, v.String()))
	case reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		eachText(v.Elem(), owner, field, visit)
	case reflect.Slice:
		if v.Len() == 0 {
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		}
		eachText(v.Index(0), owner, field, visit)
	case reflect.Map:
		key, value := reflect.ValueOf("Name"), reflect.New(v.Type().Elem()).Elem()
		if v.IsNil() {
			v.Set(reflect.MakeMap(v.Type()))
		} else {
			value.Set(v.MapIndex(key))
		}
		eachText(value, owner, field, visit)
		v.SetMapIndex(key, value)
	case reflect.Struct:
		for f, value := range v.Fields() {
			if f.IsExported() && f.Tag.Get("json") != "-" {
				eachText(value, v.Type().Name(), f.Name, visit)
			}
		}
	}
}

func TestEveryTextOfEveryRecordIsRedactedOrDeclaredHarmless(t *testing.T) {
	for kind := range reflect.TypeFor[observed.Record]().Fields() {
		var record observed.Record
		value := reflect.ValueOf(&record).Elem().FieldByIndex(kind.Index)
		eachText(value, "", "", func(_, _, _ string) string { return secret })
		Redactor{}.Record(record)
		once, err := json.Marshal(record)
		Redactor{}.Record(record)
		if twice, _ := json.Marshal(record); err != nil || string(twice) != string(once) {
			t.Errorf("a second pass changed %s to %s (%v)", once, twice, err)
		}
		eachText(value, "", "", func(owner, field, text string) string {
			if strings.Contains(text, secret) && !slices.Contains(strings.Fields(keptAsIs[owner]), field) {
				t.Errorf("%s.%s reaches the journal as it is: redact it in Redactor.Record or, if it can hold no secret, add it "+
					"to keptAsIs", owner, field)
			}
			return text
		})
	}
}

func TestOnlyClearValuesAreFingerprinted(t *testing.T) {
	key, err := fingerprint.ReadOrCreate(filepath.Join(t.TempDir(), "key"))
	if err != nil {
		t.Fatal(err)
	}
	hide := func(path, actual string, keys ...*fingerprint.Key) string {
		d := observed.Difference{Path: path, Expected: "null", Actual: actual}
		for _, key := range keys {
			Redactor{Key: key}.difference(Property{}, &d)
		}
		return d.Fingerprint
	}
	const pair, at = `{"Key":"DbPassword","Value":"one"}`, "/Tags/0"
	first := hide(at, pair, key)
	for name, holds := range map[string]bool{
		"a hidden value has one":      strings.HasPrefix(first, key.ID()+"."),
		"another value has another":   hide(at, strings.Replace(pair, "one", "two", 1), key) != first,
		"spelling does not count":     hide(at, `{"Value": "one", "Key": "DbPassword"}`, key) == first,
		"position does not count":     hide("/Tags/3", pair, key) == first,
		"hiding twice keeps it":       hide(at, pair, key, key, nil) == first,
		"an older record gets none":   hide(at, pair, nil, key) == "",
		"a visible value has none":    hide(at, `{"Key":"Team","Value":"one"}`, key) == "",
		"a hidden path is part of it": hide("/"+secret, "1", key) != hide("/"+secret[:19]+"F", "1", key),
	} {
		if !holds {
			t.Errorf("it is not true that %s", name)
		}
	}
}
