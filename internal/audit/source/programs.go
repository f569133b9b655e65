package source

import (
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
)

// maxShebang is as much of a #! line as Linux reads.
const maxShebang = 256

// languageOfFile goes by a file's name, or else by its #! line.
func languageOfFile(path string, data []byte) Language {
	if language := LanguageOf(path); language != "" {
		return language
	}
	line, _, _ := strings.Cut(decodeHead(data), "\n")
	interpreter, isScript := strings.CutPrefix(line, "#!")
	if !isScript {
		return ""
	}
	for word := range strings.FieldsSeq(interpreter) {
		switch strings.TrimRight(filepath.Base(word), "0123456789.") {
		case "node", "nodejs", "deno", "bun", "tsx", "ts-node", "zx":
			return JavaScript
		case "python", "pypy", "uv":
			return Python
		}
	}
	return ""
}

func decodeHead(data []byte) string {
	text, _ := Decode(data[:min(len(data), maxShebang)]) // a character that is cut off does no harm
	return text
}

// head returns the start of a file, or nothing if it can't be read.
func (t *Tree) head(path string) []byte {
	if data, ok := t.overlay[path]; ok {
		return data[:min(len(data), maxShebang)]
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, maxShebang))
	return data
}

// addEntryPoints adds the programs that each scanned package.json names, wherever in the package they lie.
func (w *walker) addEntryPoints() {
	for _, manifest := range w.packages {
		var fields struct{ Bin, Main any }
		text, _ := w.tree.Read(manifest.real)
		_ = json.Unmarshal([]byte(text), &fields) // a broken one names no program that npm would install
		targets := []any{fields.Bin, fields.Main}
		if byName, ok := fields.Bin.(map[string]any); ok {
			for _, name := range slices.Sorted(maps.Keys(byName)) {
				targets = append(targets, byName[name])
			}
		}
		for _, target := range targets {
			if name, _ := target.(string); name != "" {
				w.addEntryPoint(manifest, name)
			}
		}
	}
}

func (w *walker) addEntryPoint(manifest place, name string) {
	dir, at := filepath.Dir(manifest.real), manifest.child("../"+name)
	at.real = RealPath(at.real)
	info, err := os.Stat(at.real)
	if err != nil || !info.Mode().IsRegular() || w.entries[at.real] != nil || !Within(dir, at.real) || w.tree.Ignores(at.real) {
		return
	}
	head := w.tree.head(at.real)
	language := languageOfFile(at.real, head)
	if text := decodeHead(head); language == "" && filepath.Ext(name) == "" && !strings.HasPrefix(text, "#!") && !strings.Contains(text, "\x00") {
		language = JavaScript // started as `node FILE`
	}
	if language == "" || isDeclaration(at.real) {
		return
	}
	// What git ignores beside its source was built from that, and may be stale.
	if manifest.git.ignores(relative(dir, at.real), false) {
		for _, entry := range w.entries {
			if entry.Language == language && Within(dir, entry.Path) && Stem(entry.Path) == Stem(at.real) {
				return
			}
		}
	}
	w.add(at, language, info.Size())
}

// Stem returns a file's name without its folder and its extension.
func Stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

// shimTarget finds the program in the scripts that pnpm, and npm on Windows, write in place of links.
var shimTarget = regexp.MustCompile(`"(?:\$basedir|%~?dp0%?)[/\\](\.\.[^"]+)"`)

// packageOfProgram returns the folder of the package whose program a path in node_modules/.bin starts, or "".
func (w *walker) packageOfProgram(file string) string {
	dir := filepath.Dir(file)
	if filepath.Base(dir) != ".bin" || filepath.Base(filepath.Dir(dir)) != "node_modules" {
		return ""
	}
	program := RealPath(file)
	if filepath.Dir(program) == RealPath(dir) {
		text, _ := w.tree.Read(program)
		match := shimTarget.FindStringSubmatch(text)
		if match == nil {
			return ""
		}
		program = RealPath(filepath.Join(dir, strings.ReplaceAll(match[1], `\`, "/")))
	}
	if installed := InstalledPackage(program); installed != "" {
		return installed
	}
	// A workspace's program.
	for dir := filepath.Dir(program); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "package.json")); err == nil {
			return dir
		}
	}
	return ""
}

var installedPackage = regexp.MustCompile(`^.*/(?:node_modules/(?:@[^/]+/)?|(?:site|dist)-packages/)[^/]+`)

// InstalledPackage returns the innermost package in node_modules or site-packages that holds path, or "".
func InstalledPackage(path string) string {
	return filepath.FromSlash(installedPackage.FindString(filepath.ToSlash(path)))
}

// HoldsInstalledPackages goes by a folder's name.
func HoldsInstalledPackages(base string) bool {
	return base == "node_modules" || base == "site-packages" || base == "dist-packages"
}
