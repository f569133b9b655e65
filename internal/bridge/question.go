package bridge

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/mcp-shellguard/shellguard/guard"
)

// A question is what Node's synchronous functions ask. They can wait for a whole process, but not for one reply from
// [Serve].
type question struct {
	// Op is "pin", "match" or "trust".
	Op string `json:"op"`
	// Entry is nil for a tool that is not registered.
	Entry *pinnedEntry `json:"entry"`
	Call  call         `json:"call"`
	settings
}

// Answer reads one question, and writes {"result": ...} or an error's JSON.
func Answer(in io.Reader, out io.Writer) error {
	var q question
	var result any
	err := decodeStrictly(in, &q)
	if err == nil {
		result, err = q.answer()
	}
	if err != nil {
		return json.NewEncoder(out).Encode(asGuardError(err, guard.CodeInvalidRegistration))
	}
	return json.NewEncoder(out).Encode(map[string]any{"result": result})
}

func (q *question) answer() (any, error) {
	if q.Op == "pin" && q.Entry != nil {
		return pin(q.Entry.Given)
	}
	registry := &guard.Registry{}
	if q.Entry != nil {
		restored := q.Entry.restore()
		if restored.err != nil {
			return nil, restored.err
		}
		registry = restored.registry
	}
	switch q.Op {
	case "match":
		_, err := registry.Match(q.Call.Command, q.Call.Args, q.Call.Cwd)
		return nil, err
	case "trust":
		g, err := q.newGuard(registry)
		if err != nil {
			return nil, err
		}
		return g.Trust(q.Call.ToolName), nil
	}
	return nil, fmt.Errorf("unknown operation %q", q.Op)
}
