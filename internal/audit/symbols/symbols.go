// Package symbols names what lies outside a program by paths, and finds the library's row for each.
package symbols

import (
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// Table holds the symbols of one program.
type Table struct {
	library *model.Library
	byPath  map[string]*domain.External
}

// NewTable returns a table that has none yet.
func NewTable(library *model.Library) *Table {
	return &Table{library, map[string]*domain.External{}}
}

// MaxDepth caps a path, which a fluent chain could extend for ever.
const MaxDepth = 8

// Global gives the value at a dotted path. A package's name may hold dots after a slash.
func (t *Table) Global(path string) *domain.External {
	if e := t.byPath[path]; e != nil {
		return e
	}
	e := &domain.External{Symbol: &domain.Symbol{Path: path, Root: path}, State: &domain.Opaque{Package: true}}
	if alias, ok := t.library.Aliases[path]; ok {
		e = t.Global(alias)
	} else if dot := strings.LastIndexByte(path, '.'); dot > strings.LastIndexByte(path, '/') && dot > 0 {
		e = t.Extend(t.Global(path[:dot]), path[dot:])
	} else if made, ok := strings.CutSuffix(path, "()"); ok {
		e = t.Extend(t.Global(made), "()")
	} else {
		t.describe(e, model.Model{})
	}
	t.byPath[path] = e
	return e
}

// Extend gives what a suffix, ".name" or "()", leads to from parent.
func (t *Table) Extend(parent *domain.External, suffix string) *domain.External {
	if parent.Symbol == domain.Anonymous {
		return parent
	}
	if made, ok := strings.CutSuffix(suffix, "()"); ok && made != "" {
		return t.Extend(t.Extend(parent, made), "()")
	}
	if e := parent.Members[suffix]; e != nil {
		return e
	}
	path := parent.Path + suffix
	var e *domain.External
	switch alias, isAlias := t.library.Aliases[path]; {
	case isAlias:
		e = t.Global(alias)
	case parent.Path == "" && suffix != "()":
		e = t.Global(strings.TrimPrefix(suffix, "."))
	case suffix == "."+t.library.DefaultExport || parent.Depth >= MaxDepth:
		e = parent
		if parent.IsInstance() {
			e = &domain.External{Symbol: parent.Symbol, State: &domain.Opaque{Package: true}}
		}
	case suffix == "."+ir.Prototype && !parent.IsResult():
		e = t.Extend(parent, "()")
	default:
		e = &domain.External{Symbol: &domain.Symbol{Path: path, Root: parent.Root, Depth: parent.Depth + 1}, State: parent.State}
		if parent.IsInstance() {
			e.State = &domain.Opaque{Package: true}
		}
		t.describe(e, parent.Below)
	}
	if parent.Members == nil {
		parent.Members = map[string]*domain.External{}
	}
	parent.Members[suffix] = e
	return e
}

func (t *Table) describe(e *domain.External, inherited model.Model) {
	input, ok := t.library.Ambient[e.Path]
	if ok {
		e.Ambient = &input
	}
	if e.Below, ok = t.library.Functions[e.Path+".*"]; !ok {
		e.Below = inherited
	}
	if e.Model, e.Exact = t.library.Functions[e.Path]; !e.Exact && e.Depth > 0 && !strings.HasSuffix(e.Path, "()") {
		e.Model, e.Exact = t.library.Functions[e.Root+".."+e.LastName()]
	}
	if !e.Exact {
		e.Model = inherited
	}
}

// Member gives the symbol that a property of e stands for.
func (t *Table) Member(e *domain.External, name string) *domain.External {
	if e.Symbol == domain.Anonymous {
		return e
	}
	// Most reads repeat an earlier one, and needn't spell out its suffix.
	if e.ByName[name] == nil {
		if e.ByName == nil {
			e.ByName = map[string]*domain.External{}
		}
		e.ByName[name] = t.Extend(e, "."+name)
	}
	return e.ByName[name]
}

// Knows reports whether the program has named a package.
func (t *Table) Knows(path string) bool { return t.byPath[path] != nil }
