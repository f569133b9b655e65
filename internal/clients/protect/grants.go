package protect

import (
	"cmp"
	"maps"
	"net"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/clients"
	"github.com/mcp-shellguard/shellguard/internal/packages"
	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

// grantsShown gives what an entry shows that its server needs: its variables, reading the paths in its arguments, and
// the hosts of the URLs in either. The launcher's own options and registry are not the server's.
func grantsShown(s *clients.Server, launch packages.Launch) (grants []clients.Grant) {
	add := func(flag string, values ...string) {
		for _, value := range values {
			if grant := (clients.Grant{Flag: flag, Value: value}); !slices.Contains(grants, grant) {
				grants = append(grants, grant)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		if sandbox.CheckEnvNames(name) == nil {
			add("env", name)
		}
	}
	code, _ := launch.Code(launch.InProject(), s.Env) // without it, a script is granted like any file
	for _, arg := range launch.Args {
		if path := pathIn(s, launch.Dir, arg); path != "" && slices.Index(code.Paths, clients.RealPath(path)) != 0 {
			add("read", path)
		}
	}
	if slices.Contains(launch.Args, "-m") && launch.Kind == packages.Plain && code.Package == "" {
		// The module is an editable install or on PYTHONPATH, and Python lists its folder to find it.
		if len(code.Paths) > 0 && !sandbox.HoldsHome(clients.RealPath(code.Dir)) {
			add("read", code.Dir)
		}
	}
	for _, arg := range launch.Args {
		add("host", hostsIn(arg)...)
	}
	env := s.EnvWith(launch)
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if _, isRegistry := launch.Request.Registry[name]; !isRegistry {
			add("host", hostsIn(env[name])...)
		}
	}
	return grants
}

// pathIn gives the existing file or folder that an argument names, also as in --dir=PATH, or "".
func pathIn(s *clients.Server, dir, arg string) string {
	if s.FollowsWorkspace(arg) {
		return ""
	}
	if strings.HasPrefix(arg, "-") {
		_, arg, _ = strings.Cut(arg, "=")
	}
	path := sandbox.ExpandHome(strings.TrimPrefix(arg, "file://"))
	if !filepath.IsAbs(path) {
		// For a server of all projects, a relative path leads somewhere else in each.
		if arg == "" || !s.HasOwnDir && dir == s.Dir {
			return ""
		}
		path = filepath.Join(dir, path)
	}
	if !exists(path) {
		return ""
	}
	return filepath.Clean(path)
}

var (
	urlAuthority = regexp.MustCompile(`(?i)\b([a-z][a-z\d]*)(?:\+[a-z\d]+)?://(?:[^\s/?#]*@)?(\[[\da-f:.]+\]|[a-z\d][a-z\d._-]*)(?::(\d+))?(?:$|[\s/?#,;"'])`)
	usualPorts   = map[string]string{
		"postgres": "5432", "postgresql": "5432", "mysql": "3306", "mariadb": "3306", "redis": "6379", "rediss": "6379",
		"mongodb": "27017", "amqp": "5672", "amqps": "5671", "bolt": "7687", "neo4j": "7687", "mssql": "1433", "sqlserver": "1433",
		"nats": "4222", "ssh": "22", "sftp": "22", "ldap": "389", "ldaps": "636", "imaps": "993", "smtps": "465", "mqtt": "1883", "mqtts": "8883",
	}
)

func hostsIn(text string) (hosts []string) {
	for _, match := range urlAuthority.FindAllStringSubmatch(text, -1) {
		scheme, host := strings.ToLower(match[1]), strings.ToLower(match[2])
		if port := cmp.Or(match[3], usualPorts[scheme]); port != "" {
			host = net.JoinHostPort(strings.Trim(host, "[]"), port)
		} else if !slices.Contains([]string{"http", "https", "ws", "wss"}, scheme) {
			continue
		}
		if new(sandbox.Grants).AllowHosts(host) == nil {
			hosts = append(hosts, host)
		}
	}
	return hosts
}
