package audit

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

// markCopies finds the calls in compiled output that repeat one in the source. Output may be stale, or hold
// what the source doesn't, so a copy must have the very findings, flows and constant text of its original.
func (c *combiner) markCopies(calls []*call) {
	type likeness struct{ findings, stem string }
	originals, compiled, packages := map[likeness][]*call{}, map[*document]bool{}, map[*document]string{}
	keys := func(at *call) []likeness {
		signature, hasFlow := at.signature()
		if hasFlow { // which tells it apart well enough, also in a bundle
			return []likeness{{signature, source.Stem(at.path)}, {signature, ""}}
		}
		return []likeness{{signature, source.Stem(at.path)}}
	}
	for _, at := range calls {
		if _, known := compiled[at.document]; !known {
			compiled[at.document] = source.IsCompiled(c.topOf(at.path), at.path, at.text)
			packages[at.document] = c.packageOf(at)
		}
		for _, key := range keys(at) {
			if !compiled[at.document] {
				originals[key] = append(originals[key], at)
			}
		}
	}
	type claim struct {
		by       *document
		original *call
	}
	claimed := map[claim]bool{}
	for _, at := range calls {
		// lib holds source in one project, and TypeScript's output in the next.
		inLib := !source.IsTypeScript(at.path) && strings.Contains("/"+at.name, "/lib/")
		if !compiled[at.document] && !inLib {
			continue
		}
		for _, key := range keys(at) {
			for _, original := range originals[key] {
				if at.original == nil && !claimed[claim{at.document, original}] && source.Within(packages[original.document], at.path) &&
					(compiled[at.document] || key.stem != "" && source.IsTypeScript(original.path)) {
					claimed[claim{at.document, original}] = true
					at.setOriginal(original)
				}
			}
		}
	}
}

func (at *call) setOriginal(original *call) {
	at.original = original
	for i := range at.findings {
		at.findings[i].CopyOf = original.findings[0].Position()
	}
}

func (at *call) signature() (signature string, hasFlow bool) {
	var text strings.Builder
	fmt.Fprintln(&text, at.language, at.findings[0].Verdict, at.words)
	for _, f := range at.findings {
		fmt.Fprintln(&text, f.ID)
		for _, flow := range f.Flows {
			hasFlow = true
			fmt.Fprintf(&text, "%s %q %q\n", flow.Kind, flow.Tool, flow.Param)
		}
	}
	return text.String(), hasFlow
}

// topOf gives the scanned folder that holds path, so that the names of those above it don't count.
func (c *combiner) topOf(path string) string {
	for _, root := range c.files.Roots {
		if source.Within(root, path) {
			return filepath.Dir(root)
		}
	}
	return c.files.Dir
}

func (c *combiner) packageOf(at *call) string {
	return packOf(packKey{language: at.language, dir: filepath.Dir(at.path)}, c.files.entries[at.path].Dependency, c.manifests).dir
}
