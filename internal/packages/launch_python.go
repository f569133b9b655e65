package packages

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

var uvGrammar = grammar{
	flags: `--quiet|-q|-qq --verbose|-v|-vv --no-progress --isolated --no-cache|-n --refresh --reinstall --upgrade|-U --offline
		--no-index --native-tls --system-certs --no-config --no-env-file --no-build --compile-bytecode --managed-python
		--no-managed-python --no-python-downloads --frozen --locked --no-sync --no-dev --all-extras --all-groups --exact
		--no-project --module|-m --script|-s --active --all-packages --no-default-groups --no-editable --no-sources --no-build-isolation`,
	valued: `--from --with|-w --python|-p --directory --project --index --default-index --index-url|-i --extra-index-url
		--find-links|-f --index-strategy --prerelease --resolution --exclude-newer --constraints|--constraint|-c --overrides
		--with-requirements --allow-insecure-host --python-preference --color --cache-dir --link-mode --refresh-package
		--reinstall-package --upgrade-package|-P --extra --no-extra --group --no-group --only-group --package
		--env-file --with-editable --keyring-provider --config-file`,
	scanOnly: `--active --env-file --with-editable --keyring-provider --config-file`,
}

// uvLine is what uv's options say beyond the Request.
type uvLine struct {
	from, project     string
	noProject, module bool
}

func (l *Launch) parseUv(launcher string, args []string) error {
	var options []option
	var subcommand []string
	for !slices.Contains(subcommand, "run") {
		before, rest, err := uvGrammar.read(launcher, args)
		if err != nil {
			return err
		}
		if len(rest) == 0 || rest[0] != "run" && rest[0] != "tool" {
			return errors.New("of uv's commands, only `run` and `tool run` start a server")
		}
		options, subcommand, args = append(options, before...), append(subcommand, rest[0]), rest[1:]
	}
	after, args, err := uvGrammar.read(launcher, args)
	if err != nil {
		return err
	}
	if len(args) == 0 {
		return fmt.Errorf("%s is given nothing to run", launcher)
	}
	l.Kind, l.Request.Installer, l.Program, l.Args = Fetched, UV, args[0], args[1:]
	options = append(options, after...)
	l.noteScanOnly(uvGrammar, options)
	line := l.takeUvOptions(options)
	if subcommand[0] == "run" {
		return l.finishUvRun(line)
	}
	l.takeTool(line.from)
	return nil
}

func (l *Launch) takeUvOptions(options []option) (line uvLine) {
	for _, o := range options {
		if o.name == "--directory" {
			l.Dir = l.absolute(o.value)
		}
	}
	r := &l.Request
	for _, o := range options {
		switch o.name {
		case "--from":
			line.from = o.value
		case "--project":
			line.project = l.absolute(o.value)
		case "--no-project":
			line.noProject = true
		case "--module":
			line.module = true
		case "--with":
			for _, spec := range splitRequirements(o.value) {
				r.Specs = append(r.Specs, l.anchorPython(spec))
			}
		case "--python":
			r.Python = o.value
		case "--with-requirements":
			r.Options = append(r.Options, "--requirements="+l.absolute(o.value))
		case "--find-links", "--constraints", "--overrides":
			r.Options = append(r.Options, o.name+"="+l.absolute(o.value))
		case "--index", "--default-index", "--index-url", "--extra-index-url", "--index-strategy", "--prerelease", "--resolution",
			"--exclude-newer", "--allow-insecure-host":
			r.Options = append(r.Options, o.name+"="+o.value)
		case "--offline", "--no-index", "--native-tls", "--system-certs", "--no-config":
			r.Options = append(r.Options, o.name)
		}
	}
	return line
}

// listedRequirement matches one of "a[x,y]>=1,<2,b": a comma parts two only where a name follows it.
var listedRequirement = regexp.MustCompile(`(?:\[[^\]]*\]|,\s*[<>=!~]|[^,])+`)

func splitRequirements(list string) []string { return listedRequirement.FindAllString(list, -1) }

// takeTool puts first among the specs the package that has the program: from, or else the one that it is named after.
func (l *Launch) takeTool(from string) {
	if from == "" {
		from = l.Program
		l.Program = pythonName(from)
	}
	l.Request.Specs = slices.Insert(l.Request.Specs, 0, l.anchorPython(from))
}

var atVersion = regexp.MustCompile(`^([\w.-]+(?:\[.*\])?)@(latest|\d[\w.!+*-]*)$`)

// anchorPython spells a requirement so that it means the same to any installer, in any folder.
func (l *Launch) anchorPython(spec string) string {
	switch match := atVersion.FindStringSubmatch(spec); {
	case match != nil && match[2] == "latest":
		return match[1]
	case match != nil:
		return match[1] + "==" + match[2]
	case strings.HasPrefix(spec, ".") || isArchive(spec):
		return l.absolute(spec)
	}
	return strings.TrimSpace(spec)
}

func (l *Launch) finishUvRun(line uvLine) error {
	var inline *scriptMetadata
	if line.module {
		l.Program, l.Args = "python", slices.Concat([]string{"-m", l.Program}, l.Args)
	} else if strings.HasSuffix(l.Program, ".py") {
		inline = readScriptMetadata(l.absolute(l.Program))
		l.Program, l.Args = "python", slices.Concat([]string{l.Program}, l.Args)
	}
	r := &l.Request
	r.environmentOnly = true
	if inline != nil {
		r.Specs = append(r.Specs, inline.Dependencies...)
		if r.Python == "" {
			r.Python = inline.Python
		}
		return nil
	}
	if line.project == "" {
		line.project = l.Dir
	}
	if project := nearest(line.project, "pyproject.toml", ".venv"); project != "" && !line.noProject {
		// With --with, the line brings its own environment, unless the project has one.
		if len(r.Specs) == 0 || exists(filepath.Join(project, ".venv")) {
			l.Kind, l.ProjectDir = Project, project
		}
	}
	return nil
}

// scriptMetadata is the block in which a lone script lists what it needs (PEP 723).
type scriptMetadata struct {
	Dependencies []string `toml:"dependencies"`
	Python       string   `toml:"requires-python"`
}

var (
	scriptBlock   = regexp.MustCompile(`(?ms)^# /// script\s*$(.*?)^# ///\s*$`)
	commentMarker = regexp.MustCompile(`(?m)^# ?`)
)

func readScriptMetadata(script string) *scriptMetadata {
	var metadata scriptMetadata
	block := scriptBlock.FindStringSubmatch(readText(script))
	if block == nil || toml.Unmarshal([]byte(commentMarker.ReplaceAllString(block[1], "")), &metadata) != nil {
		return nil
	}
	return &metadata
}

var pipxGrammar = grammar{flags: `--quiet|-q --verbose|-v --no-cache`, valued: `--spec --python --index-url|-i`}

func (l *Launch) parsePipx(args []string) error {
	options, args, err := pipxGrammar.read("pipx", args)
	if err != nil {
		return err
	}
	if len(args) == 0 {
		return errors.New("pipx is given nothing to run")
	}
	l.Kind, l.Request.Installer, l.Program, l.Args = Fetched, Pip, args[0], args[1:]
	from := ""
	for _, o := range options {
		switch o.name {
		case "--spec":
			from = o.value
		case "--python":
			l.Request.Python = o.value
		case "--index-url":
			l.Request.Options = append(l.Request.Options, o.name+"="+o.value)
		}
	}
	l.takeTool(from)
	return nil
}
