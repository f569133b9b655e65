// Package source finds the files of a scan, reads them as text, and maps
// between byte offsets and the positions that reports show.
package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFileSize is the size in bytes of the largest file that is read.
const MaxFileSize = 32 << 20

var (
	errTooLarge   = fmt.Errorf("larger than the limit of %d MiB", MaxFileSize>>20)
	errNotRegular = errors.New("not a regular file")
)

// Language selects a front end. Manifests have none.
type Language string

// The languages. TypeScript counts as JavaScript.
const (
	JavaScript Language = "JavaScript"
	Python     Language = "Python"
	Go         Language = "Go"
)

// Entry is one file of a Tree.
type Entry struct {
	// Path is absolute, and passes no link to a folder.
	Path string
	// Name is relative to the working directory, with forward slashes.
	Name     string
	Language Language
	Size     int64
	// Dependency is true inside node_modules, vendor or a virtual environment.
	Dependency bool
	// Named is true for a file that was itself one of the paths to scan.
	Named bool
}

// Error says why a path could not be walked.
type Error struct {
	// Name is spelled as an Entry's.
	Name    string
	Message string
}

// Tree is what a walk found.
type Tree struct {
	// Files holds the source files, sorted by Name.
	Files []Entry
	// Manifests holds the package.json, tsconfig*.json, jsconfig.json, deno.json, go.mod and pyproject.toml
	// files in and above the scanned paths, sorted by Name.
	Manifests []Entry
	// Skipped counts the source files that were passed over. A skipped folder is not entered, and adds nothing.
	Skipped int
	// SkippedFolders names the folders that were not entered, in order.
	SkippedFolders []string
	Errors         []Error
	// Roots holds the scanned folders, and Dir the working directory, spelled as an Entry's Path.
	Roots []string
	Dir   string

	overlay map[string][]byte
	maxSize int
	ignore  Globs
}

// Read returns the file at an absolute path as valid UTF-8 without a byte-order mark.
// An error does not repeat the path. Read is safe for concurrent use.
func (t *Tree) Read(path string) (string, error) {
	data, ok := t.overlay[path]
	if !ok {
		var err error
		if data, err = ReadRegular(path); err != nil {
			return "", WithoutPath(err)
		}
	}
	switch {
	case len(data) > MaxFileSize:
		return "", errTooLarge
	case t.maxSize > 0 && len(data) > t.maxSize && !isManifest(filepath.Base(path)):
		return "", fmt.Errorf("larger than the limit of %d bytes", t.maxSize)
	}
	declared, err := DeclaredEncoding(path, data)
	if declared != nil {
		data, err = declared.NewDecoder().Bytes(data)
	}
	if err != nil {
		return "", err
	}
	return Decode(data)
}

// Decode turns UTF-8, or UTF-16 with a byte-order mark, into valid UTF-8. Other bytes become U+FFFD.
func Decode(data []byte) (string, error) {
	if utf8.Valid(data) {
		return strings.TrimPrefix(string(data), "\ufeff"), nil
	}
	text, _, err := transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), unicode.UTF8.NewDecoder()), data)
	return string(text), err
}

// ReadRegular returns at most one byte more than MaxFileSize.
func ReadRegular(path string) ([]byte, error) {
	// Without O_NONBLOCK, opening a FIFO waits for a writer.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errNotRegular
	case info.Size() > MaxFileSize:
		return nil, errTooLarge
	}
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = data.ReadFrom(io.LimitReader(file, MaxFileSize+1))
	return data.Bytes(), err
}

// WithoutPath gives the cause of an error that names a file.
func WithoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// LanguageOf returns the language that a file's name stands for, or "" if it is not source.
func LanguageOf(path string) Language {
	if strings.HasPrefix(filepath.Base(path), "._") {
		return "" // macOS keeps a file's attributes there
	}
	switch strings.ToLower(filepath.Ext(path)) {
	case ".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs":
		if !isDeclaration(path) {
			return JavaScript
		}
	case ".py", ".pyw":
		return Python
	case ".go":
		return Go
	}
	return ""
}

func isDeclaration(path string) bool {
	return strings.HasSuffix(path, ".d.ts") || strings.HasSuffix(path, ".d.mts") || strings.HasSuffix(path, ".d.cts")
}

func isManifest(base string) bool {
	switch base {
	case "package.json", "jsconfig.json", "deno.json", "deno.jsonc", "go.mod", "pyproject.toml":
		return true
	}
	return strings.HasPrefix(base, "tsconfig") && strings.HasSuffix(base, ".json")
}
