package bridge

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/mcp-shellguard/shellguard/guard"
)

// Pin checks the entry that it reads, and writes {"entry": ...} with its program and paths resolved, or an error's
// JSON. Registering is synchronous in Node, which can wait for a whole process but not for one reply from [Serve].
func Pin(in io.Reader, out io.Writer) error {
	decoder := json.NewDecoder(in)
	decoder.DisallowUnknownFields()
	var entry guard.Entry
	var registry guard.Registry
	err := decoder.Decode(&entry)
	if err == nil {
		err = registry.Register(entry)
	}
	if err != nil {
		return json.NewEncoder(out).Encode(asGuardError(err, guard.CodeInvalidRegistration))
	}
	return json.NewEncoder(out).Encode(map[string]guard.Entry{"entry": registry.Entries()[0]})
}

// A registration is a registry of one entry, or why the entry no longer holds.
type registration struct {
	registry *guard.Registry
	err      error
}

// restore registers an entry that [Pin] resolved earlier. A command may since have put a link where a granted folder
// was, or a program earlier on PATH, so the entry must still mean what it meant then.
func restore(entry, pinned guard.Entry) registration {
	entry.Read, entry.Write = pinned.Read, pinned.Write
	registry := &guard.Registry{}
	if err := registry.Register(entry); err != nil {
		return registration{err: err}
	}
	if now := registry.Entries()[0]; !slices.Equal(meaning(now), meaning(pinned)) {
		return registration{err: &guard.Error{
			Code:    guard.CodeInvalidRegistration,
			Message: fmt.Sprintf("tool %q: its executable or a granted path leads elsewhere than when it was registered", entry.ToolName),
			Meta:    guard.Meta{"toolName": entry.ToolName, "registered": meaning(pinned), "now": meaning(now)},
		}}
	}
	return registration{registry: registry}
}

func meaning(entry guard.Entry) []string {
	return slices.Concat([]string{entry.Executable}, entry.Read, entry.Write)
}
