package hook

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"github.com/mcp-shellguard/shellguard/guard"
	"github.com/mcp-shellguard/shellguard/internal/argv"
)

var alwaysAllowedVariables = []string{"LANG", "LC_ALL", "TZ"}

// A policy holds a shell line's commands to the operator's entries.
type policy struct {
	all *guard.Registry
	// anyArguments holds the entries with no patterns and no template, which alone can admit a word that isn't known.
	anyArguments func() (*guard.Registry, error)
}

func newPolicy(registry *guard.Registry) *policy {
	return &policy{registry, sync.OnceValues(func() (*guard.Registry, error) {
		var open guard.Registry
		for _, entry := range registry.Entries() {
			if !entry.AdmitsAnyArgs() {
				continue
			}
			if err := open.Register(entry); err != nil {
				return nil, err
			}
		}
		return &open, nil
	})}
}

func denyUnknown(what string) error {
	return deny("%s can't be known without running the line, and the policy admits only what can. Write the commands out with literal arguments.", what)
}

func show(node syntax.Node) string {
	var text strings.Builder
	_ = syntax.NewPrinter(syntax.SingleLine(true)).Print(&text, node) // a builder takes every write
	if runes := []rune(strings.TrimSpace(text.String())); len(runes) > 80 {
		return "`" + string(runes[:80]) + "…`"
	}
	return "`" + strings.TrimSpace(text.String()) + "`"
}

// changeFolder is cd, which resolves ".." by its spelling.
func changeFolder(in folders, target string) folders {
	var moved folders
	for _, folder := range in {
		moved = moved.or(folders{filepath.Clean(from(folder, target))})
	}
	return moved
}

// checkCall gives what the entries that admit a command let it write.
func (p *policy) checkCall(call *syntax.CallExpr, words []value, in folders) (writable []string, err error) {
	program := words[0].text
	unknownAt := slices.IndexFunc(words, func(word value) bool { return !word.known })
	// These builtins take a variable's name after -v, which they set or evaluate.
	takesName := slices.Contains([]string{"printf", "test", "["}, program)
	switch {
	case unknownAt == 0:
		return nil, denyUnknown("the program " + show(call.Args[0]))
	case len(in) > maxFolders || program == "cd":
		return nil, denyUnknown("the working directory at " + show(call))
	case takesName && slices.ContainsFunc(words, func(word value) bool { return strings.HasPrefix(word.text, "-v") }):
		return nil, denyUnknown("the effect of " + show(call))
	case unknownAt > 0 && (takesName || argv.Launches(program)):
		return nil, denyUnknown("the argument " + show(call.Args[unknownAt]))
	}
	registry := p.all
	if unknownAt > 0 {
		if registry, err = p.anyArguments(); err != nil {
			return nil, err
		}
	}
	args := texts(words[1:])
	for i, folder := range in {
		entry, err := registry.Match(program, args, folder)
		if err != nil && unknownAt > 0 {
			_, asGuessed := p.all.Match(program, args, folder)
			if _, err = p.all.Match(program, args[:unknownAt-1], folder); err == nil || asGuessed == nil {
				return nil, denyUnknown("the argument " + show(call.Args[unknownAt]))
			}
		}
		if err != nil {
			return nil, deny("the policy doesn't admit %s: %v. %s", show(call), err, p.offer(program))
		}
		for _, assign := range call.Assigns {
			if name := assign.Name.Value; assign.Index != nil || !slices.Contains(slices.Concat(alwaysAllowedVariables, entry.Env), name) {
				return nil, deny("the policy's entry %s doesn't let %s be set.", entry.ToolName, name)
			}
		}
		if i == 0 {
			writable = entry.Write
		}
		writable = slices.DeleteFunc(writable, func(path string) bool { return !slices.Contains(entry.Write, path) })
	}
	return writable, nil
}

// offer says what the policy does admit, so that a model can mend its line.
func (p *policy) offer(program string) string {
	var programs, usages []string
	for _, entry := range p.all.Entries() {
		name := filepath.Base(entry.Executable)
		if programs = append(programs, name); entry.IsTemplate() && name == filepath.Base(program) {
			usages = append(usages, "`"+entry.Usage()+"`")
		}
	}
	if usages != nil {
		return "Its templates for that program are: " + strings.Join(usages, ", ") + "."
	}
	if slices.Sort(programs); len(programs) == 0 {
		return "It has no entry."
	}
	return "It has entries for: " + strings.Join(slices.Compact(programs), ", ") + "."
}

var (
	descriptor      = regexp.MustCompile(`^(\d+-?|-)$`)
	harmlessDevices = []string{"/dev/null", "/dev/stdout", "/dev/stderr"}
)

// checkRedirects keeps an admitted command from writing a file, or opening a socket, through the shell.
func checkRedirects(redirects []*syntax.Redirect, in folders, writable []string) error {
	for _, redirect := range redirects {
		target := wordValue(redirect.Word)
		switch op := redirect.Op; {
		case redirect.N != nil && !descriptor.MatchString(redirect.N.Value):
			return denyUnknown("the effect of the redirection " + redirect.N.Value)
		case op == syntax.Hdoc || op == syntax.DashHdoc || op == syntax.WordHdoc:
		case !target.known:
			return denyUnknown("the file " + show(redirect.Word))
		case strings.HasPrefix(target.text, "/dev/tcp/") || strings.HasPrefix(target.text, "/dev/udp/"):
			return deny("the policy doesn't admit a redirection to the socket %s.", show(redirect.Word))
		case op == syntax.RdrIn || slices.Contains(harmlessDevices, target.text):
		case (op == syntax.DplIn || op == syntax.DplOut) && descriptor.MatchString(target.text):
		case slices.ContainsFunc(in, func(folder string) bool { return !mayWrite(writable, from(folder, target.text)) }):
			return deny("the line writes %s, which is not among the write paths of the command's entry in the policy.", show(redirect.Word))
		}
	}
	return nil
}

func mayWrite(writable []string, path string) bool {
	resolved, err := filepath.EvalSymlinks(path)
	if _, missing := os.Lstat(path); missing != nil { // a new file, and no link that leads nowhere yet
		folder, name := filepath.Split(path)
		resolved, err = filepath.EvalSymlinks(folder)
		resolved = filepath.Join(resolved, name)
	}
	return err == nil && slices.ContainsFunc(writable, func(granted string) bool {
		relative, err := filepath.Rel(granted, resolved)
		return err == nil && filepath.IsLocal(relative)
	})
}
