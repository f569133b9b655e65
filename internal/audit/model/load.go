package model

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp/syntax"
	"slices"
)

// Load checks a front end's rows as a project file's are checked, and gives the library. A mistake
// is the front end's, which every test of it then shows, so Load panics.
func Load(library Library) *Library {
	tables := []Rows{library.Rows, {Functions: library.Properties, Methods: library.ListMethods}}
	for _, release := range library.Releases {
		tables = append(tables, release.Rows)
	}
	must := func(name string, err error) {
		if err != nil {
			panic(fmt.Sprintf("the row for %s: %v", name, err))
		}
	}
	for _, rows := range tables {
		for _, table := range []map[string]Model{rows.Functions, rows.Methods} {
			for name, row := range table {
				must(name, row.check())
			}
		}
		for name, rule := range rows.Schemas {
			must(name, rule.check())
		}
	}
	return &library
}

// With gives the library with further rows, which replace those of the same name.
func (l *Library) With(rows Rows) *Library {
	extended := *l
	extended.Rows = Rows{overlay(l.Functions, rows.Functions), overlay(l.Methods, rows.Methods), overlay(l.Schemas, rows.Schemas)}
	return &extended
}

func overlay[T any](below, above map[string]T) map[string]T {
	if len(above) == 0 {
		return below
	}
	both := make(map[string]T, len(below)+len(above))
	maps.Copy(both, below)
	maps.Copy(both, above)
	return both
}

// check says what is wrong with a row: a field that its built-in needs and lacks, or has and would ignore.
func (m Model) check() error {
	for _, field := range []struct {
		name          string
		isSet         bool
		needs, allows []Builtin
	}{
		{"a pattern", m.Pattern != "", nil, []Builtin{Check, CheckNot, Parse}},
		{"a result", m.Result != "", []Builtin{Recode}, []Builtin{Parse}},
		{"a path", m.Path != "", []Builtin{GivesPath, DeclareEntry, Query, Fetch}, nil},
		{"an input", m.Input != nil, []Builtin{GivesInput}, nil},
		{"a property", m.Property != "", nil, []Builtin{TempName, Copy, TryParse}},
		{"anchors", m.Anchors != Anywhere, nil, []Builtin{Test, Match}},
		{"characters to keep", m.Keeps != 0 || m.KeepsStart, nil, []Builtin{Recode}},
	} {
		if needed := slices.Contains(field.needs, m.Builtin); needed && !field.isSet {
			return fmt.Errorf("it needs %s", field.name)
		} else if field.isSet && !needed && !slices.Contains(field.allows, m.Builtin) {
			return fmt.Errorf("its built-in has no use for %s", field.name)
		}
	}
	switch {
	case m.Builtin == 0 && m.Sink == nil && m.Handler == nil:
		return errors.New("it says nothing")
	case m.Sink != nil && (m.Sink.Name == "" || m.Builtin != 0):
		return errors.New("a sink needs a name, and has no built-in")
	case m.Handler != nil && m.Handler.TakesFunction() && m.Handler.Noun == "":
		return errors.New("a handler needs a noun")
	case m.With != nil && m.With.Row.check() != nil:
		return m.With.Row.check()
	}
	for h := m.Handler; h != nil; h = h.Else {
		if err := checkPattern(h.Selector); err != nil {
			return err
		}
	}
	return cmp.Or(checkPattern(m.Pattern), checkPattern(m.Result))
}

func (r SchemaRule) check() error {
	if r.Op == 0 || r.Pattern != "" && r.Op != SchemaText {
		return errors.New("it needs an operation, and only text has a pattern")
	}
	return checkPattern(r.Pattern)
}

func checkPattern(pattern string) error {
	if pattern == "" {
		return nil
	}
	if _, err := syntax.Parse(pattern, syntax.Perl); err != nil {
		return fmt.Errorf("pattern isn't in RE2's syntax: %w", err)
	}
	return nil
}
