package clients

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcp-shellguard/shellguard/internal/clients/document"
	"github.com/mcp-shellguard/shellguard/internal/packages"
)

func TestAStoredPolicyOpensWhole(t *testing.T) {
	profiles, err := Policy("testdata/policy-v1.toml").Profiles()
	must(t, err)
	notes := profiles["notes"]
	if got := fmt.Sprint(notes.Grants, notes.Configs); got != "[{no-root } {read /home/me/notes} {write ~/notes/drafts} {exec git} {env TOKEN} {drop-env DEBUG} "+
		"{host api.example.com} {socket /run/notes.sock} {deny-read *.pem} {deny-write *.md} {network }] [/home/me/.cursor/mcp.json]" {
		t.Error(got)
	}
	// Were the same line to get another ID, every stored pin would be lost.
	launch, err := packages.Parse([]string{"npx", "-y", "@example/notes@latest", "/home/me/notes"}, "/")
	must(t, err)
	if _, request := notes.Kept(launch, packages.Cache(t.TempDir())); request.Specs[0] != "@example/notes@1.2.3" {
		t.Errorf("the pin doesn't hold for %s", launch.Request.ID())
	}
	launch.Request.Specs[0] = "@example/notes@2"
	if _, request := notes.Kept(launch, packages.Cache(t.TempDir())); request.Specs[0] != "@example/notes@2" {
		t.Error("the pin overrides a changed entry")
	}
}

func TestEditingAPolicyKeepsTheRest(t *testing.T) {
	const before = "version = 1 # mine\n\n[servers.a] # first\nread = [\n  '/x', # why\n]\n\n[servers]\nb = { env = ['A'] }\n"
	policy := Policy(machineWith(t, "linux", map[string]string{"policy.toml": before}).Root + "/policy.toml")
	wantText := func(want string) {
		t.Helper()
		if got, _ := document.ReadText(string(policy)); got != want {
			t.Errorf("got:\n%s\nwant:\n%s", got, want)
		}
	}
	for _, config := range []string{"/1", "/2"} {
		must(t, policy.Add("c.d", Profile{Grants: []Grant{{"host", "h"}}, Configs: []string{config}}))
	}
	wantText(before + "\n[servers.\"c.d\"]\nhosts = [\"h\"]\nconfigs = [\"/1\", \"/2\"]\n")
	must(t, policy.Release("c.d", "/1"))
	must(t, policy.Release("c.d", "/2"))
	wantText(before)

	more := Profile{Grants: []Grant{{"read", "/x"}, {"read", "/y"}, {Flag: "network"}}}
	must(t, policy.Add("a", more))
	must(t, policy.Add("b", more))
	wantText("version = 1 # mine\n\n[servers.a] # first\nread = [\n  '/x',\n  \"/y\", # why\n]\nnetwork = true\n\n" +
		"[servers]\nb = { env = ['A'], read = [\"/x\", \"/y\"], network = true }\n")
}

func TestAPolicysMistakeHasItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"version = 1\n[servers.a]\nhost = ['h']":     `line 3: server "a": unknown key "host"`,
		"version = 1\n[servers.a]\nread = '/x'":      "line 3: server \"a\": read must be a list",
		"version = 1\n[servers.a]\nnetwork = 'true'": "line 3",
		"version = 2": "line 1: this release",
	} {
		policy := Policy(machineWith(t, "linux", map[string]string{"policy.toml": text}).Root + "/policy.toml")
		_, err := policy.Profiles()
		if err == nil || !strings.Contains(err.Error(), want) || policy.Add("b", Profile{}) == nil {
			t.Errorf("%q: %v", text, err)
		}
	}
}
