package model

import (
	"fmt"
	"strings"
	"testing"
)

func TestLoadRefusesARowThatCannotMeanWhatItSays(t *testing.T) {
	for want, row := range map[string]Model{
		"it says nothing":             {},
		"needs a result":              On(Recode),
		"needs a path":                {Builtin: GivesPath},
		"needs an input":              {Builtin: GivesInput},
		"no use for a pattern":        {Builtin: Identity, Pattern: "a"},
		"no use for anchors":          {Builtin: Check, Anchors: Whole},
		"missing closing )":           Tests("(a"),
		"missing closing ]":           Tests("a").Unless("loose", Encodes("[a")),
		"a sink needs a name":         Runs(Sink{}),
		"a handler needs a noun":      Registers(&Handler{ByName: true}),
		"missing argument to repetit": Registers(&Handler{Selector: "a", Else: &Handler{Selector: "*"}}),
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, "the row for kit.f") || !strings.Contains(got, want) {
					t.Errorf("got %s, want %s", got, want)
				}
			}()
			Load(Library{Rows: Rows{Functions: map[string]Model{"kit.f": row}}})
		}()
	}
}

func TestAReleaseCoversARequirementOnlyAsAWhole(t *testing.T) {
	release := Release{From: "1.10", Until: "2"}
	for want, requirements := range map[bool][]string{
		true: {
			"1.10.0", "==1.12.*", ">=1.10,<2", ">= 1.10.1, < 2.0.0, != 1.11", "(>=1.12,<2)", "~=1.10", "~=1.10.2", "^1.10.0", "~1.11",
			"1.12.x", "=v1.10.0", ">1.10 <=1.99", "^1.10 || 1.20.0", "==1.12.0 ",
		},
		false: {
			"", "*", "latest", "workspace:*", "github:acme/kit#1.12", ">=1.10", ">=1.9,<2", "<2", "1.x", "^1.2", "^2", "==1.1.0", "<=2,>=1.10",
			"^1.10 || ^0.9", "1.9 - 1.12", "!=1.12",
		},
	} {
		for _, requirement := range requirements {
			if release.Covers(requirement) != want {
				t.Errorf("%q: got %v", requirement, !want)
			}
		}
	}
}
