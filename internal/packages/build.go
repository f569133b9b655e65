package packages

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

const (
	buildTimeout = 10 * time.Minute
	builtName    = "shellguard.built"
)

// Build finishes, once, an install that is about to be started: it runs npm's install scripts in the sandbox, where
// they can write only the install and have no network. Most servers do without them, so one that fails is only
// passed to note.
func (i *Install) Build(ctx context.Context, r Request, note func(string)) error {
	done := filepath.Join(i.Root, builtName)
	if i.Local || exists(done) {
		return nil
	}
	unlock, err := lockedfile.MutexAt(filepath.Join(i.Root, "shellguard.lock")).Lock()
	if err != nil {
		return err
	}
	defer unlock()
	if exists(done) {
		return nil
	}
	if r.Installer == UV {
		// The server can't write its bytecode, and would compile at every start. -S keeps .pth files from running.
		_ = r.run(ctx, i.Root, pythonProgram(i.Root, "python"), "-I", "-S", "-m", "compileall", "-qq", "-j0", "lib")
	}
	for _, dir := range withInstallScripts(i.Root) {
		name := readManifest(dir).Name
		note(fmt.Sprintf("running the install script of %s, confined and with no network", name))
		if err := i.runScripts(ctx, r, dir); err != nil && ctx.Err() == nil {
			note(fmt.Sprintf("the install script of %s failed (%v); going on without it", name, err))
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return os.WriteFile(done, nil, 0o600)
}

func withInstallScripts(root string) (dirs []string) {
	for _, dir := range glob(root, "node_modules/[^.@]*", "node_modules/@*/*") {
		if realPath(dir) != dir {
			continue
		}
		dirs = append(dirs, withInstallScripts(dir)...)
		scripts := readManifest(dir).Scripts
		if scripts["preinstall"]+scripts["install"]+scripts["postinstall"] != "" || exists(filepath.Join(dir, "binding.gyp")) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func (i *Install) runScripts(ctx context.Context, r Request, dir string) error {
	path, err := r.lookPath("npm")
	if err != nil {
		return err
	}
	npm, err := sandbox.FindProgram(path)
	if err != nil {
		return err
	}
	node, err := sandbox.FindProgram("node")
	if err != nil {
		return err
	}
	// node-gyp takes Node's headers from here, and not from the network.
	prefix := filepath.Dir(filepath.Dir(realPath(node.Path)))
	modules := filepath.Join(i.Root, "node_modules")
	spec := sandbox.Spec{
		Program: npm, Args: []string{"rebuild", "--offline", "--no-update-notifier", "--no-bin-links", "--", dir}, Dir: i.Root,
		Env: map[string]string{"npm_config_nodedir": prefix, "JOBS": "max"}, Stdout: io.Discard, Stderr: io.Discard,
	}
	spec.Grants.AllowProgram(npm)
	programs := slices.Concat(glob("/", "bin", "usr/bin", "usr/lib/gcc", "usr/libexec"), glob(nearestPackage(realPath(npm.Path)), "node_modules"), []string{modules})
	sources := slices.Concat(glob("/", "usr/include", "usr/share", "usr/local/include"), glob(prefix, "include"), []string{i.Root})
	for _, err := range []error{spec.Grants.AllowExec(programs...), spec.Grants.AllowRead(sources...), spec.Grants.AllowWrite(modules)} {
		if err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, buildTimeout)
	defer cancel()
	exit, err := sandbox.Run(ctx, spec)
	if err == nil && exit.Code != 0 {
		return fmt.Errorf("exit code %d", exit.Code)
	}
	return err
}
