package mcpserver

import (
	"errors"
	"io"
	"sync"
	"time"

	"github.com/mcp-shellguard/shellguard/guard"
)

// A decision is one line of the log. It never holds a command's output or a variable's value.
type decision struct {
	Time          time.Time  `json:"time"`
	Tool          string     `json:"tool"`
	Decision      string     `json:"decision"`
	Code          guard.Code `json:"code,omitempty"`
	Reason        string     `json:"reason,omitempty"`
	ToolName      string     `json:"toolName,omitempty"`
	Executable    string     `json:"executable,omitempty"`
	Args          []string   `json:"args,omitempty"`
	ArgsPatterns  []string   `json:"argsPatterns,omitempty"`
	Cwd           string     `json:"cwd,omitempty"`
	Env           []string   `json:"env,omitempty"`
	Path          string     `json:"path,omitempty"`
	CanonicalHash string     `json:"canonicalHash,omitempty"`
}

type decisionLog struct {
	mutex sync.Mutex
	to    io.Writer
}

// record logs a denial, or with a nil one an admission, and returns it. What can't be logged is denied.
func (l *decisionLog) record(d decision, denial error) error {
	if l.to == nil {
		return denial
	}
	d.Time, d.Decision = time.Now().UTC(), "allow"
	if denial != nil {
		d.Decision, d.Reason = "deny", clip(denial.Error())
	}
	if typed, ok := errors.AsType[*guard.Error](denial); ok {
		d.Code = typed.Code
	}
	line, err := marshal(d)
	if err == nil {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		_, err = l.to.Write(append(line, '\n'))
	}
	if err != nil && denial == nil {
		return newError(guard.CodeDenied, "the decision could not be logged: %v", err)
	}
	return denial
}
