package glob

import "testing"

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		pattern, s string
		want       bool
	}{
		{"web-*", "web-prod", true},
		{"web", "web-prod", false},
		{"prod", "web-prod", false},
		{"/Tags/*", "/Tags/3/Value", true},
		{"*a*b", "xaxbxb", true},
		{"*a*b", "xaxbx", false},
		{"caf?", "café", true},
		{`["x"]`, `["x"]`, true},
		{"", "", true},
		{"*", "", true},
		{"?", "", false},
	} {
		if got := Match(c.pattern, c.s); got != c.want {
			t.Errorf("Match(%q, %q) = %v", c.pattern, c.s, got)
		}
	}
}
