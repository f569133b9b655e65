package hook

import (
	"context"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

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

	variables *variables
	writes    *writes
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
	l := line{ctx: ctx, cwd: cwd, variables: &variables{values: map[string]string{}}, writes: &writes{}}
	if registry != nil {
		l.policy = newPolicy(registry)
	}
	if err := l.script(source, folders{cwd}, unknown); err != nil {
		return err
	}
	for _, write := range *l.writes {
		if err := write.check(ctx, cwd); err != nil {
			return err
		}
	}
	return nil
}

func parses(source string) bool {
	_, err := syntax.NewParser().Parse(strings.NewReader(source), "")
	return err == nil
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
	if l.policy == nil {
		if err := l.variables.paste(statement); err != nil {
			return outcome{}, err
		}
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
	case *syntax.BinaryCmd:
		result, err = l.binary(command, in, stdin)
	default:
		if declaration, ok := command.(*syntax.DeclClause); ok {
			l.variables.assign(declaration.Args, in[0])
		}
		result.ended, err = l.within(command, in, stdin)
		result.succeeded = result.ended
	}
	if err == nil && l.policy != nil {
		err = checkRedirects(statement.Redirs, in, writable)
	}
	if err == nil {
		err = l.redirected(statement, in[0], inherited)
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
		l.variables.assign(call.Assigns, in[0])
		return result, nil, nil
	}
	words := wordValues(call.Args)
	paths := make([]string, len(words))
	for i, word := range call.Args {
		paths[i] = pathOf(word.Parts, in[0])
	}
	isCd := len(call.Assigns) == 0 && len(words) == 2 && words[0] == value{"cd", true} && !strings.HasPrefix(words[1].text, "-")
	if isCd && (words[1].known || l.policy == nil) {
		moved := changeFolder(in, paths[1])
		return outcome{moved, moved.or(in)}, nil, nil
	}
	if l.policy != nil {
		if writable, err = l.policy.checkCall(call, words, in); err != nil {
			return result, nil, err
		}
	}
	return result, writable, l.programs(words, paths, in, stdin)
}
