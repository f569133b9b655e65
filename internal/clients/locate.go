// Package clients finds the configs of a machine's MCP clients, reads their servers, and puts `shellguard wrap` before
// one or takes it out. It starts nothing.
package clients

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"
)

// A Client is a program that starts MCP servers.
type Client string

// The clients. Other has a config that the user named, and that is no known client's.
const (
	ClaudeDesktop Client = "claude-desktop"
	ClaudeCode    Client = "claude-code"
	Cursor        Client = "cursor"
	VSCode        Client = "vscode"
	Copilot       Client = "copilot"
	Windsurf      Client = "windsurf"
	Codex         Client = "codex"
	Gemini        Client = "gemini"
	Other         Client = "other"
)

// PassesEnvironment reports whether the client's servers get all its variables, and not just a login's few.
func (c Client) PassesEnvironment() bool { return c != ClaudeDesktop && c != Codex }

// A Config is a file that may list servers.
type Config struct {
	Path   string
	Client Client
	// Project is the folder of the project that it comes with, so that someone else may have written it.
	Project string
	// Managed is set for an administrator's file.
	Managed bool
	// Plugin is the folder of the Claude Code plugin that it comes with.
	Plugin string
}

// A Machine is where configs are looked for.
type Machine struct {
	// OS is a value of GOOS. Dir is the working directory, and Root what stands for "/".
	OS, Home, Dir, Root string
	Getenv              func(string) string
}

// ThisMachine gives the machine as this process's user sees it.
func ThisMachine() (Machine, error) {
	home, homeErr := os.UserHomeDir()
	dir, dirErr := os.Getwd()
	return Machine{OS: runtime.GOOS, Home: home, Dir: dir, Root: "/", Getenv: os.Getenv}, errors.Join(homeErr, dirErr)
}

// A place is a glob below a folder.
type place struct {
	client       Client
	dir, pattern string
}

func (m Machine) userPlaces() []place {
	home := func(variable, name string) string { return cmp.Or(m.Getenv(variable), filepath.Join(m.Home, name)) }
	settings := home("XDG_CONFIG_HOME", ".config")
	switch m.OS {
	case "darwin":
		settings = filepath.Join(m.Home, "Library", "Application Support")
	case "windows":
		settings = home("APPDATA", "AppData/Roaming")
	}
	return []place{
		{ClaudeDesktop, settings, "Claude/claude_desktop_config.json"},
		{ClaudeDesktop, home("LOCALAPPDATA", "AppData/Local"), "Packages/Claude_*/LocalCache/Roaming/Claude/claude_desktop_config.json"},
		{ClaudeCode, cmp.Or(m.Getenv("CLAUDE_CONFIG_DIR"), m.Home), ".claude.json"},
		{Cursor, m.Home, ".cursor/mcp.json"},
		{VSCode, settings, "{Code,Code - Insiders,VSCodium}/User/{,profiles/*/}{mcp,settings}.json"},
		{VSCode, m.Home, ".vscode-server{,-insiders}/data/{User/mcp,Machine/settings}.json"},
		{Copilot, home("COPILOT_HOME", ".copilot"), "mcp-config.json"},
		{Windsurf, m.Home, ".codeium/{windsurf/,windsurf-next/,}mcp_config.json"},
		{Codex, home("CODEX_HOME", ".codex"), "{config,*.config}.toml"},
		{Gemini, m.Home, ".gemini/settings.json"},
	}
}

func (m Machine) managedPlaces() []place {
	switch m.OS {
	case "darwin":
		support := filepath.Join(m.Root, "Library", "Application Support")
		return []place{
			{ClaudeCode, support, "ClaudeCode/managed-mcp.json"}, {Gemini, support, "GeminiCli/settings.json"},
			{Codex, m.Root, "etc/codex/config.toml"},
		}
	case "windows":
		return []place{
			{ClaudeCode, m.Getenv("ProgramFiles"), "ClaudeCode/managed-mcp.json"}, {Gemini, m.Getenv("ProgramData"), "gemini-cli/settings.json"},
		}
	}
	return []place{
		{ClaudeCode, m.Root, "etc/claude-code/managed-mcp.json"}, {Gemini, m.Root, "etc/gemini-cli/settings.json"},
		{Codex, m.Root, "etc/codex/config.toml"},
	}
}

