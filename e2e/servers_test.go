//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// An operator wraps a published server with no flag, and adds what wrap's stderr advises until the server does its work.
type operator struct {
	home, dir string
	env       []string
	server    []string
	// accepts are the flags that this server should need. Any other advice is passed over.
	accepts *regexp.Regexp
}

var advice = regexp.MustCompile(`(?m)(?:; allow with|^ ) (--[a-z]+) '?([^ '\n]+)`)

// follow requires that the work fails without any flag, and succeeds in the end.
func (o operator) follow(t *testing.T, work func(call func(string, object) string, tools int) bool) {
	t.Helper()
	needSandbox(t)
	var flags []string
	for attempt := 1; ; attempt++ {
		done, stderr := o.try(t, flags, work)
		if done && attempt > 1 {
			t.Logf("attempt %d: %s", attempt, strings.Join(flags, " "))
			return
		}
		before := len(flags)
		for _, match := range advice.FindAllStringSubmatch(stderr, -1) {
			if o.accepts.MatchString(match[1]+" "+match[2]) && !slices.Contains(flags, match[2]) {
				flags = append(flags, match[1], match[2])
			}
		}
		if len(flags) == before {
			t.Fatalf("with %q, done: %v, and no advice is left:\n%s", flags, done, stderr)
		}
	}
}

func (o operator) try(t *testing.T, flags []string, work func(func(string, object) string, int) bool) (done bool, stderr string) {
	log := filepath.Join(t.TempDir(), "stderr")
	file, err := os.Create(log)
	must(t, err)
	defer file.Close()
	cmd := exec.Command(shellguard, slices.Concat([]string{"wrap"}, flags, []string{"--"}, o.server)...)
	cmd.Dir, cmd.Stderr, cmd.Env = o.dir, file, append([]string{"HOME=" + o.home, "PATH=" + os.Getenv("PATH")}, o.env...)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "shellguard-e2e", Version: "1"}, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}}).
		Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, &mcp.ClientSessionOptions{ProtocolVersion: oldest})
	if err != nil {
		return false, readFile(t, log)
	}
	listed, err := session.ListTools(t.Context(), nil)
	must(t, err)
	done = work(func(tool string, arguments object) string {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
		if err != nil {
			fmt.Fprintln(file, err)
			return ""
		}
		text := "no text"
		if content, ok := result.Content[0].(*mcp.TextContent); ok {
			text = content.Text
		}
		if result.IsError {
			fmt.Fprintln(file, text)
			return ""
		}
		return text
	}, len(listed.Tools))
	_ = session.Close()
	return done, readFile(t, log)
}

func needProgram(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		skipOutsideCI(t, err.Error())
	}
	return path
}

func mock(t *testing.T, handler http.HandlerFunc) (url, port string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL, server.URL[strings.LastIndex(server.URL, ":")+1:]
}

func TestAdviceForFilesystemServer(t *testing.T) {
	home := folder(t, map[string]string{"notes/a": "hello", "notes/.env": secret, "notes/drafts/old": ""})
	notes := home + "/notes"
	o := operator{home, home, nil, []string{nodeModule(t, ".bin/mcp-server-filesystem"), notes}, regexp.MustCompile(`^--(read|write) ~/notes(/drafts)?$`)}
	o.follow(t, func(call func(string, object) string, _ int) bool {
		if strings.Contains(call("read_text_file", object{"path": notes + "/.env"}), secret) {
			t.Error("the .env was read")
		}
		listed := call("list_directory", object{"path": notes})
		written := call("write_file", object{"path": notes + "/drafts/new", "content": "x"})
		return strings.Contains(listed, "drafts") && written != "" && call("read_text_file", object{"path": notes + "/a"}) == "hello"
	})
}

func TestAdviceForMemoryServer(t *testing.T) {
	home := folder(t, map[string]string{"memory/readme": ""})
	store := home + "/memory/graph.jsonl"
	o := operator{
		home, home, []string{"MEMORY_FILE_PATH=" + store}, []string{nodeModule(t, ".bin/mcp-server-memory")},
		regexp.MustCompile(`^--env MEMORY_FILE_PATH$|^--write ~/memory$`),
	}
	o.follow(t, func(call func(string, object) string, _ int) bool {
		return call("create_entities", object{"entities": []object{{"name": "Ada", "entityType": "person", "observations": []string{}}}}) != ""
	})
	wantText(t, readFile(t, store), "Ada")
}

