package digest

import "testing"

// The expected values were computed with Python's hashlib and struct.
func TestIDsArePinned(t *testing.T) {
	for _, c := range []struct {
		prefix string
		parts  []string
		want   string
	}{
		{"G", nil, "G-e3b0c44298fc1c14"},
		{"G", []string{""}, "G-af5570f5a1810b7a"},
		{"P", []string{"ab", "c"}, "P-601d5476e2ccfe2c"},
		{"P", []string{"a", "bc"}, "P-3fafa1cf2f19a7c1"},
		{"P", []string{"a", "bc", ""}, "P-74f2dff90c16bd75"},
		{"F", []string{"111122223333", "eu-west-1", "Größe"}, "F-f1921855f4a21cf7"},
	} {
		if got := ID(c.prefix, c.parts...); got != c.want {
			t.Errorf("ID(%q, %q) = %s, want %s", c.prefix, c.parts, got, c.want)
		}
	}
}
