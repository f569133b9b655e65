package model

import (
	"errors"
	"os"
	"reflect"
	"strings"
	"testing"
)

var testChecks = Checks{
	RuleID: func(id string) error {
		if !strings.Contains(id, "_") {
			return errors.New("no such rule")
		}
		return nil
	},
	Glob: func(glob string) error {
		if strings.Contains(glob, "[") {
			return errors.New("bad glob")
		}
		return nil
	},
}

func TestVersion1Opens(t *testing.T) {
	text, err := os.ReadFile("testdata/version1.toml")
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{string(text), strings.ReplaceAll(string(text), "\n", "\r\n")} {
		p, err := ParseProject(text, testChecks)
		if err != nil {
			t.Fatal(err)
		}
		rules := map[string]Rule{"missing_timeout": {Off: true}, "unbounded_buffer": {Globs: []string{"tools/**"}}}
		if !reflect.DeepEqual(p.Rules, rules) || !reflect.DeepEqual(p.Ignore, []string{"scripts/**"}) {
			t.Errorf("got %+v", p)
		}
		if sink := p.Rows["@acme/kit.Host().run"].Sink; sink == nil || !sink.Remote || !sink.Shell || sink.First != 1 || sink.Name != "run" {
			t.Errorf("got the sink %+v", sink)
		}
		if p.Rows["@acme/kit.defineAction"].Handler == nil || p.Rows["@acme/kit.assertRef"].Builtin != Parse || len(p.Rows) != 4 {
			t.Errorf("got the rows %+v", p.Rows)
		}
	}
}

func TestEachMistakeNamesItsLine(t *testing.T) {
	const v = "version = 1\n"
	const sink = "[[sink]]\ncall = 'a.b'\nkind = 'shell'\n"
	for text, want := range map[string]string{
		"":                                             "line 1: this release reads",
		"\n\nversion = 2":                              "line 3: this release reads",
		v + "ignore = [":                               "line 2: ",
		v + "\nversion = 1":                            "line 3: ",
		v + "ignores = []":                             `line 2: unknown key "ignores"`,
		v + "ignore = 'a'":                             "line 2: ignore must be a list",
		v + "ignore = [\n'a',\n'[',\n]":                "line 4: bad glob",
		v + "ignore = [\n'a',\n3,\n]":                  "line 4: each item of ignore must be a string",
		v + "rules = 3":                                "line 2: rules must be a table",
		v + "[rules]\na_b = 'off'\nc = 'off'":          "line 4: no such rule",
		v + "[rules]\n\na_b = false":                   `line 4: "a_b" must be "off"`,
		v + "[rules]\n\na_b = {c = 1}":                 `line 4: "a_b" must be "off"`,
		v + "[sink]\ncall = 'a.b'":                     "line 2: sink must be written [[sink]]",
		v + sink + "[[sink]]\nkind = 'code'":           "line 5: call is missing",
		v + sink + "[[sink]]\ncall = 'a.c'":            "line 5: kind is missing",
		v + sink + sink:                                `line 6: "a.b" has an entry already`,
		v + sink + "argument = -1":                     "line 5: argument must be a position",
		v + sink + "argument = '0'":                    "line 5: argument must be a position",
		v + sink + "ignore = []":                       `line 5: unknown key "ignore"`,
		v + "[[sink]]\ncall='a'\nkind='sh'":            "line 4: kind must be one of",
		v + "[[handler]]\ncall = './kit.f'":            "line 3: call must be a package",
		v + "[[handler]]\ncall = 'kit.f()'":            "line 3: call must be a package",
		v + "handler = [\n{call='a'},\n{c=1}]":         `line 4: unknown key "c"`,
		v + "handler = ['a']":                          "line 2: each item of handler must be a table",
		v + "[[validator]]\ncall='a'":                  "line 2: pattern is missing",
		v + "[[validator]]\ncall='a'\npattern='a)|(b'": "line 4: pattern isn't in RE2's syntax",
		v + "[[validator]]\npattern = \"\\w+\"":        "single quotes",
	} {
		if _, err := ParseProject(text, testChecks); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}
