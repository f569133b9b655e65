package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcp-shellguard/shellguard/audit"
)

func TestNoFileIsFixedIfOneChangedMeanwhile(t *testing.T) {
	var changes []audit.Change
	for _, text := range []string{"scanned", "saved since"} {
		path := filepath.Join(t.TempDir(), "a.js")
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		changes = append(changes, audit.Change{Path: path, File: "a.js", Before: []byte("scanned"), After: []byte("fixed")})
	}
	if err := writeChanges(changes); err == nil || !strings.Contains(err.Error(), "changed during the scan") {
		t.Errorf("got %v", err)
	}
	for _, change := range changes {
		if now, _ := os.ReadFile(change.Path); string(now) == "fixed" {
			t.Errorf("%s was replaced", change.Path)
		}
	}
}

func TestPatchNameForgesNoLine(t *testing.T) {
	if got, want := patchName("a/", "x\n+++ \"é.js"), `"a/x\012+++ \042é.js"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
