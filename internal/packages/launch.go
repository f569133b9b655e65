// Package packages reads the command lines that start servers, such as `npx -y PACKAGE`, installs what they name
// without running any of it, and finds the code and the program that they would run.
package packages

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A Kind is a way to start a server.
type Kind int

// The kinds.
const (
	// Plain is a program, or an interpreter with its script.
	Plain Kind = iota
	// Fetched is a package that a launcher such as npx downloads.
	Fetched
	// Project is `uv run` in a project's own environment.
	Project
	// Container is Docker or its like.
	Container
)

// A Launch is a command line with its launcher's part understood.
type Launch struct {
	Kind Kind
	// Request is what a Fetched server needs installed.
	Request Request
	// Program is empty where it is the package's own.
	Program string
	Args    []string
	// Dir is the absolute working directory, and ProjectDir the folder of a Project.
	Dir, ProjectDir string
	// Env holds what a leading `env` sets.
	Env map[string]string

	// prefix is the project that npx is told to look in, and scanOnly an option that only the launcher can act on.
	prefix, scanOnly string
}

// Startable says why the launch can't be started without its launcher, if the line alone shows that.
func (l Launch) Startable() error {
	switch {
	case l.scanOnly == "--env-file":
		return errors.New("only its launcher can act on --env-file; move those variables into the entry's `env`")
	case l.scanOnly != "":
		return fmt.Errorf("only its launcher can act on %s", l.scanOnly)
	case l.Kind == Fetched && l.InProject() == nil:
		return l.Request.Installable()
	}
	return nil
}

// BaseName gives a program's name without its folder, and without Windows' extensions, on any system.
func BaseName(program string) string {
	name := strings.ToLower(path.Base(strings.ReplaceAll(program, `\`, "/")))
	if extension := path.Ext(name); slices.Contains([]string{".exe", ".cmd", ".bat", ".ps1"}, extension) {
		return strings.TrimSuffix(name, extension)
	}
	return name
}

// Parse reads a command line that is started in dir. Its errors quote no value from the line.
func Parse(argv []string, dir string) (Launch, error) {
	l := Launch{Dir: dir, Env: map[string]string{}}
	argv = l.skipEnv(argv)
	if len(argv) == 0 {
		return l, errors.New("it names no program")
	}
	name, args := BaseName(argv[0]), argv[1:]
	if filepath.IsAbs(argv[0]) {
		l.Request.beside = filepath.Dir(argv[0])
	}
	var err error
	switch {
	case name == "npx" || name == "pnpx" || name == "bunx":
		err = l.parseNpx(name, args)
	case withoutExec(name, args) != nil:
		if err = l.parseNpx(name, withoutExec(name, args)); name == "npm" && len(l.Args) > 0 && l.Args[0] == "--" {
			l.Args = l.Args[1:]
		}
	case name == "uvx":
		err = l.parseUv(name, slices.Concat([]string{"tool", "run"}, args))
	case name == "uv":
		err = l.parseUv(name, args)
	case hasSubcommand(name, args, "pipx run"):
		err = l.parsePipx(args[1:])
	case slices.Contains([]string{"docker", "docker-compose", "podman", "nerdctl"}, name):
		l.Kind, l.Program, l.Args = Container, argv[0], args
	default:
		l.Program, l.Args = argv[0], args
	}
	return l, err
}

func hasSubcommand(name string, args []string, commands ...string) bool {
	return len(args) > 0 && slices.Contains(commands, name+" "+args[0])
}

// skipEnv takes `env NAME=VALUE...` off the front. With an option, env is a program like any other.
func (l *Launch) skipEnv(argv []string) []string {
	if len(argv) < 2 || BaseName(argv[0]) != "env" || strings.HasPrefix(argv[1], "-") {
		return argv
	}
	for argv = argv[1:]; len(argv) > 0 && strings.Contains(argv[0], "="); argv = argv[1:] {
		name, value, _ := strings.Cut(argv[0], "=")
		l.Env[name] = value
	}
	return argv
}

func (l *Launch) absolute(file string) string {
	if filepath.IsAbs(file) || strings.Contains(file, "://") {
		return file
	}
	return filepath.Join(l.Dir, file)
}
