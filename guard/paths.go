package guard

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

func realFolder(path string) (string, error) {
	resolved, err := sandbox.RealPath(path)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(resolved); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder", quote(path))
	}
	return resolved, nil
}

// defaultCwd gives the working directory if it is allowed, else the first root, else "".
func defaultCwd(allowed, roots []string) string {
	if cwd, err := sandbox.WorkingDirectory(); err == nil && sandbox.InsideAny(allowed, cwd) {
		return cwd
	}
	if len(roots) > 0 {
		return roots[0]
	}
	return ""
}

// resolveAmong gives one error for what is missing and what is outside, so that a caller learns nothing about the rest
// of the disk.
func resolveAmong(allowed []string, base, path string) (string, error) {
	if len(allowed) == 0 {
		return "", fmt.Errorf("%s is outside the roots: there is none; name one with --root", quote(path))
	}
	full := path
	if !filepath.IsAbs(path) && base != "" {
		full = base + string(filepath.Separator) + path
	}
	resolved, err := sandbox.RealPath(full)
	if err != nil || !sandbox.InsideAny(allowed, resolved) {
		return "", fmt.Errorf("%s does not exist or is outside the roots (%s)", quote(path), strings.Join(allowed, ", "))
	}
	return resolved, nil
}
