package audit

import (
	"io/fs"
	"path/filepath"
	"sync"

	"github.com/mcp-shellguard/shellguard/internal/audit/lang"
	"github.com/mcp-shellguard/shellguard/internal/audit/lang/js"
	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

// role is what an installed package is to a scan that follows dependencies.
type role int

const (
	// bystander stays unknown code, which keeps whatever it is given.
	bystander role = iota
	runsCommands
	servesTools
)

var (
	toolWords       = lang.NewWords("tools/call", "CallToolRequestSchema", "registerTool", "McpServer", "FastMCP", "mcp.server", "inputSchema")
	pythonSinkWords = lang.NewWords("subprocess", "os.system", "os.popen", "create_subprocess_exec", "create_subprocess_shell")
)

func anywhere(string, int) bool { return true }

func (f *files) FollowsDependencies() bool { return f.opts.Dependencies }

func (f *files) Follow(installed string) string {
	dir := source.RealPath(installed)
	if !f.opts.Dependencies || !f.opts.mayRead(dir) {
		return ""
	}
	for _, root := range f.Roots {
		if source.Within(root, dir) && source.InstalledPackage(dir) == source.InstalledPackage(root) {
			return dir
		}
	}
	known, _ := f.installed.LoadOrStore(dir, sync.OnceValue(func() role { return f.roleOf(dir) }))
	if known.(func() role)() == bystander {
		return ""
	}
	f.addProject(dir)
	return dir
}

// roleAround gives the role of the followed package that holds path, if one does.
func (f *files) roleAround(path string) role {
	for ; f.opts.Dependencies && path != filepath.Dir(path); path = filepath.Dir(path) {
		if known, ok := f.installed.Load(path); ok {
			return known.(func() role)()
		}
	}
	return bystander
}

// roleOf searches a package's text, which costs far less than parsing it.
func (f *files) roleOf(dir string) (found role) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		language := source.LanguageOf(path)
		switch {
		case err == nil && entry.IsDir() && entry.Name() == "node_modules":
			return fs.SkipDir
		case err != nil || !entry.Type().IsRegular() || language == "":
			return nil // a file that is imported reports its own failure
		}
		text, err := f.Tree.Read(path)
		if toolWords.In(text, anywhere) {
			found = servesTools
			return fs.SkipAll
		}
		if found == bystander && (err != nil || language == source.JavaScript && js.NamesSink(text) ||
			language == source.Python && pythonSinkWords.In(text, anywhere)) {
			found = runsCommands
		}
		return nil
	})
	return found
}
