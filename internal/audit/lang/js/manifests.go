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
	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

// project is what the tree's manifests say of where imports lead.
type project struct {
	files lang.Files
	// workspaces is by package name; configs and importMaps by folder.
	workspaces map[string]*manifest
	configs    map[string][]*pathAliases
	importMaps map[string][]importMap
	failures   []lang.Error
}

// manifest is a package.json or a deno.json.
type manifest struct {
	dir              string
	Name             string
	Main, Module     any
	Exports, Imports any
	Scopes           map[string]any
	ImportMap        string
}

// pathAliases is a tsconfig's "paths", and the folder that they start from.
type pathAliases struct {
	base       string
	hasBaseURL bool
	paths      map[string]any
}

// importMap is Deno's, with a "*" after each prefix.
type importMap struct {
	base    string
	targets map[string]any
}

// readJSON fills in the fields that have the right type, and fails only on a file that is no JSON.
func readJSON(files lang.Files, path string, into any) (text string, err error) {
	if text, err = files.Read(path); err != nil {
		return "", err
	}
	// hujson wants a line break after a last comment.
	plain, err := hujson.Standardize([]byte(text + "\n"))
	if err == nil {
		_ = json.Unmarshal(plain, into)
	}
	return text, err
}

var aliasKeys = regexp.MustCompile(`\b(paths|baseUrl|extends|imports|importMap|scopes)["']?\s*:`)

// read notes a broken manifest if imports depend on it. Others may be templates, which need not be JSON.
func (p *project) read(path string, into any) {
	text, err := readJSON(p.files, path, into)
	if err != nil && aliasKeys.MatchString(text) {
		message := "not valid JSON, so its import aliases were not followed: " + strings.TrimPrefix(err.Error(), "hujson: ")
		p.failures = append(p.failures, lang.Error{File: path, Message: message})
	}
}

// readFor reads a manifest, and what it refers to, and keeps their failures only if it stands over a scanned file.
func (p *project) readFor(path string, read func()) {
	before := len(p.failures)
	if read(); len(p.failures) > before && !lang.Governs(p.files, path, source.JavaScript) {
		p.failures = p.failures[:before]
	}
}

func (f *frontEnd) ManifestErrors() []lang.Error { return f.project().failures }

func (f *frontEnd) readProject() *project {
	p := &project{files: f.files, workspaces: map[string]*manifest{}, configs: map[string][]*pathAliases{}, importMaps: map[string][]importMap{}}
	for _, path := range slices.Concat(f.files.Manifests("package.json"), f.files.Manifests("deno.json*")) {
		p.readFor(path, func() { p.readPackage(path) })
	}
	for _, path := range f.files.Manifests("[tj]sconfig*.json") {
		p.readFor(path, func() {
			if aliases := p.readAliases(path, maxExtends); aliases != nil {
				p.configs[filepath.Dir(path)] = append(p.configs[filepath.Dir(path)], aliases)
			}
		})
	}
	return p
}

func (p *project) readPackage(path string) {
	m := &manifest{dir: filepath.Dir(path)}
	if p.read(path, m); m.Name != "" && p.workspaces[m.Name] == nil {
		p.workspaces[m.Name] = m
	}
	if filepath.Base(path) == "package.json" {
		return
	}
	p.addImportMaps(m.dir, m)
	if file := filepath.Join(m.dir, m.ImportMap); p.files.Exists(file) {
		named := &manifest{dir: filepath.Dir(file)}
		p.read(file, named)
		p.addImportMaps(m.dir, named)
	}
}

func (p *project) addImportMaps(dir string, m *manifest) {
	add := func(dir string, imports any) {
		table, _ := imports.(map[string]any)
		targets := map[string]any{}
		for key, value := range table {
			if target, _ := value.(string); strings.HasSuffix(key, "/") {
				targets[key+"*"] = target + "*"
			} else {
				targets[key], targets[key+"/*"] = target, target+"/*"
			}
		}
		p.importMaps[dir] = append(p.importMaps[dir], importMap{m.dir, targets})
	}
	for _, scope := range slices.Sorted(maps.Keys(m.Scopes)) {
		add(filepath.Join(m.dir, scope), m.Scopes[scope])
	}
	add(dir, m.Imports)
}

// packageIn gives the package.json of a folder, or nil.
func (f *frontEnd) packageIn(dir string) *manifest {
	if known, ok := f.packages.Load(dir); ok {
		return known.(*manifest)
	}
	path := filepath.Join(dir, "package.json")
	if !f.files.Exists(path) {
		return nil
	}
	m := &manifest{dir: dir}
	_, _ = readJSON(f.files, path, m) // ManifestErrors reports the project's own
	f.packages.Store(dir, m)
	return m
}

const maxExtends = 8

func (p *project) readAliases(path string, depth int) *pathAliases {
	var config struct {
		Extends         any
		CompilerOptions struct {
			BaseURL *string
			Paths   map[string]any
		}
	}
	p.read(path, &config)
	dir, options := filepath.Dir(path), config.CompilerOptions
	var aliases *pathAliases
	// A later one overrides an earlier.
	for _, parent := range slices.Backward(targetsOf(config.Extends)) {
		parent = filepath.Join(dir, strings.TrimSuffix(parent, ".json")+".json")
		if depth > 0 && aliases == nil && p.files.Exists(parent) {
			aliases = p.readAliases(parent, depth-1)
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

// targetsOf lists the strings in a manifest's value, whatever conditions they stand under, apart from types.
func targetsOf(v any) (targets []string) {
	switch v := v.(type) {
	case string:
		return []string{v}
	case []any:
		for _, item := range v {
			targets = append(targets, targetsOf(item)...)
		}
	case map[string]any:
		keys := slices.Sorted(maps.Keys(v))
		// A browser's build has none of the calls that matter.
		if _, ok := v["node"]; ok {
			keys = slices.Insert(keys, 0, "node")
		}
		for _, key := range keys {
			if key != "types" && key != "browser" {
				targets = append(targets, targetsOf(v[key])...)
			}
		}
	}
	return targets
}

// mapSpecifier gives the targets for specifier in a table whose keys may hold a "*", the longest key first.
func mapSpecifier(value any, specifier string) (found []string) {
	table, _ := value.(map[string]any)
	keys := slices.Sorted(maps.Keys(table))
	slices.SortStableFunc(keys, func(a, b string) int { return len(b) - len(a) })
	for _, key := range keys {
		prefix, suffix, wild := strings.Cut(key, "*")
		rest, begins := strings.CutPrefix(specifier, prefix)
		if rest, ends := strings.CutSuffix(rest, suffix); begins && ends && (wild || rest == "") {
			for _, target := range targetsOf(table[key]) {
				found = append(found, strings.ReplaceAll(target, "*", rest))
			}
		}
	}
	return found
}
