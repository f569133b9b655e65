// Package hook decides on a tool call of Claude Code, as a PreToolUse hook.
package hook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mcp-shellguard/shellguard/guard"
	"github.com/mcp-shellguard/shellguard/internal/report"
)

const (
	eventName     = "PreToolUse"
	maxEventBytes = 64 << 20
	// maxReasonBytes keeps a reason that quotes the call from flooding the model's context.
	maxReasonBytes = 8000
)

type event struct {
	Name  string          `json:"hook_event_name"`
	Cwd   string          `json:"cwd"`
	Tool  string          `json:"tool_name"`
	Input json.RawMessage `json:"tool_input"`
}

// A denial is the reason for which a call must not go ahead. Any other error is the hook's own failure.
type denial string

func (d denial) Error() string { return string(d) }

// An invalid is the denial of a file that can't be analysed.
type invalid struct{ error }

func (i invalid) Unwrap() error { return i.error }

func deny(format string, args ...any) error {
	return denial(report.Visible(fmt.Sprintf(format, args...)))
}

// Run reads one event. It writes a denial, or nothing: "allow" would skip the user's own prompt. With a policy, which
// may be nil, every command of a shell line must match one of its entries.
func Run(ctx context.Context, policy *guard.Registry, in io.Reader, out io.Writer) error {
	e, err := readEvent(in)
	if err != nil {
		return err
	}
	err = e.check(ctx, policy)
	reason, denied := errors.AsType[denial](err)
	if !denied {
		return err
	}
	if len(reason) > maxReasonBytes {
		reason = denial(strings.ToValidUTF8(string(reason[:maxReasonBytes]), "")) + "…"
	}
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(map[string]any{"hookSpecificOutput": map[string]any{
		"hookEventName": eventName, "permissionDecision": "deny", "permissionDecisionReason": "shellguard: " + reason,
	}})
}

func readEvent(in io.Reader) (*event, error) {
	data, err := io.ReadAll(io.LimitReader(in, maxEventBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxEventBytes {
		return nil, fmt.Errorf("the event is larger than the limit of %d MiB", maxEventBytes>>20)
	}
	var e event
	if err := json.Unmarshal([]byte(decode(data)), &e); err != nil {
		return nil, fmt.Errorf("stdin is not the JSON of a %s event: %w", eventName, err)
	}
	switch {
	case e.Name != "" && e.Name != eventName:
		return nil, fmt.Errorf("this is a %s hook, but it is set up for %.40q", eventName, e.Name)
	case e.Tool == "":
		return nil, errors.New("the event has no tool_name")
	}
	e.Cwd, err = filepath.Abs(e.Cwd)
	return &e, err
}

func decode(data []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // bad bytes are replaced, never refused
	return string(text)
}

func (e *event) check(ctx context.Context, policy *guard.Registry) error {
	switch e.Tool {
	case "Write", "Edit", "MultiEdit":
		var input fileInput
		if err := e.decodeInput(&input); err != nil {
			return err
		}
		return input.check(ctx, e.Tool, e.Cwd)
	case "Bash", "Monitor":
		var input struct {
			Command *string `json:"command"`
			// Socket is what Monitor can watch in place of a command.
			Socket any `json:"ws"`
		}
		if err := e.decodeInput(&input); err != nil {
			return err
		}
		if input.Command == nil && input.Socket != nil && e.Tool == "Monitor" {
			return nil
		}
		if input.Command == nil {
			return errors.New("tool_input has no command")
		}
		return checkLine(ctx, policy, *input.Command, e.Cwd)
	case "PowerShell":
		if policy != nil {
			return deny("a PowerShell line can't be held against the policy. Use Bash.")
		}
	}
	return nil
}

func (e *event) decodeInput(into any) error {
	if err := json.Unmarshal(e.Input, into); err != nil {
		return fmt.Errorf("the tool_input of %s: %w", e.Tool, err)
	}
	return nil
}

// from gives a path as a process in dir would find it. It stays unclean, since "link/.." is not ".".
func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + string(os.PathSeparator) + path
}
