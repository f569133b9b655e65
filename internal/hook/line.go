package hook

import (
	"context"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/mcp-shellguard/shellguard/audit"
	"github.com/mcp-shellguard/shellguard/guard"
)

const (
	maxLineBytes = 256 << 10
	// maxShellDepth counts shells started by shells.
	maxShellDepth = 16
	// maxFolders bounds where a line may be after its cd commands, each of which can fail.
	maxFolders = 64
)

// A line checks one command line, and the lines that it hands to further shells.
type line struct {
	ctx context.Context
	// policy is nil where there is none.
	policy *policy
	// cwd is where the line starts, and what the names in a reason are relative to.
	cwd   string
	depth int
}

// folders are where the shell may be. The first is where it is if every cd succeeds.
type folders []string

func (f folders) or(others folders) folders {
	all := slices.Clone(f)
	for _, folder := range others {
		if !slices.Contains(all, folder) && len(all) <= maxFolders {
			all = append(all, folder)
		}
	}
	return all
}

// An outcome is where the shell may be after a statement that succeeded, and after one that ended in any way.
type outcome struct{ succeeded, ended folders }

func checkLine(ctx context.Context, registry *guard.Registry, source, cwd string) error {
	if len(source) > maxLineBytes {
		return deny("the command is longer than the limit of %d KiB, so it can't be checked. Write files with the Write tool.", maxLineBytes>>10)
	}
	l := line{ctx: ctx, cwd: cwd}
	if registry != nil {
		l.policy = newPolicy(registry)
	}
	return l.script(source, folders{cwd}, unknown)
}

func (l line) script(source string, in folders, stdin value) error {
	if l.depth++; l.depth > maxShellDepth {
		return deny("shells nest more than %d deep, so the command can't be checked.", maxShellDepth)
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(source), "")
	if err != nil && l.policy == nil {
		// Claude Code runs the user's shell.
		if zshFile, zshErr := syntax.NewParser(syntax.Variant(syntax.LangZsh)).Parse(strings.NewReader(source), ""); zshErr == nil {
			file, err = zshFile, nil
		}
	}
	if err != nil {
		// A shell runs the lines before a syntax error.
		return deny("the command can't be checked, since it doesn't parse: %v", err)
	}
	if l.policy != nil {
		if err := checkStatic(source, file); err != nil {
			return err
		}
	}
	return l.list(file.Stmts, in, stdin)
}

func (l line) list(statements []*syntax.Stmt, in folders, stdin value) error {
	for _, statement := range statements {
		result, err := l.statement(statement, in, stdin)
		if err != nil {
			return err
		}
		in = result.ended
	}
	return nil
}

func (l line) statement(statement *syntax.Stmt, in folders, inherited value) (outcome, error) {
	if err := l.ctx.Err(); err != nil {
		return outcome{}, err
	}
	for _, redirect := range statement.Redirs {
		if _, err := l.within(redirect, in, inherited); err != nil {
			return outcome{}, err
		}
	}
	stdin := inputOf(statement, inherited)
	var result outcome
	var writable []string
	var err error
	switch command := statement.Cmd.(type) {
	case nil:
		result = outcome{in, in}
	case *syntax.CallExpr:
		result, writable, err = l.call(command, in, stdin)
		if err == nil {
			err = l.savedDocument(statement, in[0], inherited)
		}
	case *syntax.BinaryCmd:
		result, err = l.binary(command, in, stdin)
	default:
		result.ended, err = l.within(command, in, stdin)
		result.succeeded = result.ended
	}
	if err == nil && l.policy != nil {
		err = checkRedirects(statement.Redirs, in, writable)
	}
	switch {
	case statement.Background:
		return outcome{in, in}, err
	case statement.Negated:
		result.succeeded = result.ended
	}
	return result, err
}

func (l line) binary(command *syntax.BinaryCmd, in folders, stdin value) (outcome, error) {
	left, err := l.statement(command.X, in, stdin)
	if err != nil {
		return outcome{}, err
	}
	switch command.Op {
	case syntax.AndStmt:
		right, err := l.statement(command.Y, left.succeeded, stdin)
		return outcome{right.succeeded, right.ended.or(left.ended)}, err
	case syntax.OrStmt:
		right, err := l.statement(command.Y, left.ended, stdin)
		return outcome{left.succeeded.or(right.succeeded), left.ended.or(right.ended)}, err
	}
	// zsh runs a pipeline's last command in the shell itself.
	right, err := l.statement(command.Y, in, outputOf(command.X, stdin))
	return outcome{in.or(right.ended), in.or(right.ended)}, err
}

// within checks the statements directly inside a compound command or a word, any of which may be passed over.
func (l line) within(node syntax.Node, in folders, stdin value) (folders, error) {
	var err error
	syntax.Walk(node, func(node syntax.Node) bool {
		if err != nil {
			return false
		}
		switch node := node.(type) {
		case *syntax.Subshell:
			err = l.list(node.Stmts, in, stdin)
		case *syntax.CmdSubst:
			err = l.list(node.Stmts, in, stdin)
		case *syntax.ProcSubst:
			err = l.list(node.Stmts, in, unknown)
		case *syntax.Stmt:
			var result outcome
			result, err = l.statement(node, in, stdin)
			in = result.ended.or(in)
		default:
			return true
		}
		return false
	})
	return in, err
}

// call also gives what the command's entry may write.
func (l line) call(call *syntax.CallExpr, in folders, stdin value) (result outcome, writable []string, err error) {
	result = outcome{in, in}
	if _, err := l.within(call, in, stdin); err != nil {
		return result, nil, err
	}
	if len(call.Args) == 0 {
		return result, nil, nil
	}
	words := wordValues(call.Args)
	if len(call.Assigns) == 0 && len(words) == 2 && words[0] == (value{"cd", true}) && words[1].known && !strings.HasPrefix(words[1].text, "-") {
		moved := changeFolder(in, words[1].text)
		return outcome{moved, moved.or(in)}, nil, nil
	}
	if l.policy != nil {
		if writable, err = l.policy.checkCall(call, words, in); err != nil {
			return result, nil, err
		}
	}
	for _, program := range inlinePrograms(words, stdin) {
		if err := l.inline(program, in, stdin); err != nil {
			return result, nil, err
		}
	}
	return result, writable, nil
}

func (l line) inline(program inlineProgram, in folders, stdin value) error {
	switch {
	case l.policy != nil && !program.code.known:
		return denyUnknown("the program given to " + program.interpreter)
	case program.code == unknown:
		return nil
	case program.kind != posixShell:
		return checkProgram(l.ctx, in[0], program.interpreter, extensions[program.kind], program.code)
	case program.code == stdin:
		stdin = unknown
	}
	return l.script(program.code.text, in, stdin)
}

// savedDocument checks "cat > FILE <<EOF" as the edit that it is.
func (l line) savedDocument(statement *syntax.Stmt, folder string, inherited value) error {
	i := slices.IndexFunc(statement.Redirs, writesStdout)
	if i < 0 {
		return nil
	}
	redirect := statement.Redirs[i]
	target, printed := wordValue(redirect.Word), outputOf(statement, inherited)
	if !target.known || !audit.IsSource(target.text) || strings.Contains(printed.text, placeholder) {
		return nil
	}
	return checkChange(l.ctx, l.cwd, from(folder, target.text), func(before string) (string, error) {
		if redirect.Op == syntax.AppOut {
			return before + printed.text, nil
		}
		return printed.text, nil
	})
}
