package argv

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestTheManualListsEveryProgram(t *testing.T) {
	manual, err := os.ReadFile("../../docs/programs.md")
	if err != nil {
		t.Fatal(err)
	}
	_, list, _ := strings.Cut(string(manual), "## Programs with a table\n\n```text\n")
	list, _, _ = strings.Cut(list, "```")
	want := slices.DeleteFunc(slices.Sorted(maps.Keys(byName())), func(name string) bool { return byName()[name].style == harmless })
	if !slices.Equal(strings.Fields(list), want) {
		t.Errorf("the list should be:\n%s", strings.Join(want, " "))
	}
}
