package clients

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/clients/document"
)

// A Server is one entry of a config.
type Server struct {
	Name   string
	Config Config
	Line   int
	// Scope is the project that it serves, and empty where it serves all.
	Scope    string
	Disabled bool
	Remote   bool
	// InContainer is set where a development container's own client starts it.
	InContainer bool

	// Written is its command and arguments as the config spells them, less any `shellguard wrap` before them.
	Written []string
	// Argv is that with its variables filled in, a whole line split and a shell taken off the front.
	Argv []string
	// ShellLine is what a shell is given to run, for the server or for a remote one's headers.
	ShellLine string
	// Dir is the folder that it is started in. Without HasOwnDir that is only the present one: a client may choose any.
	Dir       string
	HasOwnDir bool
	// Env holds the variables that the entry sets or passes on, and WrittenEnv those that it sets, as it spells them.
	Env, WrittenEnv map[string]string
	// EnvFileErr says why Env lacks the variables of its envFile.
	EnvFileErr error
	// Wrapper is nil where the server runs bare.
	Wrapper *Wrapper

	// keys lead to the entry.
	keys []string
}

// SameAs reports whether two entries start the same server for the same projects, with the same settings.
func (s *Server) SameAs(other *Server) bool {
	return s.Name == other.Name && s.Scope == other.Scope && s.Dir == other.Dir && slices.Equal(s.Argv, other.Argv) && maps.Equal(s.Env, other.Env)
}

// An Error is a config, or an entry of one, that can't be read.
type Error struct {
	File    string `json:"file"`
	Message string `json:"message"`
}

// Servers reads the named configs, or with none all that the machine has.
func (m Machine) Servers(named ...string) (servers []*Server, failures []Error) {
	var configs []Config
	for _, path := range named {
		if config := m.ConfigAt(path); !slices.Contains(configs, config) {
			configs = append(configs, config)
		}
	}
	if len(named) == 0 {
		configs = m.Configs()
	}
	// Claude Code keeps in the user's file which of a project's servers they have turned down.
	refused := map[string][]string{}
	for _, config := range configs {
		d, err := document.Read(config.Path)
		if err != nil {
			failures = append(failures, Error{config.Path, err.Error()})
			continue
		}
		r := reader{Machine: m, config: config, doc: d, refused: refused}
		r.read()
		servers, failures = append(servers, r.servers...), append(failures, r.failures...)
	}
	return servers, failures
}

type reader struct {
	Machine
	config   Config
	doc      *document.Document
	refused  map[string][]string
	servers  []*Server
	failures []Error
}

var serverTables = [][]string{{"mcpServers"}, {"servers"}, {"mcp_servers"}, {"mcp", "servers"}, {"mcp.servers"}, devContainerTable}

var devContainerTable = []string{"customizations", "vscode", "mcp", "servers"}

func (r *reader) fail(at *document.Value, format string, args ...any) {
	r.failures = append(r.failures, Error{r.config.Path, fmt.Sprintf("line %d: ", r.doc.Line(at.Start)) + fmt.Sprintf(format, args...)})
}

func (r *reader) read() {
	root := r.doc.Root
	if !root.Is(document.Table) {
		r.fail(root, "a config is an object, between { and }")
		return
	}
	switch isManifest := filepath.Base(r.config.Path) == "plugin.json"; {
	case r.config.Plugin != "" && isManifest && !root.Get("mcpServers").Is(document.Table):
		return // it names the file that lists them
	case r.config.Plugin != "" && !isManifest && root.Get("mcpServers") == nil:
		r.readTable(nil, "", nil)
		return
	}
	off := slices.Concat(root.Get("mcp", "excluded").Strings(), root.Get("excludeMCPServers").Strings())
	if r.config.Client == ClaudeCode {
		off = r.refusedInProject()
	}
	for _, keys := range serverTables {
		r.readTable(keys, r.config.Project, off)
	}
	for _, project := range root.Get("projects").Members() {
		off := project.Get("disabledMcpServers").Strings()
		r.refused[filepath.Clean(project.Key)] = slices.Concat(off, project.Get("disabledMcpjsonServers").Strings())
		r.readTable([]string{"projects", project.Key, "mcpServers"}, project.Key, off)
	}
}

// refusedInProject gives the servers of a project's .mcp.json that the user has turned down in Claude Code.
func (r *reader) refusedInProject() []string {
	if r.config.Project == "" {
		return nil
	}
	refused := r.refused[r.config.Project]
	for _, path := range []string{filepath.Join(r.claudeFolder(), "settings.json"), filepath.Join(r.config.Project, ".claude", "settings.local.json")} {
		if settings, err := document.Read(path); err == nil {
			refused = slices.Concat(refused, settings.Root.Get("disabledMcpjsonServers").Strings())
		}
	}
	return refused
}

