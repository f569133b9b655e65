package js

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/mcp-shellguard/shellguard/internal/audit/lang"
)

// project is what the tree's manifests say of where imports lead.
type project struct {
	// packages and configs are by folder; workspaces by package name.
	packages   map[string]*manifest
	workspaces map[string]*manifest
	configs    map[string][]*pathAliases
}

type manifest struct {
	dir              string
	Name             string
	Main, Module     any
	Exports, Imports any
}

// pathAliases is a tsconfig's "paths", and the folder that they start from.
type pathAliases struct {
	base       string
	hasBaseURL bool
	paths      map[string][]string
}

// readJSON ignores a broken manifest: its imports stay unresolved, and Scan reports it.
func readJSON(files lang.Files, path string, into any) {
	text, _ := files.Read(path)
	// hujson wants a line break after a last comment.
	if plain, err := hujson.Standardize([]byte(text + "\n")); err == nil {
		_ = json.Unmarshal(plain, into)
	}
}

func inDependency(path string) bool {
	return strings.Contains(filepath.ToSlash(path), "/node_modules/")
}

func readProject(files lang.Files) *project {
	p := &project{map[string]*manifest{}, map[string]*manifest{}, map[string][]*pathAliases{}}
	for _, path := range files.Manifests("package.json") {
		if inDependency(path) {
			continue
		}
		m := &manifest{dir: filepath.Dir(path)}
		readJSON(files, path, m)
		if p.packages[m.dir] = m; m.Name != "" && p.workspaces[m.Name] == nil {
			p.workspaces[m.Name] = m
		}
	}
	for _, path := range files.Manifests("[tj]sconfig*.json") {
		if inDependency(path) {
			continue
		}
		if aliases := readAliases(files, path, maxExtends); aliases != nil {
			p.configs[filepath.Dir(path)] = append(p.configs[filepath.Dir(path)], aliases)
		}
	}
	return p
}

const maxExtends = 8

func readAliases(files lang.Files, path string, depth int) *pathAliases {
	var config struct {
		Extends         any
		CompilerOptions struct {
			BaseURL *string
			Paths   map[string][]string
		}
	}
	readJSON(files, path, &config)
	dir, options := filepath.Dir(path), config.CompilerOptions
	var aliases *pathAliases
	for _, parent := range targetsOf(config.Extends) {
		parent = filepath.Join(dir, strings.TrimSuffix(parent, ".json")+".json")
		if depth > 0 && aliases == nil && slices.Contains(files.Manifests(filepath.Base(parent)), parent) {
			aliases = readAliases(files, parent, depth-1)
		}
	}
	if options.BaseURL == nil && options.Paths == nil {
		return aliases
	}
	if aliases == nil {
		aliases = &pathAliases{}
	}
	if options.BaseURL != nil {
		aliases.base, aliases.hasBaseURL = filepath.Join(dir, *options.BaseURL), true
	} else if !aliases.hasBaseURL {
		aliases.base = dir
	}
	if options.Paths != nil {
		aliases.paths = options.Paths
	}
	return aliases
}

