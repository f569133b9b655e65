// Package access works out what a command may do to each path, and which Landlock rules come closest.
//
// Landlock can only allow, and a folder's rights reach all that is below it. To keep root/app/.env out of a grant of
// root, the folders that lead to it, root and root/app, get no right to read files, and their other entries get it one
// by one. Such folders are "split". What appears in one later has no rule, so a [Map] tells apart what the rules allow
// from what is granted but needs the supervisor.
package access

import (
	"path/filepath"
	"slices"
	"strings"
)

// Rights are what may be done to a file, or below a folder.
type Rights uint8

// The rights.
const (
	ReadFiles Rights = 1 << iota
	List
	Write
	Execute

	Read = ReadFiles | List
	all  = Read | Write | Execute
)

// An Origin is why a path is granted.
type Origin uint8

// The origins.
const (
	// Named is the operator's own word. It alone lifts the protection of the path that it names.
	Named Origin = iota
	// OwnCode is a server's project, found from its command line.
	OwnCode
	// Installed is a program, a runtime or its dependencies, which are not searched for protected paths.
	Installed
	// System is like Installed, but its path may hold links.
	System
	// Private is the command's own folder.
	Private
)

// A Grant gives rights to a file or a folder.
type Grant struct {
	Path   string
	Rights Rights
	Origin Origin
}

// Exceptions are what the operator keeps out of the grants, beside what is protected by default.
type Exceptions struct {
	// DenyRead and DenyWrite are globs. One that isn't absolute matches at any depth.
	DenyRead, DenyWrite []string
	// Fixed are absolute paths that are protected from change as by default.
	Fixed []string
	// Home is what "~" stands for in a repository's config.
	Home string
}

// PrivatePrefix and a number are the name of every command's private folder.
const PrivatePrefix = "shellguard-home-"

// Rights that a protected path loses.
const (
	hidden = all
	frozen = Write
)

var (
	hiddenNames = []string{
		".env", ".env~", ".npmrc", ".pypirc", ".netrc", ".git-credentials", ".ssh", ".gnupg", ".aws", ".kube",
		".mcp.json", ".claude.json", "claude_desktop_config.json", "managed-mcp.json",
	}
	// hiddenIn holds names that are secret only in a folder of a certain name.
	hiddenIn = map[string][]string{
		"config.json":     {".docker"},
		"mcp.json":        {".cursor", ".vscode", "user"},
		"mcp-config.json": {".copilot"},
		"mcp_config.json": {".codeium", "windsurf"},
		"config.toml":     {".codex", "codex"},
		"settings.json":   {".gemini"},
		// Clients' own logins
		".credentials.json": {".claude"},
		"auth.json":         {".codex"},
		"oauth_creds.json":  {".gemini"},
	}
	// clientSettings can't be created at the top of a grant either: the client would start what they name.
	clientSettings = []string{
		".mcp.json", ".claude.json", "claude_desktop_config.json", "managed-mcp.json",
		".claude", ".cursor", ".vscode", ".codex", ".gemini", ".copilot", ".codeium",
	}
	shellProfiles = []string{
		".profile", ".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases", ".zshrc", ".zshenv",
		".zprofile", ".zlogin", ".zlogout", ".kshrc", ".cshrc", ".tcshrc", ".login", "config.fish",
	}
	frozenNames = slices.Concat(clientSettings, shellProfiles, []string{".envrc", ".gitconfig"})
	// repositorySettings make git run a program, or lead it to a config that could.
	repositorySettings = []string{"hooks", "config", "config.worktree", "commondir"}
	dependencyFolders  = []string{"node_modules", "site-packages", "dist-packages"}
	// repositoryStores are large, and hold nothing that is protected.
	repositoryStores = []string{"objects", "refs", "logs", "lfs"}
)

var protectedNames = func() map[string]Rights {
	names := map[string]Rights{}
	for _, name := range frozenNames {
		names[name] = frozen
	}
	for _, name := range hiddenNames {
		names[name] = hidden
	}
	return names
}()

// byName gives the rights that an entry of a folder loses by default.
func byName(folder, name string) Rights {
	// Some file systems ignore case.
	name = strings.ToLower(name)
	switch {
	case name[0] != '.' && !strings.HasSuffix(name, ".json") && !strings.Contains(name, "config.") && !isPrivate(name):
		return 0
	case strings.HasPrefix(name, ".env."):
		if slices.Contains([]string{".example", ".sample", ".template"}, filepath.Ext(name)) {
			return 0
		}
		return hidden
	case strings.HasPrefix(name, ".claude.json."), isPrivate(name):
		return hidden
	case strings.HasSuffix(name, ".config.toml"):
		name = "config.toml"
	}
	if folders := hiddenIn[name]; folders != nil && slices.Contains(folders, strings.ToLower(filepath.Base(folder))) {
		return hidden
	}
	return protectedNames[name]
}

// settingsIn gives the names that can't be created in a folder that is granted.
func settingsIn(folder string) []string {
	names := slices.Clip(clientSettings)
	for name := range hiddenIn {
		if byName(folder, name) != 0 {
			names = append(names, name)
		}
	}
	return names
}

func isPrivate(name string) bool {
	number, ok := strings.CutPrefix(name, PrivatePrefix)
	return ok && strings.Trim(number, "0123456789") == ""
}

// IsSecret reports whether a path is, or lies in, one that is unreadable by default.
func IsSecret(path string) bool {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if byName(filepath.Dir(path), filepath.Base(path)) == hidden {
			return true
		}
	}
	return false
}

// IsShellProfile reports whether a shell runs a file of this name when it starts.
func IsShellProfile(name string) bool { return slices.Contains(shellProfiles, name) }
