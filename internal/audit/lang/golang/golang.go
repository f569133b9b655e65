// Package golang is the front end for Go.
//
// It checks no types, since a scanned tree's dependencies are not there. A module is a folder.
package golang

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/lang"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

type frontEnd struct {
	files lang.Files
	// modules maps the folder of each go.mod to its module path.
	modules func() map[string]string
	// names caches the name of the package in each folder, and nested whether a module requires one below itself.
	names, nested sync.Map
}

var (
	moduleLine = regexp.MustCompile(`(?m)^\s*module\s+(?:\(\s*)?"?([^\s"]+)`)
	directive  = regexp.MustCompile(`(?m)^\s*\w`)
)

// New returns the front end for a tree.
func New(files lang.Files) lang.FrontEnd {
	return &frontEnd{files: files, modules: sync.OnceValue(func() map[string]string {
		modules := map[string]string{}
		for _, manifest := range files.Manifests("go.mod") {
			text, _ := files.Read(manifest) // ManifestErrors reports it
			if match := moduleLine.FindStringSubmatch(text); match != nil {
				modules[filepath.Dir(manifest)] = match[1]
			}
		}
		return modules
	})}
}

func (*frontEnd) Library() *model.Library { return library() }

func (*frontEnd) ModuleOf(file string) string { return filepath.Dir(file) }

func (f *frontEnd) goFiles(dir string) []string {
	return slices.DeleteFunc(f.files.In(dir), func(path string) bool { return source.LanguageOf(path) != source.Go })
}

func (f *frontEnd) Lower(dir string) (*ir.Module, []lang.Error) {
	positions := token.NewFileSet()
	var parsed []*ast.File
	var failures []lang.Error
	for _, path := range slices.Sorted(slices.Values(f.goFiles(dir))) {
		if file, err := f.parse(positions, path); err != nil {
			failures = append(failures, lang.Error{File: path, Message: err.Error()})
		} else {
			parsed = append(parsed, file)
		}
	}
	if parsed == nil {
		return nil, failures
	}
	module := &ir.Module{Path: dir, Locate: locator(positions, parsed)}
	lowerPackage(module, parsed, func(path string) string { return f.importedName(dir, path) }, func(path string) bool {
		own, _ := f.Resolve(dir, path)
		return own != ""
	})
	return module, failures
}

// locator keeps only where each file begins, not its lines.
func locator(positions *token.FileSet, files []*ast.File) func(ir.Pos) ir.Place {
	var paths []string
	var bases []int
	for _, file := range files {
		at := positions.File(file.FileStart)
		paths, bases = append(paths, at.Name()), append(bases, at.Base())
	}
	return func(pos ir.Pos) ir.Place {
		next, _ := slices.BinarySearch(bases, int(pos)+1)
		i := max(next-1, 0)
		return ir.Place{Path: paths[i], Offset: max(int(pos)-bases[i], 0)}
	}
}

func (f *frontEnd) parse(positions *token.FileSet, path string) (*ast.File, error) {
	text, err := f.files.Read(path)
	if err == nil {
		err = lang.CheckTokens(text, lang.MaxTokens)
	}
	if err != nil {
		return nil, err
	}
	file, err := parser.ParseFile(positions, path, text, parser.SkipObjectResolution)
	if list := (scanner.ErrorList)(nil); errors.As(err, &list) {
		if strings.Contains(list[0].Msg, "nesting depth") {
			return nil, lang.ErrTooDeep
		}
		line, column := source.NewText(text).Position(list[0].Pos.Offset)
		return nil, lang.SyntaxError(line, column+1, list[0].Msg)
	}
	if err == nil && tooDeep(file) {
		err = lang.ErrTooDeep
	}
	return file, err
}

// tooDeep counts a switch's cases as depth too, since they become a chain of ifs.
func tooDeep(file *ast.File) bool {
	var levels []int
	depth, exceeded := 0, false
	ast.Inspect(file, func(n ast.Node) bool {
		if n == nil {
			depth, levels = depth-levels[len(levels)-1], levels[:len(levels)-1]
			return true
		}
		level := 1
		if block, ok := n.(*ast.BlockStmt); ok && len(block.List) > 0 && isClause(block.List[0]) {
			level += len(block.List) / ir.CasesPerLevel
		}
		if exceeded = exceeded || depth+level > ir.MaxNesting; exceeded {
			return false
		}
		depth, levels = depth+level, append(levels, level)
		return true
	})
	return exceeded
}