func TestAdviceForGitServer(t *testing.T) {
	home := folder(t, map[string]string{
		".gitconfig": "[user]\nname = Ada\nemail = ada@example.com\n", ".config/git/ignore": ".env\n", "app/code": "", "app/.env": secret,
	})
	app := home + "/app"
	must(t, command(app, needProgram(t, "git"), "init", "-q").Run())
	o := operator{home, app, nil, []string{nodeModule(t, ".bin/git-mcp-server")}, regexp.MustCompile(`^--exec .*/git$|^--write ~/app/\.git$`)}
	o.follow(t, func(call func(string, object) string, _ int) bool {
		return call("git_add", object{"path": app, "paths": []string{"."}}) != "" && call("git_commit", object{"path": app, "message": "First"}) != ""
	})
	log, err := command(app, "git", "log", "--format=%an", "--name-only").Output()
	if err != nil || string(log) != "Ada\n\ncode\n" {
		t.Errorf("the log is %q (%v)", log, err)
	}
}

func TestAdviceForKubernetesServer(t *testing.T) {
	needProgram(t, "kubectl")
	url, port := mock(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, map[string]string{
			"/api":                            `{"kind":"APIVersions","versions":["v1"]}`,
			"/apis":                           `{"kind":"APIGroupList","groups":[]}`,
			"/api/v1":                         `{"kind":"APIResourceList","groupVersion":"v1","resources":[{"name":"pods","kind":"Pod","namespaced":true,"verbs":["list"]}]}`,
			"/api/v1/namespaces/default/pods": `{"kind":"PodList","apiVersion":"v1","items":[{"metadata":{"name":"mock-pod"}}]}`,
		}[r.URL.Path])
	})
	home := folder(t, map[string]string{".kube/config": `{"apiVersion":"v1","kind":"Config","current-context":"c",` +
		`"clusters":[{"name":"c","cluster":{"server":"` + url + `","insecure-skip-tls-verify":true}}],"users":[{"name":"u","user":{}}],` +
		`"contexts":[{"name":"c","context":{"cluster":"c","user":"u"}}]}`})
	o := operator{
		home, home, []string{"ALLOW_ONLY_READONLY_TOOLS=true"}, []string{nodeModule(t, ".bin/mcp-server-kubernetes")},
		regexp.MustCompile(`^--env ALLOW_ONLY_READONLY_TOOLS$|^--read ~/\.kube/config$|^--exec .*/kubectl$|^--host localhost:` + port + `$`),
	}
	o.follow(t, func(call func(string, object) string, tools int) bool {
		if tools > 10 {
			t.Errorf("the server has lost its read-only setting, and offers %d tools", tools)
		}
		return strings.Contains(call("kubectl_get", object{"resourceType": "pods"}), "mock-pod")
	})
}

// The reference server's gzip tool fetches any URL that it is given.
func TestAdviceForServerLimitedToOneHost(t *testing.T) {
	api, port := mock(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "data") })
	other, _ := mock(t, func(http.ResponseWriter, *http.Request) { t.Error("the other host was reached") })
	home := folder(t, nil)
	o := operator{home, home, nil, []string{nodeModule(t, ".bin/mcp-server-everything"), "stdio"}, regexp.MustCompile(`^--host localhost:` + port + `$`)}
	o.follow(t, func(call func(string, object) string, _ int) bool {
		fetch := func(url string) bool {
			return call("gzip-file-as-resource", object{"data": url, "outputType": "resourceLink"}) != ""
		}
		return !fetch(other) && fetch(api)
	})
}

func TestAdviceForPlaywrightServer(t *testing.T) {
	chromium := needProgram(t, "chromium")
	url, port := mock(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html><h1>Mock page</h1>") })
	home := folder(t, map[string]string{"app/readme": ""})
	// Debian's chromium is a script, which reads its settings and starts a few tools before the browser.
	o := operator{
		home, home + "/app", nil,
		[]string{nodeModule(t, ".bin/playwright-mcp"), "--headless", "--no-sandbox", "--isolated", "--executable-path", chromium},
		regexp.MustCompile(`^--exec /usr/|^--read /etc/chromium|^--write ~/app$|^--host localhost:` + port + `$`),
	}
	o.follow(t, func(call func(string, object) string, _ int) bool {
		return call("browser_navigate", object{"url": url}) != "" && strings.Contains(call("browser_snapshot", object{}), "Mock page")
	})
}
