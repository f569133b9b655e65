// Package python is the front end for Python.
package python

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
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
}

// New returns the front end for a tree.
func New(files lang.Files) lang.FrontEnd {
	return &frontEnd{files: files, projects: sync.OnceValue(func() (roots []string) {
		for _, manifest := range files.Manifests("pyproject.toml") {
			roots = append(roots, filepath.Join(filepath.Dir(manifest), "src"), filepath.Dir(manifest))
		}
		return roots
	})}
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

// standard lists the modelled modules that a project's own file of the same name doesn't replace.
var standard = strings.Fields("os sys re subprocess asyncio shlex pty json typing functools pathlib enum builtins base64 urllib logging")

// Resolve takes a dotted name, which dots may begin.
func (f *frontEnd) Resolve(from, specifier string) (module, external string) {
	name := strings.TrimLeft(specifier, ".")
	relative, dir := filepath.FromSlash(strings.ReplaceAll(name, ".", "/")), filepath.Dir(from)
	if level := len(specifier) - len(name); level > 0 {
		return f.fileAt(filepath.Join(dir, strings.Repeat("../", level-1), relative), name == ""), ""
	}
	top, _, _ := strings.Cut(name, ".")
	if slices.Contains(standard, top) {
		return "", name
	}
	var roots []string
	for at, previous := dir, ""; at != previous; at, previous = filepath.Dir(at), at {
		// A script sees its own folder, but a package's module named like a library isn't that library.
		if !slices.Contains(thirdParty, top) || !f.files.Exists(filepath.Join(at, "__init__.py")) {
			roots = append(roots, at, filepath.Join(at, "src"))
		}
	}
	for _, root := range append(roots, f.providersOf(top)...) {
		if module := f.fileAt(filepath.Join(root, relative), false); module != "" && module != from && !shadowsSDK(name) {
			return module, ""
		}
	}
	return "", name
}

func (f *frontEnd) providersOf(top string) []string {
	roots, known := f.providers.Load(top)
	if !known {
		roots = slices.DeleteFunc(slices.Clone(f.projects()), func(root string) bool { return f.fileAt(filepath.Join(root, top), false) == "" })
		f.providers.Store(top, roots)
	}
	return roots.([]string)
}

var thirdParty = strings.Fields("mcp fastmcp git pydantic fastapi flask starlette agents")

// shadowsSDK reports whether name is a part of the SDK that projects with a folder named mcp also tend to have.
func shadowsSDK(name string) bool {
	return name == "mcp" || name == "mcp.server" || name == "mcp.types"
}

func (f *frontEnd) fileAt(path string, packageOnly bool) string {
	if file := filepath.Join(path, "__init__.py"); f.files.Exists(file) {
		return file
	}
	if !packageOnly && f.files.Exists(path+".py") {
		return path + ".py"
	}
	return ""
}