// targetsOf lists the strings in a manifest's value, whatever conditions they stand under.
func targetsOf(v any) (targets []string) {
	switch v := v.(type) {
	case string:
		return []string{v}
	case []any:
		for _, item := range v {
			targets = append(targets, targetsOf(item)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			targets = append(targets, targetsOf(v[key])...)
		}
	}
	return targets
}

// mapSpecifier gives the targets for specifier in a table whose keys may hold a "*", the longest key first.
func mapSpecifier[T any](table map[string]T, specifier string, targets func(T) []string) (found []string) {
	keys := slices.Sorted(maps.Keys(table))
	slices.SortStableFunc(keys, func(a, b string) int { return len(b) - len(a) })
	for _, key := range keys {
		prefix, suffix, wild := strings.Cut(key, "*")
		rest, begins := strings.CutPrefix(specifier, prefix)
		if rest, ends := strings.CutSuffix(rest, suffix); begins && ends && (wild || rest == "") {
			for _, target := range targets(table[key]) {
				found = append(found, strings.ReplaceAll(target, "*", rest))
			}
		}
	}
	return found
}

func (f *frontEnd) Resolve(from, specifier string) (module, external string) {
	dir := filepath.Dir(from)
	if specifier == "." || specifier == ".." || strings.HasPrefix(specifier, "./") || strings.HasPrefix(specifier, "../") {
		return f.fileAt(filepath.Join(dir, specifier)), ""
	}
	name, subpath := splitPackage(specifier)
	if !inDependency(from) && !strings.HasPrefix(specifier, "node:") && name != "child_process" {
		for _, candidate := range f.candidates(dir, specifier, name, subpath) {
			if module = f.fileAt(candidate); module != "" {
				return module, ""
			}
		}
	}
	if name == "" || strings.ContainsAny(name[:1], "#~/") || strings.HasPrefix(name, "@/") {
		return "", ""
	}
	// A package's subpaths are taken to export the same names, and a dot would begin a property.
	return "", strings.ReplaceAll(name, ".", "_")
}

var packageName = regexp.MustCompile(`^(?:node:|npm:|jsr:)?((?:@[^/]*/)?[^/@]*)(?:@[^/]*)?(.*)$`)

func splitPackage(specifier string) (name, subpath string) {
	if match := packageName.FindStringSubmatch(specifier); match != nil {
		return match[1], match[2]
	}
	return "", ""
}

// buildFolder matches where a package's entry point is built to, when the tree holds only its source.
var buildFolder = regexp.MustCompile(`^(\./)?(dist|build|lib|out)/((esm|cjs|src)/)?`)

// candidates lists the paths that a specifier which isn't relative may stand for in the project.
func (f *frontEnd) candidates(dir, specifier, name, subpath string) (paths []string) {
	p := f.project()
	inPackage := func(m *manifest, targets []string) {
		for _, target := range targets {
			paths = append(paths, filepath.Join(m.dir, buildFolder.ReplaceAllString(target, "src/")), filepath.Join(m.dir, target))
		}
	}
	for at, previous := dir, ""; at != previous; at, previous = filepath.Dir(at), at {
		for _, aliases := range p.configs[at] {
			for _, target := range mapSpecifier(aliases.paths, specifier, slices.Clone) {
				paths = append(paths, filepath.Join(aliases.base, target))
			}
			if aliases.hasBaseURL {
				paths = append(paths, filepath.Join(aliases.base, specifier))
			}
		}
		if m := p.packages[at]; m != nil {
			table, _ := m.Imports.(map[string]any)
			inPackage(m, mapSpecifier(table, specifier, targetsOf))
		}
	}
	if m := p.workspaces[name]; m != nil {
		table, _ := m.Exports.(map[string]any)
		targets := mapSpecifier(table, "."+subpath, targetsOf)
		if subpath == "" && targets == nil {
			targets = targetsOf([]any{m.Exports, m.Module, m.Main})
		}
		inPackage(m, append(targets, "src"+subpath, "."+subpath))
	}
	return paths
}

var (
	extensions = []string{".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs"}
	// sourcesOf lists what a specifier's extension may be compiled from.
	sourcesOf = map[string][]string{".js": {".ts", ".tsx", ".jsx"}, ".jsx": {".tsx"}, ".mjs": {".mts", ".ts"}, ".cjs": {".cts", ".ts"}}
)

// fileAt gives the source file that a path in an import stands for, or "".
func (f *frontEnd) fileAt(path string) string {
	extension := filepath.Ext(path)
	if slices.Contains(extensions, extension) && f.files.Exists(path) {
		return path
	}
	for _, try := range []struct {
		stem       string
		extensions []string
	}{{strings.TrimSuffix(path, extension), sourcesOf[extension]}, {path, extensions}, {filepath.Join(path, "index"), extensions}} {
		for _, extension := range try.extensions {
			if f.files.Exists(try.stem + extension) {
				return try.stem + extension
			}
		}
	}
	return ""
}