func (r *reader) readTable(keys []string, scope string, off []string) {
	table := r.doc.Root.Get(keys...)
	if table != nil && !table.Is(document.Table) && !table.Is(document.Null) {
		r.fail(table, "%s must map each server's name to its entry", keys[len(keys)-1])
	}
	last := map[string]*document.Value{}
	for _, entry := range table.Members() {
		last[entry.Key] = entry
	}
	for _, entry := range table.Members() {
		if last[entry.Key] != entry {
			continue
		}
		s := &Server{
			Name: entry.Key, Config: r.config, Line: r.doc.Line(entry.Start), Scope: scope, keys: append(slices.Clip(keys), entry.Key),
			Disabled:    entry.Get("disabled").String() == "true" || entry.Get("enabled").String() == "false" || slices.Contains(off, entry.Key),
			InContainer: slices.Equal(keys, devContainerTable),
		}
		if r.readEntry(s, entry) {
			r.servers = append(r.servers, s)
		}
	}
}

func (r *reader) readEntry(s *Server, entry *document.Value) bool {
	command := entry.Get("command")
	if command.String() == "" {
		s.Remote = cmp.Or(entry.Get("url"), entry.Get("serverUrl"), entry.Get("httpUrl")) != nil
		s.ShellLine = entry.Get("headersHelper").String()
		// A text is a note, and Codex lets one file adjust another's entry.
		if !s.Remote && !s.Disabled && !entry.Is(document.String) && (r.config.Client != Codex || cmp.Or(command, entry.Get("args")) != nil) {
			r.fail(entry, "server %q has neither a command nor a URL", s.Name)
		}
		return s.Remote
	}
	if args := entry.Get("args"); args != nil && !args.Is(document.Null) &&
		(!args.Is(document.List) || slices.ContainsFunc(args.Items, func(v *document.Value) bool { return v.Kind != document.String && v.Kind != document.Scalar })) {
		r.fail(args, "the args of server %q must be a list of strings", s.Name)
		return false
	}
	s.Dir, s.HasOwnDir = cmp.Or(s.Scope, r.Dir), s.Scope != ""
	if cwd := entry.Get("cwd").String(); cwd != "" {
		s.HasOwnDir = s.HasOwnDir || !workspaceVariable.MatchString(cwd) && filepath.IsAbs(r.expandHome(r.expand(s, cwd)))
		s.Dir = r.pathFrom(s.Dir, r.expand(s, cwd))
	}
	r.readEnv(s, entry)
	s.Written = append([]string{command.Text}, entry.Get("args").Strings()...)
	r.readCommand(s)
	return true
}

func (r *reader) readEnv(s *Server, entry *document.Value) {
	s.Env, s.WrittenEnv = map[string]string{}, map[string]string{}
	if file := entry.Get("envFile").String(); file != "" {
		var text string
		text, s.EnvFileErr = document.ReadText(r.pathFrom(cmp.Or(s.Scope, filepath.Dir(r.config.Path)), r.expand(s, file)))
		maps.Copy(s.Env, parseEnvFile(text))
	}
	for _, passed := range entry.Get("env_vars").Elements() {
		if name := cmp.Or(passed.Text, passed.Get("name").String()); name != "" {
			s.Env[name] = r.Getenv(name)
		}
	}
	for _, variable := range entry.Get("env").Members() {
		if !variable.Is(document.Null) {
			s.Env[variable.Key], s.WrittenEnv[variable.Key] = r.expand(s, variable.Text), variable.Text
		}
	}
}

var envFileLine = regexp.MustCompile(`(?m)^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*=[ \t]*(?:"((?:\\.|[^"\\])*)"|'([^']*)'|([^\r\n]*?)(?:[ \t]+#.*|[ \t\r]*)$)`)

func parseEnvFile(text string) map[string]string {
	env := map[string]string{}
	for _, match := range envFileLine.FindAllStringSubmatch(text, -1) {
		env[match[1]] = strings.NewReplacer(`\n`, "\n", `\"`, `"`, `\\`, `\`).Replace(match[2]) + match[3] + match[4]
	}
	return env
}

// pathFrom makes a path absolute.
func (m Machine) pathFrom(dir, path string) string {
	if path = m.expandHome(path); filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func (m Machine) expandHome(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return m.Home + path[1:]
	}
	return path
}