var projectPlaces = []place{
	{client: ClaudeCode, pattern: ".mcp.json"},
	{client: Cursor, pattern: ".cursor/mcp.json"},
	{client: VSCode, pattern: ".vscode/{mcp,settings}.json"},
	{client: VSCode, pattern: "{.devcontainer.json,.devcontainer/{,*/}devcontainer.json}"},
	{client: Codex, pattern: ".codex/config.toml"},
	{client: Gemini, pattern: ".gemini/settings.json"},
}

// files also gives what exists but can't be reached, so that reading it fails aloud.
func (p place) files() (paths []string) {
	if p.dir == "" {
		return nil
	}
	if !strings.ContainsAny(p.pattern, "*{") {
		path := filepath.Join(p.dir, p.pattern)
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			return nil
		}
		return []string{path}
	}
	matches, _ := doublestar.Glob(os.DirFS(p.dir), p.pattern) // the patterns are valid
	for _, match := range slices.Sorted(slices.Values(matches)) {
		if !strings.HasPrefix(filepath.Base(match), "._") {
			paths = append(paths, filepath.Join(p.dir, match))
		}
	}
	return paths
}

// Configs lists the files that exist for this user and folder. One with several names comes once.
func (m Machine) Configs() (configs []Config) {
	seen := map[string]bool{}
	add := func(p place, config Config) {
		for _, path := range p.files() {
			if config.Path, config.Client = path, p.client; !seen[RealPath(path)] {
				seen[RealPath(path)], configs = true, append(configs, config)
			}
		}
	}
	for _, p := range m.userPlaces() {
		add(p, Config{})
	}
	for _, plugin := range m.plugins() {
		add(place{ClaudeCode, plugin, "{.mcp.json,.claude-plugin/plugin.json}"}, Config{Plugin: plugin})
	}
	for _, p := range m.managedPlaces() {
		add(p, Config{Managed: true})
	}
	// Claude Code looks in every folder above. The others are opened at most at the top of the repository.
	top := cmp.Or(WorkTree(m.Dir), m.Dir)
	for dir, below := m.Dir, ""; dir != below; dir, below = filepath.Dir(dir), dir {
		for _, p := range projectPlaces {
			if p.dir = dir; p.client == ClaudeCode || len(dir) >= len(top) {
				add(p, Config{Project: dir})
			}
		}
	}
	return configs
}

func (m Machine) claudeFolder() string {
	return cmp.Or(m.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(m.Home, ".claude"))
}

func (m Machine) plugins() (folders []string) {
	cache := filepath.Join(m.claudeFolder(), "plugins", "cache")
	_ = filepath.WalkDir(cache, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.Name() == ".mcp.json" || entry.Name() == ".claude-plugin":
			folders = append(folders, filepath.Dir(path))
		case entry.IsDir() && (entry.Name() == "node_modules" || strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		}
		return nil
	})
	return slices.Compact(folders)
}

// ConfigAt says whose a file is that the user has named. One that is no client's own counts as a project's.
func (m Machine) ConfigAt(path string) Config {
	if !filepath.IsAbs(path) {
		path = filepath.Join(m.Dir, path)
	}
	for _, config := range m.Configs() {
		if RealPath(config.Path) == RealPath(path) {
			return config
		}
	}
	for _, dir := range []string{filepath.Dir(path), filepath.Dir(filepath.Dir(path))} {
		for _, p := range projectPlaces {
			if p.dir = dir; slices.Contains(p.files(), path) {
				return Config{Path: path, Client: p.client, Project: dir}
			}
		}
	}
	client := map[string]Client{"claude_desktop_config.json": ClaudeDesktop, ".claude.json": ClaudeCode, "mcp_config.json": Windsurf}[filepath.Base(path)]
	if strings.EqualFold(filepath.Ext(path), ".toml") {
		client = Codex
	}
	return Config{Path: path, Client: cmp.Or(client, Other), Project: m.Dir}
}

// WorkTree gives the top of the git work tree that holds dir, or "".
func WorkTree(dir string) string {
	for below := ""; dir != below; dir, below = filepath.Dir(dir), dir {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return ""
}

// RealPath follows links, where the path exists.
func RealPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// Tilde writes a path below the home folder with a "~".
func (m Machine) Tilde(path string) string {
	if below, err := filepath.Rel(m.Home, path); err == nil && filepath.IsLocal(below) && filepath.Dir(m.Home) != m.Home {
		return filepath.Join("~", below)
	}
	return path
}
