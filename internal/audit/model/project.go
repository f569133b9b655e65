package model

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Project is a loaded .shellguard.toml.
type Project struct {
	// Ignore holds globs of the paths that aren't scanned.
	Ignore []string
	// Rules says, by id, where a rule is off.
	Rules map[string]Rule
	// Rows models the project's own calls, by path. They are the same for every language.
	Rows map[string]Model
}

// Rule says where a rule is off: everywhere, or in the paths that a glob matches.
type Rule struct {
	Off   bool
	Globs []string
}

// Checks are the caller's tests of the words that this package doesn't know. Either may be nil.
type Checks struct{ RuleID, Glob func(string) error }

const projectVersion = 1

// ParseProject loads a project file. An error begins with "line N: ".
func ParseProject(text string, checks Checks) (*Project, error) {
	top, err := parseDocument(text)
	if err != nil {
		return nil, err
	}
	if version := top.get("version"); version.value != int64(projectVersion) {
		version.fail("this release reads project files that say `version = %d`", projectVersion)
	}
	top.allow("version", "ignore", "rules", "handler", "sink", "validator")
	p := &Project{Ignore: globsOf(top.get("ignore"), checks), Rules: map[string]Rule{}, Rows: map[string]Model{}}
	for _, rule := range top.get("rules").entries() {
		p.addRule(rule, checks)
	}
	for _, entry := range top.get("handler").tables() {
		entry.allow("call")
		p.addRow(entry, Registers(&Handler{
			Noun: "tool", EachParameter: true, Decorator: true,
			NameKeys: []string{"name", "Name", "id"}, FunctionKeys: []string{"*"},
		}))
	}
	for _, entry := range top.get("sink").tables() {
		entry.allow("call", "kind", "argument")
		p.addRow(entry, sinkRow(entry))
	}
	for _, entry := range top.get("validator").tables() {
		entry.allow("call", "pattern", "argument")
		p.addRow(entry, validatorRow(entry))
	}
	if top.document.fault != nil {
		return nil, top.document.fault
	}
	return p, nil
}

func globsOf(list node, checks Checks) (globs []string) {
	for _, item := range list.items("a list of globs") {
		glob := item.text()
		if checks.Glob != nil {
			item.failOn(checks.Glob(glob))
		}
		globs = append(globs, glob)
	}
	return globs
}

func (p *Project) addRule(rule node, checks Checks) {
	if checks.RuleID != nil {
		rule.failOn(checks.RuleID(rule.name))
	}
	if _, isList := rule.value.([]any); isList {
		p.Rules[rule.name] = Rule{Globs: globsOf(rule, checks)}
	} else if p.Rules[rule.name] = (Rule{Off: true}); rule.value != "off" {
		rule.fail(`%s must be "off", or a list of globs where it is off`, strconv.Quote(rule.name))
	}
}

// callPath matches a package, then any properties and calls.
var callPath = regexp.MustCompile(`^[\w@$][\w@$/:~-]*(\.[\w$][\w@$/~-]*|\(\))*$`)

func (p *Project) addRow(entry node, row Model) {
	call := entry.get("call")
	path := call.text()
	if _, taken := p.Rows[path]; taken {
		call.fail("%s has an entry already", strconv.Quote(path))
	} else if !callPath.MatchString(path) || strings.HasSuffix(path, "()") {
		call.fail(`call must be a package as it is imported, then a name in it, such as "@acme/kit.sh" or "acme.Kit().sh"; %s isn't`, strconv.Quote(path))
	}
	if row.Sink != nil {
		row.Sink.Name = path[strings.LastIndexAny(path, "./")+1:]
	}
	entry.get("pattern").failOn(row.check())
	p.Rows[path] = row
}

// maxArgument is more than a function takes.
const maxArgument = 31

func argumentOf(entry node) int {
	argument := entry.get("argument")
	position, isNumber := argument.value.(int64)
	if argument.value != nil && (!isNumber || position < 0 || position > maxArgument) {
		argument.fail("argument must be a position from 0 to %d", maxArgument)
		return 0
	}
	return int(position)
}

var sinkKinds = []string{"shell", "code", "program", "remote"}

func sinkRow(entry node) Model {
	kind := entry.get("kind")
	if !slices.Contains(sinkKinds, kind.text()) {
		kind.fail("kind must be one of %s", strings.Join(sinkKinds, ", "))
	}
	sink := Sink{First: argumentOf(entry), Shell: kind.value == "shell" || kind.value == "remote", Remote: kind.value == "remote"}
	switch kind.value {
	case "code":
		sink.Form = Source
	case "program":
		sink.Form = Variadic
	}
	return Runs(sink)
}

func validatorRow(entry node) Model {
	pattern := entry.get("pattern").text()
	return Model{Builtin: Parse, Subject: argumentOf(entry) + 1, Pattern: pattern}
}