func isClause(s ast.Stmt) bool {
	switch s.(type) {
	case *ast.CaseClause, *ast.CommClause:
		return true
	}
	return false
}

func (*frontEnd) Comments(path, text string) (comments []source.Span) {
	var s scanner.Scanner
	file := token.NewFileSet().AddFile(path, -1, len(text))
	s.Init(file, []byte(text), nil, scanner.ScanComments)
	for {
		pos, kind, literal := s.Scan()
		if kind == token.EOF {
			return comments
		}
		if kind == token.COMMENT {
			// The literal lacks the carriage returns that the text may have.
			start, closer := file.Offset(pos), "\n"
			if literal[1] == '*' {
				closer = "*/"
			}
			body, _, _ := strings.Cut(text[start+2:], closer)
			comments = append(comments, source.Span{Start: start, End: min(start+2+len(body)+len(closer)/2*2, len(text))})
		}
	}
}

func (f *frontEnd) ManifestErrors() (failures []lang.Error) {
	for _, manifest := range f.files.Manifests("go.mod") {
		// An empty one only keeps a folder out of the module around it.
		text, err := f.files.Read(manifest)
		if f.modules()[filepath.Dir(manifest)] == "" && (err != nil || directive.MatchString(text)) && lang.Governs(f.files, manifest, source.Go) {
			failures = append(failures, lang.Error{File: manifest, Message: "it names no module, so the module's own imports were not followed"})
		}
	}
	return failures
}

func (f *frontEnd) Resolve(from, specifier string) (module, external string) {
	longest, missing := 0, false
	for dir, path := range f.modules() {
		rest, ok := strings.CutPrefix(specifier, path)
		if !ok || rest != "" && rest[0] != '/' {
			continue
		}
		// Of two copies of a module, the importer's own is meant.
		score := 2 * len(path)
		if strings.HasPrefix(from+string(filepath.Separator), dir+string(filepath.Separator)) {
			score++
			missing = missing || !f.requiresBelow(dir, path)
		}
		if candidate := filepath.Join(dir, rest); (score > longest || score == longest && candidate < module) && len(f.goFiles(candidate)) > 0 {
			module, longest = candidate, score
		}
	}
	// A package of the importer's own module that isn't there is generated, or was left out.
	if module != "" || missing {
		return module, ""
	}
	// A dot after the last slash would begin a property.
	dir, name := filepath.Split(majorVersion.ReplaceAllString(specifier, ""))
	return "", dir + strings.ReplaceAll(name, ".", "_")
}

// requiresBelow reports whether the module in dir, which has this path, names another whose path begins with it.
func (f *frontEnd) requiresBelow(dir, path string) bool {
	if known, ok := f.nested.Load(dir); ok {
		return known.(bool)
	}
	text, _ := f.files.Read(filepath.Join(dir, "go.mod")) // ManifestErrors reports it
	f.nested.Store(dir, strings.Contains(text, path+"/"))
	return strings.Contains(text, path+"/")
}

var majorVersion = regexp.MustCompile(`[/.]v\d+$`)

// importedName gives the name that an import declares.
func (f *frontEnd) importedName(from, path string) string {
	dir, _ := f.Resolve(from, path)
	if dir == "" {
		return packageName(path)
	}
	if name, ok := f.names.Load(dir); ok {
		return name.(string)
	}
	name := packageName(path)
	for _, file := range slices.Sorted(slices.Values(f.goFiles(dir))) {
		text, _ := f.files.Read(file) // its own module reports the failure
		clause, err := parser.ParseFile(token.NewFileSet(), file, text, parser.PackageClauseOnly)
		if err == nil && clause.Name.Name != "main" && !strings.HasSuffix(clause.Name.Name, "_test") {
			name = clause.Name.Name
			break
		}
	}
	f.names.Store(dir, name)
	return name
}

// packageName guesses that name from the path.
func packageName(path string) string {
	path = majorVersion.ReplaceAllString(path, "")
	name := strings.TrimSuffix(strings.TrimPrefix(path[strings.LastIndexByte(path, '/')+1:], "go-"), "-go")
	return strings.ReplaceAll(name, "-", "_")
}
