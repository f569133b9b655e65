package js

import (
	"fmt"
	"strings"
	"testing"
)

// A sink without a clue would be missed inside node_modules alone, where no case looks.
func TestEverySinkHasAClue(t *testing.T) {
	front := &frontEnd{}
	for path, model := range library().Functions {
		if model.Sink == nil {
			continue
		}
		name, member, _ := strings.Cut(strings.ReplaceAll(path, "()", ""), ".")
		if use := fmt.Sprintf("require('%s').%s(x); %s(x)", name, member, path); !front.NamesSink(use) {
			t.Errorf("no clue in %s", use)
		}
	}
}

func TestWordsThatAreNoClue(t *testing.T) {
	for _, text := range []string{`const modules = ["fs", "child_process", "vm"];`, "let zx = isFunction(a), retrieval;"} {
		if (&frontEnd{}).NamesSink(text) {
			t.Errorf("took %s for a sink", text)
		}
	}
}
