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
	// Op is "pin", for Entry; "load", for Policy; or "match" or "trust", for the rest.
	Op     string      `json:"op"`
	Entry  guard.Entry `json:"entry"`
	Policy string      `json:"policy"`
	Pin    string      `json:"pin"`
	Call   call        `json:"call"`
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
	switch q.Op {
	case "pin":
		return pinEntry(q.Entry)
	case "load":
		return pinPolicy(q.Policy)
	case "match":
		return nil, q.match(restore(q.Pin))
	case "trust":
		g, err := restore(q.Pin).newGuard(q.settings)
		if err != nil {
			return nil, err
		}
		return g.Trust(q.Call.ToolName), nil
	}
	return nil, fmt.Errorf("unknown operation %q", q.Op)
}

// match asks about the entry, and not about this machine or a call's roots. Only a template's paths need those.
func (q *question) match(r registration) error {
	s := settings{Unconfined: true}
	if r.registry != nil && r.roots == nil && q.Call.Cwd != "" && !r.registry.Entries()[0].IsTemplate() {
		s.Roots = []string{q.Call.Cwd}
	}
	g, err := r.newGuard(s)
	if err == nil {
		_, err = g.Check(q.Call.toGuard())
	}
	return err
}
