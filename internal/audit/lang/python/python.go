// Package python is the front end for Python.
package python

import (
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/lang"
	"github.com/mcp-shellguard/shellguard/internal/audit/lang/python/syntax"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

type frontEnd struct {
	files lang.Files
	// projects lists the folders from which any file may import: each project's own, and its src.
	projects func() []string
	// providers caches, for a top-level name, those of the projects that have it.
	providers sync.Map
	// searchPath is what the tree shows of other folders that imports may lead to.
	searchPath func() searchPath
}

// New returns the front end for a tree.
func New(files lang.Files) lang.FrontEnd {
	f := &frontEnd{files: files}
	f.projects, f.searchPath = sync.OnceValue(f.projectFolders), sync.OnceValue(f.readSearchPath)
	return f
}

func (*frontEnd) Library() *model.Library { return library() }

func (*frontEnd) ModuleOf(file string) string { return file }

func (f *frontEnd) Lower(path string) (*ir.Module, []lang.Error) {
	text, err := f.files.Read(path)
	var file *syntax.File
	if err == nil {
		err = lang.CheckTokens(text, lang.MaxTokens)
	}
	if err == nil {
		file, err = syntax.Parse(text)
	}
	if err == nil && len(text) > ir.MaxNesting && slices.ContainsFunc(file.Body, hasTooManyArms) {
		err = lang.ErrTooDeep
	}
	if failure := (*syntax.Error)(nil); errors.As(err, &failure) {
		line, column := source.NewText(text).Position(failure.Pos)
		err = lang.SyntaxError(line, column+1, failure.Msg)
	}
	if err != nil {
		return nil, []lang.Error{{File: path, Message: err.Error()}}
	}
	l := &lowerer{front: f, mutated: map[string]bool{}, submodules: map[string]bool{}}
	l.module = &ir.Module{Path: path, Locate: func(pos ir.Pos) ir.Place { return ir.Place{Path: path, Offset: int(pos)} }}
	l.module.Body = l.topLevel(file.Body)
	l.module.Mutated = slices.Collect(maps.Keys(l.mutated))
	return l.module, nil
}

// hasTooManyArms counts cases and except clauses as depth, since they become chains of ifs.
func hasTooManyArms(s syntax.Stmt) bool {
	arms := 0
	syntax.Inspect(s, func(n syntax.Node) bool {
		if match, ok := n.(*syntax.Match); ok {
			arms += len(match.Cases)
		} else if try, ok := n.(*syntax.Try); ok {
			arms += len(try.Handlers)
		}
		return true
	})
	return arms > ir.MaxNesting*ir.CasesPerLevel
}

func (*frontEnd) Comments(_, text string) (comments []source.Span) {
	if file, err := syntax.Parse(text); err == nil {
		for _, comment := range file.Comments {
			comments = append(comments, source.Span{Start: int(comment.Pos), End: int(comment.End)})
		}
	}
	return comments
}
