package hook

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/audit"
	"github.com/mcp-shellguard/shellguard/internal/argv"
)

// maxFileBytes is the scan's own limit.
const maxFileBytes = 32 << 20

// fileInput is the tool_input of Write, Edit and MultiEdit.
type fileInput struct {
	Path    string  `json:"file_path"`
	Content *string `json:"content"`
	replacement
	Edits []replacement `json:"edits"`
}

type replacement struct {
	Old *string `json:"old_string"`
	New *string `json:"new_string"`
	All bool    `json:"replace_all"`
}

func (in fileInput) check(ctx context.Context, tool, cwd string) error {
	switch {
	case in.Path == "":
		return errors.New("tool_input has no file_path")
	case tool == "Write" && in.Content == nil:
		return errors.New("tool_input has no content")
	case tool == "MultiEdit" && in.Edits == nil:
		return errors.New("tool_input has no edits")
	case tool == "Edit":
		in.Edits = []replacement{in.replacement}
	}
	return checkChange(ctx, cwd, from(cwd, in.Path), func(text string) (string, error) {
		if tool == "Write" {
			return *in.Content, nil
		}
		for _, edit := range in.Edits {
			var err error
			if text, err = edit.apply(text); err != nil {
				return "", err
			}
		}
		return text, nil
	})
}

func (r replacement) apply(text string) (string, error) {
	if r.Old == nil || r.New == nil {
		return "", errors.New("an edit needs old_string and new_string")
	}
	old, replaced := unixLines(*r.Old), unixLines(*r.New)
	if old == "" && strings.TrimSpace(text) == "" { // how Edit creates a file
		return replaced, nil
	}
	count := strings.Count(text, old)
	if old == "" || count == 0 {
		// The tool may match more loosely than we do, so this is no proof that the edit fails.
		return "", deny("old_string is not in the file exactly as given, so the result of the edit can't be checked. Read the file and copy the text exactly.")
	}
	if !r.All {
		count = 1
	}
	if int64(len(text))+int64(count)*int64(len(replaced)-len(old)) > maxFileBytes {
		return "", deny("the edit would make the file larger than the limit of %d MiB, so it can't be checked.", maxFileBytes>>20)
	}
	return strings.Replace(text, old, replaced, count), nil
}

// unixLines gives text as Claude Code shows and matches it.
func unixLines(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// checkChange judges what change makes of the file at path, which need not exist.
func checkChange(ctx context.Context, cwd, path string, change func(before string) (string, error)) error {
	isSource := audit.IsSource(path)
	if target, err := filepath.EvalSymlinks(path); err == nil && audit.IsSource(target) && !isSource {
		path, isSource = target, true
	}
	if !isSource && filepath.Ext(path) != "" {
		return nil
	}
	before, err := readText(path)
	after := ""
	if err == nil {
		after, err = change(before)
	}
	// A file with no extension is source only if it names an interpreter.
	if !isSource && !isScript(after) && (err == nil || !isScript(before)) {
		return nil
	}
	if err != nil {
		return err
	}
	return compare(ctx, cwd, filepath.Clean(path), before, after)
}

func isScript(text string) bool {
	first, _, _ := strings.Cut(text, "\n")
	line, found := strings.CutPrefix(first, "#!")
	return found && slices.ContainsFunc(strings.Fields(line), func(word string) bool {
		return extensions[argv.LanguageOf(word)] != "" || filepath.Base(word) == "uv"
	})
}

// readText gives "" for a file that doesn't exist.
func readText(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%q is not a regular file", path)
	case info.Size() > maxFileBytes:
		return "", fmt.Errorf("%q is larger than the limit of %d MiB", path, maxFileBytes>>20)
	}
	data, err := os.ReadFile(path)
	return unixLines(decode(data)), err
}
