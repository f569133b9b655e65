package js

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/lang"
)

// clues is the words of which a file has one where it names a sink, or may register a handler.
type clues struct {
	sinks, handlers *lang.Words
	// packages holds those among the sinks' words that count only where they are imported.
	packages map[string]bool
}

// globals are the roots of paths that need no import.
var globals = []string{"eval", "Function", "Bun", "Deno"}

var libraryClues = sync.OnceValue(func() clues {
	packages, names := map[string]bool{}, map[string]bool{"AsyncFunction": true, "child_process.": true}
	for path, row := range library().Functions {
		switch root := lang.PackageOf(path); {
		case row.Sink == nil:
		case path == root && slices.Contains(globals, root):
			// It is called, or handed on.
			for _, next := range []string{"(", " (", ")", ";", ","} {
				names[root+next] = root != "Function" || strings.HasSuffix(next, "(")
			}
		case slices.Contains(globals, root):
			names[path], names["globalThis."+root], packages[root] = true, true, true
		case row.Sink.Launch && path != root:
			// Most files that import such a package start no server.
			names[strings.Split(path, ".")[1]] = true
		default:
			packages[root] = true
		}
	}
	for path, alias := range library().Aliases {
		if packages[lang.PackageOf(alias)] {
			packages[lang.PackageOf(path)] = true
		}
	}
	maps.DeleteFunc(names, func(_ string, counts bool) bool { return !counts })
	names["Function"] = true
	return clues{lang.NewWords(slices.Concat(slices.Sorted(maps.Keys(names)), slices.Sorted(maps.Keys(packages)))...), lang.NewWords(handlerWords()...), packages}
})

// handlerWords gives what a registration, a tool's description or a route spells out.
func handlerWords() []string {
	words := []string{ir.CallTool, tool.SchemaKeys[0], "c.req"}
	for name, row := range library().Methods {
		// A name of one word is any program's.
		if row.Handler != nil && name != strings.ToLower(name) {
			words = append(words, name)
		}
	}
	for path, row := range library().Functions {
		if root := lang.PackageOf(path); row.Handler != nil && row.Handler.Noun != "route" && root != "tslib" {
			scope, _, _ := strings.Cut(strings.TrimPrefix(root, "@"), "/")
			words = append(words, scope)
		}
	}
	for _, holder := range []string{"req", "request", "ctx"} {
		for _, part := range []string{"body", "query", "params", "json"} {
			words = append(words, holder+"."+part)
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// inSpecifier matches the text before a package's name where that is imported.
var inSpecifier = regexp.MustCompile("(\\(|from|import)\\s*[\"'`][\\w@:/-]*$")

func (*frontEnd) NamesSink(text string) bool { return NamesSink(text) }

// NamesSink reports whether a file's text names something that starts a process or runs code.
func NamesSink(text string) bool {
	known := libraryClues()
	return known.sinks.In(text, func(word string, at int) bool {
		before := text[max(at-64, 0):at]
		if word == "Function" {
			// Other than in a call, it is mostly a type or a word.
			return strings.HasSuffix(strings.TrimRight(before, " "), "=")
		}
		return !known.packages[word] || inSpecifier.MatchString(before)
	})
}

func (*frontEnd) MayServe(text string) bool {
	return libraryClues().handlers.In(text, func(string, int) bool { return true })
}
