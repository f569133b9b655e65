package fix

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/fix/outline"
	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

// sources returns the expressions whose value n passes on, as far as they can be seen.
func (s *site) sources(n *outline.Node) (from []*outline.Node) {
	switch n.Kind {
	case outline.Choice:
		return n.Parts
	case outline.Name:
		v := n.Variable()
		if v == nil {
			return nil
		}
		writes := writesBefore(v, n)
		if len(writes) == 0 || writes[0].Op != outline.Set || !writes[0].Block.Holds(n.Span) {
			from = s.arguments(v)
		}
		for _, w := range writes {
			if w.Op != outline.Alter {
				from = append(slices.Clip(from), w.Value)
			}
		}
	case outline.Member:
		return s.fields(n.Text, n.Of)
	case outline.Index:
		return s.fields("", n.Parts[0])
	case outline.Call:
		if n.Of.Kind == outline.Member && len(n.Parts) == 0 && listed("trim strip String", n.Of.Text) {
			return []*outline.Node{n.Of.Of}
		}
		if fn := s.callee(n); fn != nil && !isHelper(fn) {
			return fn.Results
		}
	case outline.Other:
		if len(n.Parts) == 1 && strings.HasPrefix(n.Source(), "await ") {
			return n.Parts
		}
	}
	return from
}

// callee returns the function that a call surely calls, or nil. Where only a name says so, a flow must agree.
func (s *site) callee(call *outline.Node) *outline.Func {
	if call.Kind != outline.Call {
		return nil
	}
	name, onSelf := call.Of.Text, false
	switch call.Of.Kind {
	case outline.Name:
		if v := call.Of.Variable(); v != nil && v.Origin == "" {
			if len(v.Writes) == 1 && v.Writes[0].Value != nil && v.Writes[0].Value.Func != nil {
				return v.Writes[0].Value.Func
			}
			return nil
		}
	case outline.Member:
		if onSelf = listed("this self cls", call.Of.Of.Path()); !onSelf && !s.passes(call.File, call.Span) {
			return nil
		}
	default:
		return nil
	}
	var found []*outline.Func
	for _, file := range s.files {
		for _, fn := range file.Funcs {
			if fn.Name == name && (onSelf && file == call.File || s.passes(file, fn.Span)) && (call.Of.Kind == outline.Member || !fn.Method) {
				found = append(found, fn)
			}
		}
	}
	if len(found) == 0 {
		found = s.imported(call.Of)
	}
	if len(found) != 1 {
		return nil
	}
	return found[0]
}

// imported returns the functions that an imported name stands for, in the project's files of its module's name.
func (w *workspace) imported(callee *outline.Node) (found []*outline.Func) {
	v := callee.Variable()
	if v == nil || v.Group == nil || !strings.HasSuffix(v.Origin, "."+v.Name) {
		return nil
	}
	stem := func(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }
	module := v.Group.Module
	if callee.File.Language == source.Python {
		module = module[strings.LastIndexByte(module, '.')+1:]
	} else if !strings.HasPrefix(module, ".") {
		return nil
	}
	for _, file := range w.filesWith(callee.File, v.Name) {
		for _, fn := range file.Funcs {
			if fn.Name == v.Name && !fn.Method && stem(file.Path) == stem(module) {
				found = append(found, fn)
			}
		}
	}
	return found
}

// passes reports whether a flow to the call has a step in a span.
func (s *site) passes(file *outline.File, at outline.Span) bool {
	return slices.ContainsFunc(s.steps, func(step place) bool { return step.path == file.Path && at.Has(step.offset) })
}

// arguments returns what a variable begins as: what the callers in the flows' files give a parameter, or
// what a pattern unpacks.
func (s *site) arguments(v *outline.Variable) []*outline.Node {
	given, known := s.given[v]
	if known {
		return given
	}
	s.given[v] = nil // against recursion
	switch {
	case v.Whole != nil:
		if given = s.fields(v.Key, s.arguments(v.Whole)...); len(given) > 0 && v.Default != nil {
			given = append(given, v.Default)
		}
	case v.Name == "" && len(v.Writes) == 1:
		given = []*outline.Node{v.Writes[0].Value}
	case v.Owner != nil && v.Owner.Name != "":
		for _, file := range s.files {
			for _, call := range file.Nodes {
				if call.Kind == outline.Call && call.Of.Text == v.Owner.Name && s.callee(call) == v.Owner && argumentOf(call, v) != nil {
					given = append(given, argumentOf(call, v))
				}
			}
		}
	}
	s.given[v] = given
	return given
}

