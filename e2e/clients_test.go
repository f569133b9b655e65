//go:build linux

package e2e

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	oldest = "2025-06-18"
	newest = "2026-07-28"
)

type object = map[string]any

// A client is an official one, connected to a server.
type client struct {
	t        *testing.T
	protocol string
	tools    []*mcp.Tool
	send     func(*mcp.CallToolParams) (*mcp.CallToolResult, error)
}

func command(dir string, argv ...string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	return cmd
}

func goClient(t *testing.T, protocol, dir string, argv ...string) *client {
	t.Helper()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "shellguard-e2e", Version: "1"}, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}}).
		Connect(t.Context(), &mcp.CommandTransport{Command: command(dir, argv...), TerminateDuration: patience}, &mcp.ClientSessionOptions{ProtocolVersion: protocol})
	must(t, err)
	t.Cleanup(func() { must(t, session.Close()) })
	listed, err := session.ListTools(t.Context(), nil)
	must(t, err)
	return &client{t, session.InitializeResult().ProtocolVersion, listed.Tools, func(params *mcp.CallToolParams) (*mcp.CallToolResult, error) {
		return session.CallTool(t.Context(), params)
	}}
}

// nodeClient uses @modelcontextprotocol/sdk or @modelcontextprotocol/client.
func nodeClient(t *testing.T, library, protocol, dir string, argv ...string) *client {
	t.Helper()
	nodeModule(t, "@modelcontextprotocol/"+library)
	p := start(t, dir, append([]string{"node", filepath.Join(here, "client.js"), library, protocol}, argv...)...)
	var hello struct {
		Protocol string
		Tools    []*mcp.Tool
	}
	must(t, json.Unmarshal(p.readLine(), &hello))
	return &client{t, hello.Protocol, hello.Tools, func(params *mcp.CallToolParams) (*mcp.CallToolResult, error) {
		p.write(params)
		var result mcp.CallToolResult
		return &result, json.Unmarshal(p.readLine(), &result)
	}}
}

func serve(t *testing.T, dir string, flags ...string) *client {
	t.Helper()
	needSandbox(t)
	return goClient(t, oldest, dir, append([]string{shellguard, "serve"}, flags...)...)
}

// text calls a tool of any server.
func (c *client) text(tool string, arguments object) (string, *mcp.CallToolResult) {
	c.t.Helper()
	result, err := c.send(&mcp.CallToolParams{Name: tool, Arguments: arguments})
	must(c.t, err)
	return result.Content[0].(*mcp.TextContent).Text, result
}

// call wants a result, and that its two copies agree.
func (c *client) call(tool string, arguments object) object {
	c.t.Helper()
	text, result := c.text(tool, arguments)
	var parsed object
	must(c.t, json.Unmarshal([]byte(text), &parsed))
	var structured object
	encoded, err := json.Marshal(result.StructuredContent) // the SDK keeps numbers as text
	must(c.t, errors.Join(err, json.Unmarshal(encoded, &structured)))
	if result.IsError || !cmp.Equal(parsed, structured) {
		c.t.Fatalf("%s: isError is %v, or the text differs from structuredContent: %.2000s", tool, result.IsError, text)
	}
	return parsed
}

// fails wants an error with the code, whose message holds the reason.
func (c *client) fails(tool string, arguments object, code, reason string) object {
	c.t.Helper()
	text, result := c.text(tool, arguments)
	var parsed object
	must(c.t, json.Unmarshal([]byte(text), &parsed))
	if !result.IsError || parsed["code"] != "SHELLGUARD_"+code || parsed["meta"] == nil {
		c.t.Fatalf("%s: want the error %s, got %.2000s", tool, code, text)
	}
	wantText(c.t, parsed["error"].(string), reason)
	return parsed
}

func entry(executable string, patterns ...string) object {
	return object{"toolName": filepath.Base(executable), "executable": executable, "argsPatterns": append([]string{}, patterns...)}
}

func run(executable string, args ...string) object {
	return object{"toolName": filepath.Base(executable), "command": executable, "args": append([]string{}, args...)}
}

func with(arguments object, name string, value any) object {
	arguments[name] = value
	return arguments
}

// at follows a path such as "findings.0.id".
func at(value any, path string) any {
	for step := range strings.SplitSeq(path, ".") {
		list, _ := value.([]any)
		fields, _ := value.(object)
		value = fields[step]
		if i, err := strconv.Atoi(step); err == nil && i < len(list) {
			value = list[i]
		}
	}
	return value
}

func want(t *testing.T, got any, fields object) {
	t.Helper()
	for path, value := range fields {
		if fmt.Sprint(at(got, path)) != fmt.Sprint(value) {
			t.Errorf("%s = %.500s, want %v", path, fmt.Sprint(at(got, path)), value)
		}
	}
}

// A process is spoken to line by line.
type process struct {
	t      *testing.T
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	pipe   *os.File
	stdout *bufio.Reader
}

func start(t *testing.T, dir string, argv ...string) *process {
	t.Helper()
	cmd := command(dir, argv...)
	stdin, err := cmd.StdinPipe()
	must(t, err)
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	p := &process{t, cmd, stdin, stdout.(*os.File), bufio.NewReader(stdout)}
	t.Cleanup(func() {
		_ = stdin.Close()
		_ = p.wait()
	})
	return p
}

func (p *process) wait() error {
	defer time.AfterFunc(patience, func() { _ = p.cmd.Process.Kill() }).Stop()
	return p.cmd.Wait()
}

// write sends a string as it is, and anything else as JSON.
func (p *process) write(message any) {
	p.t.Helper()
	if line, ok := message.(string); ok {
		_, err := io.WriteString(p.stdin, line+"\n")
		must(p.t, err)
		return
	}
	must(p.t, json.NewEncoder(p.stdin).Encode(message))
}

func (p *process) readLine() []byte {
	p.t.Helper()
	must(p.t, p.pipe.SetReadDeadline(time.Now().Add(patience)))
	line, err := p.stdout.ReadBytes('\n')
	must(p.t, err)
	return line
}

func (p *process) read() object {
	p.t.Helper()
	var message object
	must(p.t, json.Unmarshal(p.readLine(), &message))
	return message
}

// rawServer is for what no SDK would send, and for seeing every line of stdout.
func rawServer(t *testing.T, dir string, flags ...string) *process {
	t.Helper()
	needSandbox(t)
	p := start(t, dir, append([]string{shellguard, "serve"}, flags...)...)
	p.write(request(0, "initialize", object{"protocolVersion": oldest, "capabilities": object{}, "clientInfo": object{"name": "raw", "version": "1"}}))
	want(t, p.read(), object{"result.protocolVersion": oldest})
	p.write(object{"jsonrpc": "2.0", "method": "notifications/initialized"})
	return p
}

func request(id any, method string, params object) object {
	return object{"jsonrpc": "2.0", "id": id, "method": method, "params": params}
}

func toolCall(id any, tool string, arguments any) object {
	return request(id, "tools/call", object{"name": tool, "arguments": arguments})
}

func cancellation(id any) object {
	return object{"jsonrpc": "2.0", "method": "notifications/cancelled", "params": object{"requestId": id}}
}

// stillServes also shows that no other reply was waiting.
func (p *process) stillServes() {
	p.t.Helper()
	p.write(toolCall("alive", "trust_tier", object{"toolName": "none"}))
	want(p.t, p.read(), object{"id": "alive", "result.structuredContent.tier": "LOW"})
}
