package bridge

import (
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mcp-shellguard/shellguard/audit"
	"github.com/mcp-shellguard/shellguard/guard"
)

func TestNodeTypesHaveTheFieldsOfTheGoTypes(t *testing.T) {
	declared := nodeInterfaces(t)
	for _, pair := range []struct {
		// node names the interfaces that together are the type.
		node   string
		inGo   any
		goOnly []string
	}{
		{node: "AuditScanResult", inGo: audit.Report{}},
		{node: "AuditFinding", inGo: audit.Finding{}},
		{node: "AuditFlow", inGo: audit.Flow{}},
		{node: "AuditEdit", inGo: audit.Edit{}},
		{node: "AuditStep", inGo: audit.Step{}},
		{node: "AuditSummary", inGo: audit.Summary{}},
		{node: "AuditProblem", inGo: audit.Error{}},
		{node: "EntryBase AllowlistEntry TemplateEntry", inGo: guard.Entry{}, goOnly: []string{"stdinFrom"}},
		{node: "Param", inGo: guard.Param{}},
		{node: "Outcome SpawnResult", inGo: guard.SpawnResult{}},
		{node: "SandboxStatus", inGo: guard.Status{}},
		{node: "CgroupLimits", inGo: guard.CgroupLimits{}},
		{node: "Trust", inGo: guard.Trust{}},
	} {
		inNode := pair.goOnly
		for name := range strings.FieldsSeq(pair.node) {
			inNode = append(inNode, declared[name]...)
		}
		slices.Sort(inNode)
		if inGo := jsonNames(reflect.TypeOf(pair.inGo)); !slices.Equal(inNode, inGo) {
			t.Errorf("%s, in npm/src, has the fields\n%v\nbut %T has\n%v", pair.node, inNode, pair.inGo, inGo)
		}
	}
}

func jsonNames(of reflect.Type) []string {
	names := map[string]bool{}
	for _, field := range reflect.VisibleFields(of) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			names[name] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// nodeInterfaces gives the own fields of each interface that the npm package exports.
func nodeInterfaces(t *testing.T) map[string][]string {
	declaration := regexp.MustCompile(`(?s)export interface (\w+)[^\n]*\{(.*?)\n\}`)
	field := regexp.MustCompile(`(?m)^  (\w+)\??:`)
	files, _ := filepath.Glob("../../npm/src/*.ts")
	declared := map[string][]string{}
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range declaration.FindAllStringSubmatch(string(source), -1) {
			for _, name := range field.FindAllStringSubmatch(match[2], -1) {
				declared[match[1]] = append(declared[match[1]], name[1])
			}
		}
	}
	return declared
}
