package mcpserver

import (
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcp-shellguard/shellguard/guard"
)

func (s *server) addTools(to *mcp.Server) error {
	var builtin []string
	if s.BuiltinTools {
		builtin = s.addBuiltinTools(to)
	}
	for _, entry := range s.operatorEntries {
		if !entry.IsTemplate() {
			continue
		}
		if slices.Contains(builtin, entry.ToolName) {
			return fmt.Errorf("the policy's template %s has the name of a built-in tool; rename it", entry.ToolName)
		}
		s.addTemplate(to, entry)
	}
	return nil
}

func (s *server) addBuiltinTools(to *mcp.Server) (names []string) {
	online := s.Guard.Unconfined || slices.ContainsFunc(s.operatorEntries, reachesOut)
	runs := &mcp.ToolAnnotations{DestructiveHint: new(true), OpenWorldHint: &online}
	mutates := &mcp.ToolAnnotations{DestructiveHint: new(false), IdempotentHint: true, OpenWorldHint: new(false)}
	reads := &mcp.ToolAnnotations{ReadOnlyHint: true, DestructiveHint: new(false), IdempotentHint: true, OpenWorldHint: new(false)}
	tool := func(name, title string, hints *mcp.ToolAnnotations, description ...string) *mcp.Tool {
		names = append(names, name)
		return &mcp.Tool{Name: name, Title: title, Annotations: hints, Description: strings.Join(description, " ")}
	}

	addTool(s, to, tool("guard_exec", "Run an allowlisted command", runs,
		"Run the program of an allowlist entry and return its stdout, stderr and exit code. No shell is involved: pass each",
		"argument as its own item, unquoted; pipes, globs and variables are not expanded. A non-zero exit is a result.",
		"A denial or a limit is an error whose JSON has `error`, `code` and `meta`.", s.confinement(), s.offer(),
	), guard.CodeDenied, s.exec)
	addTool(s, to, tool("guard_spawn", "Run an allowlisted command and hash its output", runs,
		"Like guard_exec, with the same entries and limits, but returns SHA-256 hashes of stdout and stderr in place of their",
		"text. Use it when only the exit code, or whether the output changed, matters. It waits for the command to end.",
	), guard.CodeDenied, s.spawn)
	addTool(s, to, tool("register_allowlist", "Add an allowlist entry", mutates, s.registration()), guard.CodeInvalidRegistration, s.register)
	addTool(s, to, tool("audit_source", "Find command injection in source", reads,
		"Scan a file or folder of JavaScript, TypeScript, Python or Go for command injection, without running it. Each finding",
		"has a position, a severity and a suggested fix; its `flows` trace an MCP tool's or HTTP request's input to the call.",
		"Its `verdict` is reached, clear, or undecided with a `why`. The scan is clean only if `findings`, `errors` and `undecided` are empty.", s.rootsSentence(),
	), guard.CodeDenied, s.auditSource)
	addTool(s, to, tool("audit_report", "Format an audit's findings", reads,
		"Turn the result of audit_source into Markdown, SARIF 2.1.0, JSON or plain text. It reads and writes no file.",
	), guard.CodeDenied, s.auditReport)
	addTool(s, to, tool("replay_check", "Check whether a command has run", reads,
		"Say whether guard_exec or guard_spawn ran this very call within the last hour, and give its canonical hash. Spell",
		"the executable, cwd and env as in that call. It runs nothing, and records the call only if asked to.",
	), guard.CodeDenied, s.replayCheck)
	addTool(s, to, tool("sandbox_status", "Show the limits in force", reads,
		"Show the limits and protection layers that are really in force, the roots, and the names of all entries. With",
		"toolName, the limits are that entry's, and its executable, patterns and grants are shown too.",
	), guard.CodeDenied, s.sandboxStatus)
	addTool(s, to, tool("trust_tier", "Rate how well an entry is guarded", reads,
		"Rate an entry, with reasons and hints. Higher is safer: LOW is not registered, MEDIUM allows any arguments, HIGH has",
		"argument patterns or a template but runs unconfined, and CRITICAL has those, confinement and replay detection.",
	), guard.CodeDenied, s.trustTier)
	return names
}

