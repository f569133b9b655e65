package audit

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/lang"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

const configName = ".shellguard.toml"

// config is the project file. The zero value is that of a scan without one.
type config struct {
	name    string
	project *model.Project
	ignore  []string
	// offEverywhere and offIn are by rule.
	offEverywhere map[string]bool
	offIn         map[string]source.Globs
}

func loadConfig(paths []string, opts Options) (config, error) {
	dir, err := filepath.Abs(opts.Dir)
	if err != nil {
		return config{}, err
	}
	dir = source.RealPath(dir)
	path, read := opts.Config, os.ReadFile
	if path == "" && !opts.NoPragmas {
		// One that is only found must not be a pipe that never ends.
		read = source.ReadRegular
		if path, err = findConfig(paths, dir, opts); err != nil {
			return config{}, err
		}
	}
	if path == "" {
		return config{}, nil
	}
	path = absoluteIn(dir, path)
	c := config{name: nameIn(dir, path), offEverywhere: map[string]bool{}, offIn: map[string]source.Globs{}}
	data, err := read(path)
	if err == nil {
		err = c.parse(data, source.RealPath(filepath.Dir(path)), opts.Config != "")
	}
	if err != nil {
		return config{}, fmt.Errorf("%s: %w", c.name, source.WithoutPath(err))
	}
	return c, nil
}

// parse takes globs to start from dir. A file that was named may lie anywhere, so its globs also work as --ignore's do.
func (c *config) parse(data []byte, dir string, named bool) error {
	text, err := source.Decode(data)
	if err != nil {
		return err
	}
	if c.project, err = model.ParseProject(text, model.Checks{RuleID: checkRuleID, Glob: checkGlob}); err != nil {
		return err
	}
	locate := func(patterns []string) (located []string) {
		for _, pattern := range patterns {
			if located = append(located, source.GlobIn(dir, pattern)); named {
				located = append(located, pattern)
			}
		}
		return located
	}
	c.ignore = locate(c.project.Ignore)
	for id, rule := range c.project.Rules {
		if c.offIn[id], err = source.ParseGlobs(locate(rule.Globs)); err != nil {
			return err
		}
		c.offEverywhere[id] = rule.Off
	}
	return nil
}

func checkRuleID(id string) error {
	if _, ok := RuleByID(id); !ok {
		return fmt.Errorf("there is no rule %q: 'shellguard rules' lists them", id)
	}
	return nil
}

func checkGlob(pattern string) error {
	_, err := source.ParseGlobs([]string{pattern})
	return err
}

// namesRow reports whether a file's text names a package that the project file has a row for.
func (c *config) namesRow(text string) bool {
	if c.project == nil {
		return false
	}
	for call := range c.project.Rows {
		if name, _, _ := strings.Cut(call, "."); strings.Contains(text, name) {
			return true
		}
	}
	return false
}

func absoluteIn(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// nameIn spells a path from the working directory, as a report does.
func nameIn(dir, path string) string {
	if name, err := filepath.Rel(dir, path); err == nil {
		path = name
	}
	return filepath.ToSlash(path)
}

// findConfig gives the one project file that all paths fall under, or "" if none does.
func findConfig(paths []string, dir string, opts Options) (found string, err error) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	first := ""
	for _, path := range paths {
		scanned := source.RealPath(absoluteIn(dir, path))
		if source.InstalledPackage(filepath.Join(scanned, configName)) != "" {
			continue // someone else's
		}
		nearest := nearestConfig(scanned, dir, opts)
		if first == "" {
			first, found = path, nearest
		} else if nearest != found {
			return "", fmt.Errorf("%q covers only one of %q and %q: scan them apart, or name a project file with --config",
				nameIn(dir, cmp.Or(nearest, found)), first, path)
		}
	}
	return found, nil
}

func nearestConfig(scanned, workingDir string, opts Options) string {
	if info, err := os.Stat(scanned); err != nil || !info.IsDir() {
		scanned = filepath.Dir(scanned)
	}
	top := projectTop(scanned, workingDir)
	for dir := range lang.Upward(scanned) {
		path := filepath.Join(dir, configName)
		if _, err := os.Lstat(path); err == nil && opts.mayRead(source.RealPath(path)) {
			return path
		}
		if dir == top {
			break
		}
	}
	return ""
}
