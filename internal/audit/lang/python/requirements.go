package python

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// requirement matches a package's name, its extras, and the versions that are asked for.
var requirement = regexp.MustCompile(`^\s*([\w.-]+)\s*(?:\[[^\]]*\])?([^;#@\\]*)`)

func (f *frontEnd) Requirements(dir string) (requirements map[string]string) {
	add := func(name, versions string) {
		// Of two that differ, as for two versions of Python, either may be installed.
		if name = strings.ToLower(name); requirements[name] != "" {
			versions = requirements[name] + " || " + versions
		}
		requirements[name] = versions
	}
	for _, name := range []string{"pyproject.toml", "requirements.txt"} {
		path := filepath.Join(dir, name)
		if !f.files.Exists(path) {
			continue
		}
		if requirements == nil {
			requirements = map[string]string{}
		}
		// One that can't be read asks for no release in particular.
		text, _ := f.files.Read(path)
		lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
		if name == "pyproject.toml" {
			var manifest struct {
				Project struct{ Dependencies []string }
				Tool    struct {
					Poetry struct{ Dependencies map[string]any }
				}
			}
			_ = toml.Unmarshal([]byte(text), &manifest)
			lines = manifest.Project.Dependencies
			for name, asked := range manifest.Tool.Poetry.Dependencies {
				if table, ok := asked.(map[string]any); ok {
					asked = table["version"]
				}
				versions, _ := asked.(string)
				add(name, versions)
			}
		}
		for _, line := range lines {
			if match := requirement.FindStringSubmatch(line); match != nil {
				add(match[1], match[2])
			}
		}
	}
	return requirements
}
