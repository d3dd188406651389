package report

import "strings"

// controls lists what the evidence supports. It never claims that one is met.
var controls = []struct {
	Standard     string
	Requirements []string
	Subject      string
}{
	{"NIST SP 800-53 r5", []string{"CM-2", "CM-2(2)", "CM-6", "CM-6(1)"}, "baseline configuration and configuration settings, and their automated upkeep"},
	{"SOC 2", []string{"CC7.1", "CC8.1"}, "detecting configuration changes, and managing change"},
	{"ISO/IEC 27001:2022", []string{"A.8.9"}, "configuration management"},
	{"PCI DSS 4.0", []string{"2.2.1", "12.4.2"}, "configuration standards, and the periodic review that they are applied"},
	{"CIS Controls v8", []string{"4.1"}, "a secure configuration process"},
}

func controlPoints() []point {
	var points []point
	for _, c := range controls {
		points = append(points, point{c.Standard, strings.Join(c.Requirements, ", ") + ": " + c.Subject + "."})
	}
	return points
}
