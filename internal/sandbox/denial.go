package sandbox

import (
	"fmt"
	"strings"
	"time"
)

// A Denial is something that the sandbox refused a command.
type Denial struct {
	// Action is "read", "write", "exec", "connect", "socket" or "listen".
	Action string `json:"action"`
	// Target is an absolute path, or a host with its port where that is known.
	Target string `json:"target"`
	// Grants are what would allow it. There is none where the operator's own rule denies it, or where no grant could.
	Grants []Advice `json:"grants"`
	// Why is set where more than a missing grant is behind it.
	Why string `json:"why,omitempty"`
}

// A LoggedDenial is a line of JSON in the file that wrap's --log names.
type LoggedDenial struct {
	Time time.Time `json:"time"`
	Denial
}

// Advice is a grant to add. Flag is a flag of wrap without its dashes: "read", "write", "exec", "host", "socket" or
// "network", which has no Value.
type Advice struct {
	Flag  string `json:"flag"`
	Value string `json:"value,omitempty"`
}

// String is safe to print to a terminal, and its flags are safe to paste into a shell.
func (d Denial) String() string { return d.Line("") }

// Line is String with a command, such as "shellguard allow NAME", before the flags.
func (d Denial) Line(command string) string {
	line := fmt.Sprintf("denied %s %s", d.Action, d.Target)
	if d.Why != "" {
		line += " (" + d.Why + ")"
	}
	for i, advice := range d.Grants {
		if i == 0 {
			line += strings.TrimSuffix("; allow with "+command, " ")
		}
		line += " --" + advice.Flag
		if advice.Value != "" {
			line += " " + ShellWord(advice.Value)
		}
	}
	return Printable(line)
}

// ShellWord quotes text where a shell would read it as more than one plain word. A leading "~/" keeps its meaning.
func ShellWord(text string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=@%:,./"
	rest, inHome := strings.CutPrefix(text, "~/")
	if strings.Trim(rest, plain) != "" || text == "" {
		rest = "'" + strings.ReplaceAll(rest, "'", `'\''`) + "'"
	}
	if inHome {
		return "~/" + rest
	}
	return rest
}
