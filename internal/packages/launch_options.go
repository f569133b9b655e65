package packages

import (
	"fmt"
	"slices"
	"strings"
)

// An option is one of a launcher's, under its long name.
type option struct{ name, value string }

// A grammar lists a launcher's options, each as "--long|-s". One that is missing is refused, since it may take a value
// or change what runs.
type grammar struct {
	flags, valued string
	// scanOnly are those among them that leave the server's code to be found, but that a start without the launcher
	// would lose.
	scanOnly string
}

func longName(list, spelled string) string {
	for spellings := range strings.FieldsSeq(list) {
		if names := strings.Split(spellings, "|"); slices.Contains(names, spelled) {
			return names[0]
		}
	}
	return ""
}

// read takes the options before the first operand.
func (g grammar) read(launcher string, args []string) (options []option, rest []string, err error) {
	for ; len(args) > 0 && strings.HasPrefix(args[0], "-"); args = args[1:] {
		if args[0] == "--" {
			return options, args[1:], nil
		}
		spelled, value, joined := strings.Cut(args[0], "=")
		if short := args[0][:min(len(args[0]), 2)]; short != "--" && len(spelled) > 2 && longName(g.flags, spelled) == "" {
			spelled, value, joined = short, args[0][2:], true // as in -p3.12
		}
		flag, valued := longName(g.flags, spelled), longName(g.valued, spelled)
		switch {
		case flag != "" && joined && len(spelled) == 2 && !strings.HasPrefix(args[0], spelled+"="):
			args = append([]string{args[0], "-" + value}, args[1:]...) // as in -yq
			fallthrough
		case flag != "":
			options = append(options, option{name: flag})
		case valued == "":
			return nil, nil, fmt.Errorf("shellguard doesn't know what %s's option %s does", launcher, spelled)
		case joined:
			options = append(options, option{valued, value})
		case len(args) == 1:
			return nil, nil, fmt.Errorf("%s's option %s lacks its value", launcher, spelled)
		default:
			args = args[1:]
			options = append(options, option{valued, args[0]})
		}
	}
	return options, args, nil
}

// noteScanOnly remembers the first option that keeps the launch from being started.
func (l *Launch) noteScanOnly(g grammar, options []option) {
	for _, o := range options {
		if l.scanOnly == "" && longName(g.scanOnly, o.name) != "" {
			l.scanOnly = o.name
		}
	}
}