func argumentOf(call *outline.Node, v *outline.Variable) *outline.Node {
	if keyword := field(call.Parts, v.Name); keyword != nil {
		return keyword.Of
	}
	args, index := positional(call), slices.Index(v.Owner.Params, v)
	switch {
	case index < 0:
		return nil
	case index >= len(args) || slices.ContainsFunc(args[:index], isKind(outline.Spread)):
		return v.Default
	case v.Rest:
		return &outline.Node{Kind: outline.List, File: call.File, Parts: args[index:]}
	}
	return args[index]
}

// isField reports whether a value is taken out of an object or a table, where other code may read it too.
func isField(n *outline.Node) bool {
	v := n.Variable()
	return n.Kind == outline.Member || n.Kind == outline.Index || v != nil && v.Whole != nil
}

// fields returns what some objects hold under a key, or with no key under any. It is nil unless all of them can be seen.
func (s *site) fields(key string, objects ...*outline.Node) (values []*outline.Node) {
	seen := map[*outline.Node]bool{}
	for len(objects) > 0 {
		n := objects[0]
		if objects = objects[1:]; seen[n] {
			continue
		}
		seen[n] = true
		if n.Kind == outline.Object && !slices.ContainsFunc(n.Parts, isKind(outline.Spread)) {
			for _, entry := range n.Parts {
				if key == "" || entry.Text == key {
					values = append(values, entry.Of)
				}
			}
			continue
		}
		v := n.Variable()
		if s.unpacking[n] || v != nil && (v.Mutated || slices.ContainsFunc(v.Writes, func(w outline.Write) bool { return w.Op != outline.Set })) {
			return nil
		}
		s.unpacking[n] = true
		from := s.sources(n)
		if delete(s.unpacking, n); len(from) == 0 {
			return nil
		}
		objects = append(objects, from...)
	}
	return values
}

type search struct {
	like *outline.File
	text string
}

var testPath = lazily(`(^|/)(tests?|__tests__)/|(^|/)test_|[._](test|spec)\.\w+$`)

// filesWith outlines the project's files, in a file's language, that hold some text. Tests are left out,
// since what they pass is often hostile on purpose.
func (w *workspace) filesWith(like *outline.File, text string) []*outline.File {
	files, known := w.searches[search{like, text}]
	if known {
		return files
	}
	for _, path := range w.Files() {
		if d := w.load(path); d.Language != like.Language || d.Locked != nil || !strings.Contains(d.Text, text) {
			continue
		}
		if name, err := filepath.Rel(filepath.Dir(like.Path), path); err == nil && !testPath().MatchString(filepath.ToSlash(name)) && w.open(path).outline != nil {
			files = append(files, w.open(path).outline)
		}
	}
	w.searches[search{like, text}] = files
	return files
}

// callsOf returns every call in the project that may be of a function, with a flow or without.
func (w *workspace) callsOf(fn *outline.Func) []*outline.Node {
	if calls, known := w.calls[fn]; known || fn.Name == "" {
		return calls
	}
	var calls []*outline.Node
	for _, file := range w.filesWith(fn.File, fn.Name) {
		for _, call := range file.Nodes {
			if call.Kind == outline.Call && call.Of.Text == fn.Name && mayCall(call.Of, fn) {
				calls = append(calls, call)
			}
		}
	}
	w.calls[fn] = calls
	return calls
}

func mayCall(callee *outline.Node, fn *outline.Func) bool {
	if callee.Kind == outline.Member {
		return fn.Method || callee.Origin() != ""
	}
	v := callee.Variable()
	return !fn.Method && (v == nil || v.Origin != "" || callee.File == fn.File)
}
