package packages

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// An Installer is the user's program through which a package is downloaded, so that their settings apply.
type Installer string

// The installers.
const (
	NPM Installer = "npm"
	UV  Installer = "uv"
	Pip Installer = "pip"
)

// A Request is what a launcher would install. Two that are equal share a place in the cache.
type Request struct {
	Installer Installer
	// Specs are as the installer takes them. The first is the server's own package.
	Specs   []string
	Options []string `json:",omitempty"`
	Python  string   `json:",omitempty"`
	// Registry holds those of an entry's variables that choose where packages come from. Being part of the request,
	// they can't decide what another entry gets.
	Registry map[string]string `json:",omitempty"`

	// ProjectOptions are the registries that the project around the working directory sets.
	ProjectOptions []string `json:",omitempty"`

	// environmentOnly is set where the packages only serve a script.
	environmentOnly bool
	neverFetch      bool
	newest          bool
	// beside is the folder of a launcher that was named by its path.
	beside string
}

var (
	npmSpec       = regexp.MustCompile(`^((?:@[\w.~-]+/)?\w[\w.~-]*)(?:@([^/:]*))?$`)
	npmExact      = regexp.MustCompile(`^[v=]?(\d+\.\d+\.\d+(?:[-+][\w.+-]+)?)$`)
	pythonSpec    = regexp.MustCompile(`^([A-Za-z0-9][\w.-]*)(\[[^\]]*\])?\s*([<>=!~(][^;@]*)?(;.*)?$`)
	pythonExact   = regexp.MustCompile(`^===?\s*(\d[\w.!+-]*)\s*$`)
	leadingName   = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*`)
	nameSeparator = regexp.MustCompile(`[-_.]+`)
)

// pythonName gives the name in a requirement or in a wheel's path, or "".
func pythonName(spec string) string {
	if strings.HasSuffix(spec, ".whl") {
		name, _, _ := strings.Cut(filepath.Base(spec), "-")
		return normalise(name)
	}
	if name := leadingName.FindString(spec); pythonSpec.MatchString(spec) || atVersion.MatchString(spec) {
		return name
	}
	return ""
}

func normalise(name string) string { return nameSeparator.ReplaceAllString(strings.ToLower(name), "-") }

// Name gives the server's package, or "" where the request doesn't say.
func (r Request) Name() string {
	if len(r.Specs) == 0 || r.environmentOnly {
		return ""
	}
	if r.Installer != NPM {
		return pythonName(r.Specs[0])
	}
	if match := npmSpec.FindStringSubmatch(r.Specs[0]); match != nil {
		return match[1]
	}
	return ""
}

// sourceFolder gives the folder from which a Python package would be built, or "".
func (r Request) sourceFolder() string {
	if r.Installer != NPM && len(r.Specs) > 0 && filepath.IsAbs(r.Specs[0]) && exists(r.Specs[0]) && !isFile(r.Specs[0]) {
		return r.Specs[0]
	}
	return ""
}

// constraint gives what follows the name, as "^1.2" or "==1.2". It is empty where any version will do.
func (r Request) constraint() string {
	if r.Name() == "" {
		return ""
	}
	if r.Installer == NPM {
		return strings.TrimSuffix(npmSpec.FindStringSubmatch(r.Specs[0])[2], "latest")
	}
	if match := pythonSpec.FindStringSubmatch(r.Specs[0]); match != nil {
		return match[3]
	}
	return ""
}

// Exact gives the version, if the request admits only one.
func (r Request) Exact() string {
	exact := pythonExact
	if r.Installer == NPM {
		exact = npmExact
	}
	if match := exact.FindStringSubmatch(r.constraint()); match != nil {
		return match[1]
	}
	return ""
}

// At narrows a request for a registry's package to one version.
func (r Request) At(version string) Request {
	if r.Name() == "" || version == "" || isArchive(r.Specs[0]) {
		return r
	}
	r.Specs = slices.Clone(r.Specs)
	if r.Installer == NPM {
		r.Specs[0] = r.Name() + "@" + version
	} else {
		r.Specs[0] = r.Name() + pythonSpec.FindStringSubmatch(r.Specs[0])[2] + "==" + version
	}
	return r
}

// Newest has the installer ask the registry, and not its own cache, which versions there are.
func (r Request) Newest() Request {
	r.newest = true
	return r
}

var registryVariable = regexp.MustCompile(`(?i)^(npm_config_(@.*:)?registry|(uv|pip)_((default_|extra_)?index(_url)?|find_links|no_index))$`)

// WithRegistryFrom takes from an entry's variables those that choose a registry. The others, as NODE_OPTIONS, could
// make the installer run anything.
func (r Request) WithRegistryFrom(env map[string]string) Request {
	r.Registry = map[string]string{}
	for name, value := range env {
		if registryVariable.MatchString(name) {
			r.Registry[name] = value
		}
	}
	return r
}

var pythonVersion = regexp.MustCompile(`^(c?python@?)?[\d.<>=!~, *]*$`)

// FromPATH drops the programs that the line names by their paths, for a download that the user has agreed to without
// having seen the line.
func (r Request) FromPATH() Request {
	if r.beside = ""; !pythonVersion.MatchString(r.Python) {
		r.Python = ""
	}
	return r
}

var unsafeInFileName = regexp.MustCompile(`[^\w.-]+`)

// ID names what the line asks for, wherever and with whichever variables it is started. It holds no secret.
func (r Request) ID() string {
	r.Registry, r.ProjectOptions = nil, nil
	return r.key()
}

func (r Request) key() string {
	encoded, _ := json.Marshal(r) // strings always encode
	sum := sha256.Sum256(encoded)
	name := strings.Trim(unsafeInFileName.ReplaceAllString(string(r.Installer)+"-"+r.Name(), "-"), "-")
	return strings.ReplaceAll(name[:min(len(name), 64)], "--", "-") + "-" + hex.EncodeToString(sum[:10])
}

var registrySetting = regexp.MustCompile(`(?m)^\s*((?:@[\w.~-]+:)?registry)\s*=\s*"?([^\s"$]+)"?\s*$`)

// projectRegistries gives as options the registries that npx would take from the project around dir. Without them a
// private package's name would be looked up in the public registry.
func projectRegistries(dir string) (options []string) {
	if project := nearest(dir, "package.json", "node_modules", ".npmrc"); project != "" {
		for _, match := range registrySetting.FindAllStringSubmatch(readText(filepath.Join(project, ".npmrc")), -1) {
			options = append(options, "--"+match[1]+"="+match[2])
		}
	}
	return options
}
