package protect

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcp-shellguard/shellguard/internal/packages"
	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

const (
	startTimeout = time.Minute
	// exitGrace is how long a server has to end by itself once its input is closed.
	exitGrace       = time.Second
	maxMessageBytes = 16 << 20
	maxStderrBytes  = 8 << 10
	// initializeVersion is the last protocol that opens with `initialize`. Asked anything else first, some servers hang.
	initializeVersion = "2025-11-25"
)

// tools maps each tool's name to its definition.
type tools map[string]string

type process struct {
	argv []string
	dir  string
	env  map[string]string
	// secrets are the variables whose values must not be repeated from its output.
	secrets map[string]string
}

// listTools starts a server, asks for its tools, and ends it with all that it started.
func listTools(ctx context.Context, p process) (tools, error) {
	listed, err := p.list(ctx, initializeVersion)
	if errors.Is(err, errRefused) {
		return p.list(ctx, "")
	}
	return listed, err
}

var (
	errRefused  = errors.New("it refused the client")
	errNoAnswer = errors.New("it gave no list of tools within a minute")
)

func (p process) list(ctx context.Context, protocol string) (tools, error) {
	path := packages.LookPath(p.argv[0], p.dir, p.env)
	if path == "" {
		return nil, fmt.Errorf("%s was not found", p.argv[0])
	}
	if !exists(p.dir) {
		return nil, fmt.Errorf("its folder %s doesn't exist", p.dir)
	}
	stdin, toServer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	defer toServer.Close()
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, errNoAnswer)
	defer cancel()
	fromServer, stdout := io.Pipe()
	var stderr tail
	var exit sandbox.Exit
	ended := make(chan error, 1)
	go func() {
		var err error
		exit, err = sandbox.Run(ctx, sandbox.Spec{
			Program: sandbox.Program{Found: path, Path: path}, Args: p.argv[1:], Dir: p.dir, Env: p.env, Unconfined: true,
			Stdio: [3]*os.File{stdin}, Stdout: stdout, Stderr: &stderr,
		})
		stdout.Close()
		ended <- err
	}()

	listed, listErr := askForTools(ctx, &mcp.IOTransport{Reader: messagesIn(fromServer), Writer: toServer}, protocol)
	toServer.Close()
	defer time.AfterFunc(exitGrace, cancel).Stop()
	switch err := <-ended; {
	case listErr == nil:
		return listed, nil
	case errors.Is(listErr, errRefused):
		return nil, listErr
	case err == nil:
		return nil, fmt.Errorf("exit code %d%s", exit.Code, stderr.cause(p.secrets))
	case errors.Is(err, context.Canceled):
		return nil, fmt.Errorf("%w%s", listErr, stderr.cause(p.secrets))
	default:
		return nil, fmt.Errorf("%w%s", err, stderr.cause(p.secrets))
	}
}

func askForTools(ctx context.Context, transport mcp.Transport, protocol string) (tools, error) {
	client := mcp.NewClient(&mcp.Implementation{Name: "shellguard", Version: "1"}, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	session, err := client.Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: protocol})
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code <= -32020 {
		return nil, fmt.Errorf("%w: %s", errRefused, refusal.Message)
	}
	if err != nil {
		return nil, err
	}
	defer session.Close()
	listed := tools{}
	for tool, err := range session.Tools(ctx, nil) {
		if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code == jsonrpc.CodeMethodNotFound {
			break // it has only prompts or resources
		}
		if err != nil {
			return nil, err
		}
		definition, err := json.Marshal(tool)
		if err != nil {
			return nil, err
		}
		listed[tool.Name] = string(definition)
	}
	return listed, nil
}

// messagesIn drops the banners that servers print among their messages, as most clients do, and reads to the end so
// that the server is never blocked.
func messagesIn(output io.Reader) io.ReadCloser {
	messages, filtered := io.Pipe()
	go func() {
		lines := bufio.NewScanner(output)
		for lines.Buffer(nil, maxMessageBytes); lines.Scan(); {
			if _, err := jsonrpc.DecodeMessage(lines.Bytes()); err == nil {
				_, _ = filtered.Write(slices.Concat(bytes.TrimSpace(lines.Bytes()), []byte("\n"))) // the client may have left
			}
		}
		filtered.CloseWithError(lines.Err())
		_, _ = io.Copy(io.Discard, output)
	}()
	return messages
}

// A tail keeps the end of what is written to it.
type tail struct{ text []byte }

func (t *tail) Write(data []byte) (int, error) {
	t.text = append(t.text, data...)
	t.text = t.text[max(len(t.text)-maxStderrBytes, 0):]
	return len(data), nil
}

var (
	errorLine = regexp.MustCompile(`(?i)error|denied|fail|missing|required|invalid|not found|cannot`)
	// wrapsOwnLine matches what wrap adds to a server's failure, and a stack's frames.
	wrapsOwnLine = regexp.MustCompile(`^(shellguard: (denied|the server exited)|Add more with|\s)`)
)

// cause picks the line that most likely says why the server failed.
func (t *tail) cause(secrets map[string]string) string {
	cause := ""
	for line := range strings.Lines(string(t.text)) {
		if !wrapsOwnLine.MatchString(line) && (errorLine.MatchString(line) || !errorLine.MatchString(cause)) {
			cause = strings.TrimSpace(line)
		}
	}
	for name, value := range secrets {
		if len(value) >= 6 {
			cause = strings.ReplaceAll(cause, value, "$"+name)
		}
	}
	if cause == "" {
		return ""
	}
	return fmt.Sprintf(": %.400s", Masked([]string{cause})[0])
}
