package advice

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"al.essio.dev/pkg/shellescape"
)

// command is an AWS CLI command line for a POSIX shell. It becomes empty, and
// stays so, once it is given a value that it cannot carry safely.
type command string

func cloudFormation(action string) command { return command("aws cloudformation " + action) }

// words appends text that is constant or already quoted.
func (c command) words(text string) command {
	if c == "" {
		return ""
	}
	return c + " " + command(text)
}

// option appends an option whose value comes from outside.
func (c command) option(name, value string) command {
	switch {
	case !printable(value):
		return ""
	case value[0] == '-':
		// Quotes do not keep the CLI from reading this as another option.
		return c.words(name + "=" + shellescape.Quote(value))
	}
	return c.words(name + " " + shellescape.Quote(value))
}

// optionFrom appends an option whose value is another command's output.
func (c command) optionFrom(name string, source command) command {
	if source == "" {
		return ""
	}
	return c.words(name + ` "$(` + string(source) + `)"`)
}

// printable refuses what a terminal would act on, and URLs, which the CLI
// would replace with the content of a file.
func printable(value string) bool {
	return value != "" && utf8.ValidString(value) && !strings.Contains(value, "://") &&
		!strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsPrint(r) })
}

// steps returns all of the commands or none, since each relies on the one before.
func steps(commands ...command) []string {
	if slices.Contains(commands, "") {
		return noCommands
	}
	lines := make([]string, len(commands))
	for i, c := range commands {
		lines[i] = string(c)
	}
	return lines
}

var noCommands = []string{}
