package bridge

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/guard"
)

// A pin is an entry with its program and paths as they were resolved when the client registered it.
type pin struct {
	Entry guard.Entry
	// RegisteredAs is the executable as it was given, by which a call may name it too.
	RegisteredAs string
	// Roots are those of its policy, which hold unless a call has its own.
	Roots []string
}

// A pinned entry is what the client keeps. It hands Pin back unread, since JavaScript would round a large number in it.
type pinned struct {
	Entry guard.Entry `json:"entry"`
	Pin   string      `json:"pin"`
}

func (p pin) forClient() pinned {
	text, _ := json.Marshal(p) // a valid entry holds only strings, numbers and lists
	return pinned{p.Entry, string(text)}
}

func pinEntry(entry guard.Entry) (pinned, error) {
	var registry guard.Registry
	if err := registry.Register(entry); err != nil {
		return pinned{}, err
	}
	return pin{Entry: registry.Entries()[0], RegisteredAs: entry.Executable}.forClient(), nil
}

type pinnedPolicy struct {
	Entries []pinned `json:"entries"`
	// Files are the policy's paths, which no command may change.
	Files []string `json:"files"`
}

func pinPolicy(path string) (*pinnedPolicy, error) {
	policy, err := guard.LoadPolicy(path)
	if err != nil {
		return nil, err
	}
	result := &pinnedPolicy{Entries: []pinned{}, Files: []string{}}
	if policy.Path != "" {
		named, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		result.Files = []string{named, policy.Path}
	}
	for _, entry := range policy.Registry.Entries() {
		p := pin{Entry: entry, RegisteredAs: filepath.Base(entry.Executable), Roots: policy.Roots}
		if found, _ := exec.LookPath(p.RegisteredAs); found != entry.Executable {
			p.RegisteredAs = entry.Executable
		}
		result.Entries = append(result.Entries, p.forClient())
	}
	return result, nil
}

// A registration is a registry of one entry, or why the entry no longer holds. The zero value has no entry.
type registration struct {
	registry *guard.Registry
	roots    []string
	err      error
}

// restore registers a pinned entry again. A command may since have put a link where a granted folder was, or a program
// earlier on PATH, so the entry must still mean what it meant then.
func restore(text string) registration {
	if text == "" {
		return registration{}
	}
	var p pin
	if err := decodeStrictly(strings.NewReader(text), &p); err != nil {
		return registration{err: err}
	}
	entry := p.Entry
	entry.Executable = p.RegisteredAs
	registry := &guard.Registry{}
	if err := registry.Register(entry); err != nil {
		return registration{err: err}
	}
	if now := registry.Entries()[0]; !slices.Equal(meaning(now), meaning(p.Entry)) {
		return registration{err: moved(entry.ToolName, meaning(p.Entry), meaning(now))}
	}
	return registration{registry: registry, roots: p.Roots}
}

func meaning(entry guard.Entry) []string {
	return slices.Concat([]string{entry.Executable}, entry.Read, entry.Write, entry.Sockets)
}

func moved(toolName string, then, now []string) error {
	return &guard.Error{
		Code:    guard.CodeInvalidRegistration,
		Message: fmt.Sprintf("tool %q: its executable, a root or a granted path leads elsewhere than when it was registered", toolName),
		Meta:    guard.Meta{"toolName": toolName, "registered": then, "now": now},
	}
}

func (r registration) newGuard(s settings) (*guard.Guard, error) {
	if r.err != nil {
		return nil, r.err
	}
	fromPolicy := s.Roots == nil && r.roots != nil
	if fromPolicy {
		s.Roots = r.roots
	}
	g, err := guard.New(r.registry, guard.Options{
		Roots: s.Roots, NoReplay: !s.Replay, Unconfined: s.Unconfined, CgroupParent: s.CgroupParent,
		DenyRead: s.DenyRead, DenyWrite: s.DenyWrite, Policies: s.Policies,
	})
	if err == nil && fromPolicy && !slices.Equal(g.Roots(), r.roots) {
		return nil, moved(r.registry.Entries()[0].ToolName, r.roots, g.Roots())
	}
	return g, err
}
