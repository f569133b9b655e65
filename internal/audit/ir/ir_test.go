package ir

import (
	"strings"
	"testing"
)

// moduleOf gives a module whose body is what build makes of its scope.
func moduleOf(build func(module *Module, scope *Scope) Node) *Module {
	module := &Module{Locate: func(Pos) Place { return Place{Path: "a"} }}
	module.Body = &Func{Module: module, Scope: &Scope{}}
	module.Body.Body = build(module, module.Body.Scope)
	return module
}

func TestCheckNamesEachFault(t *testing.T) {
	for fault, build := range map[string]func(*Module, *Scope) Node{
		"out of scope": func(*Module, *Scope) Node {
			loop := &Loop{Scope: &Scope{}}
			return Sequence(loop, loop.Scope.Declare("i"))
		},
		"marked as captured": func(module *Module, scope *Scope) Node {
			return &Func{Module: module, Scope: &Scope{}, Body: scope.Declare("x")}
		},
		"outside its label": func(module *Module, _ *Scope) Node {
			label := &Label{}
			return Labelled(label, &Func{Module: module, Scope: &Scope{}, Body: &Break{Label: label}})
		},
		"marked as shared": func(*Module, *Scope) Node {
			block := &Block{}
			return OneOf(block, block)
		},
		"outside a list":  func(*Module, *Scope) Node { return &Return{Value: &Spread{}} },
		"that of a place": func(*Module, *Scope) Node { return &Operator{Op: Address, X: Int(1)} },
		"its module":      func(*Module, *Scope) Node { return &Func{Scope: &Scope{}} },
	} {
		if err := Check(moduleOf(build)); err == nil || !strings.Contains(err.Error(), fault) {
			t.Errorf("got %v, want a fault with %q", err, fault)
		}
	}
}

func TestDump(t *testing.T) {
	module := moduleOf(func(_ *Module, scope *Scope) Node {
		label, text := &Label{}, scope.Declare("text")
		return Labelled(label, &If{Cond: Negate(text), Then: &Break{Label: label}, Else: Awaited(Intrinsic("print", text, Str("!"), nil))})
	})
	want := `Label.1
  Body: If
    Cond: Operator not
      X: text.2
    Then: Break.1
    Else: Call Awaited
      Callee: Global Path="print"
      Args:
        text.2
        "!"
        undefined
`
	if got := Dump(module.Body.Body); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	if err := Check(module); err != nil {
		t.Error(err)
	}
}