func (s *server) instructions() string {
	if !s.BuiltinTools {
		return "Each tool runs one fixed command, with no shell: pass values as they are, unquoted. A non-zero exit is a result. " + s.rootsSentence()
	}
	return "shellguard runs allowlisted commands (guard_exec, guard_spawn) and audits source code for command injection " +
		"(audit_source, then audit_report for Markdown or SARIF). guard_exec's description lists the entries on offer. " + s.rootsSentence()
}

func (s *server) rootsSentence() string {
	if roots := s.guard.Roots(); len(roots) > 0 {
		return "The roots are: " + strings.Join(roots, ", ") + "."
	}
	return "There is no root, so no project file can be read; the operator can add one with --root."
}

func (s *server) confinement() string {
	if s.Guard.Unconfined {
		return "Commands run with a timeout and output caps, but in no sandbox. " + s.rootsSentence()
	}
	return "Unless its entry grants more, a command can read the roots, write only its private $HOME, start no other " +
		"program and open no socket. " + s.rootsSentence()
}

func (s *server) offer() string {
	var text strings.Builder
	switch {
	case s.AllowRegister:
		text.WriteString("Add the entry that you need with register_allowlist first.")
	case len(s.operatorEntries) == 0:
		text.WriteString("The operator offers no entry and has turned register_allowlist off, so every call is denied.")
	}
	if len(s.operatorEntries) > 0 {
		text.WriteString("\n\nThe operator's entries:")
	}
	for _, entry := range s.operatorEntries {
		fmt.Fprintf(&text, "\n- toolName %q, command %q: %s", entry.ToolName, entry.Executable, describeEntry(entry))
	}
	return text.String()
}

func describeEntry(entry guard.Entry) string {
	clauses := []string{"any arguments"}
	if entry.IsTemplate() {
		clauses[0] = "`" + entry.Usage() + "`, which is also a tool of its own"
	}
	if entry.Description != "" && !entry.IsTemplate() {
		clauses = append(clauses, "its purpose is: "+entry.Description)
	}
	if entry.Stdin {
		clauses = append(clauses, "takes stdin")
	}
	if len(entry.ArgsPatterns) > 0 {
		clauses[0] = "each argument must match one of `" + strings.Join(entry.ArgsPatterns, "`, `") + "`"
	}
	clauses = append(clauses, string(entry.Profile)+" profile")
	if entry.CwdPattern != "" {
		clauses = append(clauses, "cwd must match "+entry.CwdPattern)
	}
	for _, grant := range []struct {
		verb  string
		items []string
	}{
		{"read", entry.Read}, {"write", entry.Write}, {"write, in each root,", entry.WriteInRoots}, {"start", entry.Exec},
		{"connect to", slices.Concat(entry.Hosts, entry.Sockets)}, {"be given", entry.Env},
	} {
		if len(grant.items) > 0 {
			clauses = append(clauses, "may "+grant.verb+" "+strings.Join(grant.items, ", "))
		}
	}
	if entry.Network {
		clauses = append(clauses, "may use the network")
	}
	return strings.Join(clauses, "; ")
}

func (s *server) registration() string {
	if !s.AllowRegister {
		return "Turned off by the operator: every call is refused. Use the entries that guard_exec's description lists."
	}
	return fmt.Sprintf("Add an entry, so that guard_exec and guard_spawn can run its program under that toolName until this server "+
		`exits. For example: {"toolName":"git-log","executable":"git","argsPatterns":["log","--oneline","-n","\\d+"]}. `+
		"The entry gets no grants. It replaces your own entry of that name, never the operator's. You can hold %d.", maxRegistrations)
}
