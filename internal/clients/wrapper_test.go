package clients

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mcp-shellguard/shellguard/internal/clients/document"
)

var testWrapper = Wrapper{Program: "/opt/a \"b\"/shellguard", Name: "n"}

// roundTrip wraps every server of a config, checks what a reader then sees, and gives the text after unwrapping them.
func roundTrip(t rapid.TB, m Machine, path string) string {
	bare, failures := m.Servers(path)
	if len(bare) == 0 || len(failures) > 0 {
		t.Fatal("no servers: ", failures)
	}
	for _, s := range bare {
		must(t, document.Update(path, func(d *document.Document) (*document.Document, error) { return s.Wrap(d, testWrapper) }))
	}
	wrapped, failures := m.Servers(path)
	if len(wrapped) != len(bare) {
		t.Fatal("servers were lost: ", failures)
	}
	for i, s := range wrapped {
		if s.Wrapper == nil || !s.Wrapper.Ours || !s.SameAs(bare[i]) {
			t.Fatalf("%+v became %+v", bare[i], s)
		}
		must(t, document.Update(path, s.Unwrap))
	}
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

// A writer draws a config in any of the ways that its format allows.
type writer struct {
	*rapid.T
	toml bool
}

func (w writer) oneOf(choices ...string) string {
	return rapid.SampledFrom(choices).Draw(w.T, "choice")
}

// space may stand inside a list, and in JSON anywhere.
func (w writer) space() string {
	if w.toml {
		return w.oneOf("", " ", "\n  ", "\n\t", " # a, \"b\" ]\n")
	}
	return w.oneOf("", " ", "\n  ", "\n\t", " // a, \"b\" ]\n", "/* , */")
}

func (w writer) text() string {
	if w.toml {
		return w.oneOf(`"npx"`, `'C:\x'`, `"--"`, `"""a"""`, `"\u00e9#"`, `"npx -y a"`, `"${A}"`)
	}
	return w.oneOf(`"npx"`, `"C:\\x"`, `"--"`, `"a\/b"`, `"\u00e9//"`, `"npx -y a"`, `"${A}"`)
}

func (w writer) list(open string, items []string, end string) string {
	for i := range items {
		items[i] = w.space() + items[i] + w.space()
	}
	text := strings.Join(items, ",")
	if len(items) > 0 {
		text += w.oneOf("", ",")
	}
	return open + text + w.space() + end
}

func (w writer) members(prefix string) []string {
	pair := func(key, value string) string {
		if w.toml {
			return prefix + w.oneOf(key, `"`+key+`"`) + w.oneOf("=", " = ") + value
		}
		return `"` + key + `"` + w.space() + ":" + w.space() + value
	}
	members := []string{pair("command", w.text()), pair("timeout", "5"), pair("trust", "true")}[:rapid.IntRange(1, 3).Draw(w.T, "members")]
	switch count := rapid.IntRange(-2, 3).Draw(w.T, "args"); {
	case count >= 0:
		args := make([]string, count)
		for i := range args {
			args[i] = w.text()
		}
		members = append(members, pair("args", w.list("[", args, "]")))
	case count == -1 && !w.toml:
		members = append(members, pair("args", "null"))
	}
	return rapid.Permutation(members).Draw(w.T, "order")
}

func (w writer) config() string {
	var entries, tables []string
	for i := range rapid.IntRange(1, 3).Draw(w.T, "servers") {
		name, lineEnd := fmt.Sprint("s", i), w.oneOf("\n", " # note\n", "\n\n  ")
		switch style := w.oneOf("table", "inline", "dotted"); {
		case !w.toml:
			entries = append(entries, `"`+name+`":`+w.list("{", w.members(""), "}"))
		case style == "table":
			tables = append(tables, "[mcp_servers."+name+"]"+lineEnd+strings.Join(w.members(""), lineEnd))
		case style == "inline":
			entries = append(entries, name+" = {"+strings.Join(w.members(""), ", ")+"}")
		default:
			entries = append(entries, strings.Join(w.members(name+"."), lineEnd))
		}
	}
	text := `{"mcpServers":` + w.list("{", entries, "}") + "}"
	if w.toml {
		text = strings.Join(slices.Concat([]string{"[mcp_servers]"}, entries, tables), "\n")
	}
	return w.oneOf("", "\ufeff") + strings.ReplaceAll(text+w.oneOf("", "\n"), "\n", w.oneOf("\n", "\r\n"))
}

func TestProtectingAndUndoingIsTheIdentity(t *testing.T) {
	m := machineWith(t, "linux", nil)
	for _, name := range []string{"mcp.json", "config.toml"} {
		path := filepath.Join(m.Root, name)
		rapid.Check(t, func(t *rapid.T) {
			text := writer{t, name == "config.toml"}.config()
			must(t, os.WriteFile(path, []byte(text), 0o644))
			if got := roundTrip(t, m, path); got != text {
				t.Fatalf("%q\nbecame\n%q", text, got)
			}
		})
	}
}

func TestWrappingFollowsTheFilesLayout(t *testing.T) {
	m := machineWith(t, "linux", map[string]string{"mcp.json": `{"mcpServers": {
  "a": {
    "command": "npx",
    "args": [
      "a"
    ]
  },
  "b": {
    "command": "b"
  }
}}`})
	path := m.Root + "/mcp.json"
	servers, _ := m.Servers(path)
	d, err := document.Read(path)
	for _, s := range servers {
		must(t, err)
		d, err = s.Wrap(d, Wrapper{Program: "shellguard", Name: s.Name})
	}
	if want := `{"mcpServers": {
  "a": {
    "command": "shellguard",
    "args": [
      "wrap",
      "--server",
      "a",
      "--",
      "npx",
      "a"
    ]
  },
  "b": {
    "command": "shellguard",
    "args": ["wrap", "--server", "b", "--", "b"]
  }
}}`; err != nil || d.Text != want {
		t.Errorf("%v: %s", err, d.Text)
	}
	if _, err := servers[0].Wrap(d, testWrapper); !errors.Is(err, errEntryChanged) {
		t.Errorf("wrapping an entry that has changed: %v", err)
	}
}

func TestUndoKeepsLaterEdits(t *testing.T) {
	for wrapped, want := range map[string]string{
		"[\n\"wrap\", // why\n\"--server\", \"n\", \"--\", \"x\", \"added\"]": "[\n// why\n\"added\"]",
		"[\n  \"wrap\",\n  \"--server\",\n  \"n\",\n  \"--\",\n  \"x\"\n]":    "[\n  ]",
	} {
		m := machineWith(t, "linux", map[string]string{"mcp.json": `{"mcpServers": {"s": {"command": "shellguard", "args": ` + wrapped + `}}}`})
		servers, _ := m.Servers(m.Root + "/mcp.json")
		must(t, document.Update(m.Root+"/mcp.json", servers[0].Unwrap))
		if got, _ := document.ReadText(m.Root + "/mcp.json"); got != `{"mcpServers": {"s": {"command": "x", "args": `+want+`}}}` {
			t.Errorf("%q became %q", wrapped, got)
		}
	}
}

func TestWhatCountsAsWrapped(t *testing.T) {
	for entry, want := range map[string]string{
		`"shellguard", "args": ["wrap", "--exec", "git", "--network", "node", "s.js"]`: "false [node s.js]",
		`"npx", "args": ["-y", "mcp-shellguard", "wrap", "--", "node", "s.js"]`:        "false [node s.js]",
		`"shellguard wrap -- node s.js"`:                                               "false [node s.js]",
		`"/usr/bin/shellguard", "args": ["wrap", "--server", "n", "--", "x"]`:          "true [x]",
		`"./shellguard", "args": ["wrap", "--server", "n", "--", "x"]`:                 "bare",
		`"node", "args": ["wrap", "x"]`:                                                "bare",
	} {
		m := machineWith(t, "linux", map[string]string{"home/project/.mcp.json": `{"mcpServers": {"s": {"command": ` + entry + `}}}`, "home/project/shellguard": ""})
		servers, _ := m.Servers()
		got := "bare"
		if s := servers[0]; s.Wrapper != nil {
			got = fmt.Sprint(s.Wrapper.Ours, s.Argv)
		}
		if got != want {
			t.Errorf("%s: %s", entry, got)
		}
	}
}
