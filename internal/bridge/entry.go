package bridge

import (
	"fmt"
	"slices"

	"github.com/mcp-shellguard/shellguard/guard"
)

// A pinnedEntry is an entry as the client gave it, and with its program and paths as they were resolved then.
type pinnedEntry struct {
	Given  guard.Entry `json:"given"`
	Pinned guard.Entry `json:"pinned"`
}

func pin(entry guard.Entry) (guard.Entry, error) {
	var registry guard.Registry
	if err := registry.Register(entry); err != nil {
		return guard.Entry{}, err
	}
	return registry.Entries()[0], nil
}

// A registration is a registry of one entry, or why the entry no longer holds.
type registration struct {
	registry *guard.Registry
	err      error
}

// restore registers the entry again. A command may since have put a link where a granted folder was, or a program
// earlier on PATH, so the entry must still mean what it meant then.
func (p *pinnedEntry) restore() registration {
	entry := p.Given
	entry.Read, entry.Write = p.Pinned.Read, p.Pinned.Write
	registry := &guard.Registry{}
	if err := registry.Register(entry); err != nil {
		return registration{err: err}
	}
	if now := registry.Entries()[0]; !slices.Equal(meaning(now), meaning(p.Pinned)) {
		return registration{err: &guard.Error{
			Code:    guard.CodeInvalidRegistration,
			Message: fmt.Sprintf("tool %q: its executable or a granted path leads elsewhere than when it was registered", entry.ToolName),
			Meta:    guard.Meta{"toolName": entry.ToolName, "registered": meaning(p.Pinned), "now": meaning(now)},
		}}
	}
	return registration{registry: registry}
}

func meaning(entry guard.Entry) []string {
	return slices.Concat([]string{entry.Executable}, entry.Read, entry.Write)
}
