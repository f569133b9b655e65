package clients

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var reference = regexp.MustCompile(`\$\{([^}]*)\}|\$[A-Za-z_]\w*`)

// expand fills in the variables that the server's client would. What only the client can know, as the answer to a
// prompt, stays as it is written.
func (m Machine) expand(s *Server, text string) string {
	client := s.Config.Client
	if client == ClaudeDesktop || client == Codex {
		return text
	}
	return reference.ReplaceAllStringFunc(text, func(written string) string {
		name, braced := strings.CutPrefix(strings.TrimSuffix(written, "}"), "${")
		if !braced {
			if client != Gemini && client != Copilot {
				return written
			}
			name = written[1:]
		}
		workspace := cmp.Or(s.Scope, m.Dir)
		switch name {
		case "userHome":
			return m.Home
		case "workspaceFolder", "workspaceRoot", "CLAUDE_PROJECT_DIR":
			return workspace
		case "workspaceFolderBasename":
			return filepath.Base(workspace)
		case "pathSeparator", "/":
			return string(filepath.Separator)
		case "CLAUDE_PLUGIN_ROOT":
			return cmp.Or(s.Config.Plugin, written)
		}
		if variable, ok := strings.CutPrefix(name, "env:"); ok {
			return m.Getenv(variable)
		}
		if variable, fallback, ok := strings.Cut(name, ":-"); ok {
			return cmp.Or(m.Getenv(variable), fallback)
		}
		return cmp.Or(m.Getenv(name), written)
	})
}

var workspaceVariable = regexp.MustCompile(`\$\{(workspace|CLAUDE_PROJECT_DIR)`)

// FollowsWorkspace reports whether a word of Argv names whichever project is open, and so nothing that can be granted.
func (s *Server) FollowsWorkspace(arg string) bool {
	if s.Scope != "" || !slices.ContainsFunc(s.Written, workspaceVariable.MatchString) {
		return false
	}
	return !slices.Contains(s.Written, arg) && strings.Contains(arg, s.Dir)
}
