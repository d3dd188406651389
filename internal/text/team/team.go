// Package team tells when two spellings of an owner's name are one team.
package team

import (
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Key is equal for names that differ only in letter case or spaces.
func Key(name string) string {
	return strings.Join(strings.Fields(cases.Fold().String(norm.NFC.String(name))), "")
}
