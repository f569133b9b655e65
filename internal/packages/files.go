package packages

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

const maxTextBytes = 16 << 20

// readText gives "" for what can't be read, which its callers treat as absent.
func readText(path string) string { return readHead(path, maxTextBytes) }

func readHead(path string, limit int64) string {
	if !isFile(path) { // opening a FIFO would block
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, limit))
	return strings.TrimPrefix(string(data), "\ufeff")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// nearest gives the folder at or above dir that holds one of the names. The home folder is no project.
func nearest(dir string, names ...string) string {
	for ; filepath.IsAbs(dir) && !sandbox.HoldsHome(dir); dir = filepath.Dir(dir) {
		for _, name := range names {
			if exists(filepath.Join(dir, name)) {
				return dir
			}
		}
	}
	return ""
}

// glob matches below a folder whose own name may hold a pattern's characters.
func glob(dir string, patterns ...string) (paths []string) {
	if !filepath.IsAbs(dir) {
		return nil
	}
	for _, pattern := range patterns {
		matches, _ := fs.Glob(os.DirFS(dir), pattern)
		for _, match := range matches {
			paths = append(paths, filepath.Join(dir, match))
		}
	}
	return paths
}

func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}
