// Command notices writes the licences of everything that the programs link, which a binary release must carry.
package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var licenceName = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents)([.-](md|txt|mit|apache|bsd).*)?$`)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: notices FILE")
	}
	var text bytes.Buffer
	for _, module := range linkedModules() {
		name, folder, _ := strings.Cut(module, "\t")
		files := slices.DeleteFunc(must(os.ReadDir(folder)), func(file os.DirEntry) bool {
			return file.IsDir() || !licenceName.MatchString(file.Name())
		})
		if len(files) == 0 && name != goItself {
			log.Fatalf("%s has no licence file", name)
		}
		fmt.Fprintf(&text, "==== %s ====\n\n", name)
		for _, file := range files {
			fmt.Fprintf(&text, "%s\n", must(os.ReadFile(filepath.Join(folder, file.Name()))))
		}
	}
	if err := os.WriteFile(os.Args[1], text.Bytes(), 0o644); err != nil {
		log.Fatal(err)
	}
}

// goItself may come without a licence file, which some distributions keep elsewhere. That of golang.org/x is the same.
const goItself = "Go, under the licence of golang.org/x"

// linkedModules gives a name, a tab and a folder for each module that is linked on any system.
func linkedModules() []string {
	const format = "{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}\t{{.Dir}}{{end}}{{end}}"
	modules := []string{goItself + "\t" + goCommand("", "env", "GOROOT")}
	for _, system := range []string{"linux", "darwin", "windows"} {
		modules = append(modules, strings.Split(goCommand(system, "list", "-deps", "-f", format, "./cmd/..."), "\n")...)
	}
	slices.Sort(modules)
	return slices.Compact(modules)
}

func goCommand(system string, args ...string) string {
	cmd := exec.Command("go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "GOOS="+system, "CGO_ENABLED=0"), os.Stderr
	return strings.TrimSpace(string(must(cmd.Output())))
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
