package audit

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

var (
	compilerAliases = regexp.MustCompile(`\b(paths|baseUrl|extends)["']?\s*:`)
	// aliasKeys matches, for each manifest that a build reads, the keys that say where imports lead.
	aliasKeys = map[string]*regexp.Regexp{
		"tsconfig.json": compilerAliases, "jsconfig.json": compilerAliases, "package.json": regexp.MustCompile(`\bimports["']?\s*:`),
	}
)

// brokenAliases reports the manifests that say where scanned files' imports lead, but don't parse.
// Every flow through those imports is lost, so the scan must not pass as clean.
func brokenAliases(tree *source.Tree) (errors []Error) {
	for _, manifest := range tree.Manifests {
		keys := aliasKeys[filepath.Base(manifest.Path)]
		if keys == nil || manifest.Dependency {
			continue
		}
		text, _ := tree.Read(manifest.Path)
		if !keys.MatchString(text) {
			continue
		}
		dir, _ := filepath.Split(manifest.Path)
		if _, err := hujson.Parse([]byte(text + "\n")); err != nil && slices.ContainsFunc(tree.Files, func(file source.Entry) bool {
			return file.Language == source.JavaScript && strings.HasPrefix(file.Path, dir)
		}) {
			message := "not valid JSON, so its import aliases were not followed: " + strings.TrimPrefix(err.Error(), "hujson: ")
			errors = append(errors, Error{File: manifest.Name, Message: message})
		}
	}
	return errors
}
