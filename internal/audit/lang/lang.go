// Package lang says what a front end is. Each language has one below this package.
package lang

import (
	"fmt"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

// FrontEnd turns one language's files into modules. It is safe for concurrent use.
type FrontEnd interface {
	Library() *model.Library
	// ModuleOf gives the path of the module that a file belongs to.
	ModuleOf(file string) string
	// Lower parses a module. It may give both a module and errors.
	Lower(module string) (*ir.Module, []Error)
	// Resolve gives the module that an import names, or else an external path, or else nothing.
	Resolve(from, specifier string) (module, external string)
	// ManifestErrors lists the manifests that say where scanned files' imports lead, but can't be read.
	ManifestErrors() []Error
	// Comments finds at least the comments that hold a pragma.
	Comments(file, text string) []source.Span
}

// Screener is a front end that can tell from a file's text whether it is worth parsing.
type Screener interface {
	NamesSink(text string) bool
	// MayServe reports whether a file may register a handler.
	MayServe(text string) bool
}

// Files is the tree as a front end sees it. Paths are absolute.
type Files interface {
	// Exists reports whether path is a file of the project, of any name. An import may lead to one
	// that the walk passed over, or through a link.
	Exists(path string) bool
	// In lists the source files directly in a folder.
	In(dir string) []string
	Read(path string) (string, error)
	// Sources lists the scanned files of a language, apart from those of dependencies.
	Sources(language source.Language) []string
	// Manifests lists the project's manifests of this name or, with a "*", pattern.
	Manifests(name string) []string
	// FollowsDependencies reports whether imports may lead into installed packages.
	FollowsDependencies() bool
	// Follow gives the real path of an installed package if that is worth reading, and then counts it to the project.
	Follow(installed string) string
}

// Error says why a file could not be lowered.
type Error struct{ File, Message string }

// SyntaxError describes a fault at a line and a column, both counted from 1.
func SyntaxError(line, column int, message string) error {
	return fmt.Errorf("syntax error at line %d, column %d: %s", line, column, message)
}

// ErrTooDeep refuses a file whose tree the engine could not recurse over.
var ErrTooDeep = fmt.Errorf("nested more than %d levels deep, which is the limit", ir.MaxNesting)
