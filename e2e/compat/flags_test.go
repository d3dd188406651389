package compat

import (
	"testing"

	"github.com/spf13/pflag"

	"github.com/driftaudit/driftaudit/internal/cli"
)

func TestCommandsAndFlagsAreKept(t *testing.T) {
	var lines []string
	for _, command := range cli.Commands() {
		lines = append(lines, command.Name())
		command.Flags().VisitAll(func(f *pflag.Flag) {
			name := command.Name() + " --" + f.Name
			lines = append(lines, name+" "+f.Value.Type()+" default="+f.DefValue)
			for _, choice := range f.Annotations["choices"] {
				lines = append(lines, name+" takes "+choice)
			}
		})
	}
	holdTo(t, "testdata/flags.txt", lines)
}
