package packages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A DownloadError is an installer's failure.
type DownloadError struct {
	// Reason quotes nothing of the request but the package's name.
	Reason string
	// Output is the end of what the installer printed, without the credentials in its URLs.
	Output string
}

func (e *DownloadError) Error() string { return e.Reason }

// Installable says why the request won't be downloaded, if it won't.
func (r Request) Installable() error {
	if r.neverFetch {
		return errors.New("its package isn't installed, and the line forbids a download")
	}
	for _, spec := range r.Specs {
		if !r.installsWithoutRunning(spec) {
			return errors.New("it names a repository or a source folder, which can't be installed without running its code")
		}
	}
	return nil
}

func (r Request) install(ctx context.Context, into *Install) error {
	if err := r.Installable(); err != nil {
		return err
	}
	if r.newest && r.Installer != Pip && !slices.Contains(r.Options, "--offline") && os.Getenv("UV_OFFLINE") == "" {
		r.Options = append(slices.Clip(r.Options), map[Installer]string{NPM: "--prefer-online", UV: "--refresh-package=" + r.Name()}[r.Installer])
	}
	if r.Installer == NPM {
		return r.installNpm(ctx, into)
	}
	return r.installPython(ctx, into)
}

func (r Request) installsWithoutRunning(spec string) bool {
	if strings.HasPrefix(spec, "-") {
		return false
	}
	if r.Installer == NPM {
		return npmSpec.MatchString(spec) || isArchive(spec) && (filepath.IsAbs(spec) || strings.HasPrefix(spec, "http"))
	}
	return strings.HasSuffix(spec, ".whl") || pythonSpec.MatchString(spec) && !isArchive(spec)
}

func (r Request) installNpm(ctx context.Context, into *Install) error {
	// With a manifest here, npm takes this folder for the project. --prefix would also move its global settings.
	if err := os.WriteFile(filepath.Join(into.Root, "package.json"), []byte(`{"private":true}`), 0o600); err != nil {
		return err
	}
	// npm prepares a dependency from git by running its scripts, whatever --ignore-scripts says. Where it is too old
	// for --allow-git, it finds no git.
	args := slices.Concat([]string{"install"}, r.ProjectOptions, r.Options, []string{
		"--ignore-scripts", "--allow-git=none", "--git=" + filepath.Join(into.Root, "no-git"), "--global=false", "--save",
		"--save-prod", "--package-lock=false", "--bin-links", "--install-strategy=hoisted", "--no-audit", "--no-fund",
		"--no-update-notifier", "--no-progress", "--color=false", "--loglevel=error", "--",
	}, r.Specs)
	if err := r.run(ctx, into.Root, "npm", args...); err != nil {
		return err
	}
	into.Name = r.Name()
	if names := slices.Sorted(maps.Keys(readManifest(into.Root).Dependencies)); into.Name == "" && len(names) > 0 {
		into.Name = names[0]
	}
	if into.Version = readManifest(into.packageDir()).Version; into.Version == "" {
		return errors.New("npm ended well, but the package isn't there")
	}
	return nil
}

var neededPython = regexp.MustCompile(`Python\s*([<>=~]=?\d[\d.,<>=]*\d)`)

func (r Request) installPython(ctx context.Context, into *Install) error {
	err := r.makeEnvironment(ctx, into.Root)
	// As uvx does, look for another interpreter if the default one is too old.
	if failure, ok := errors.AsType[*DownloadError](err); ok && r.Installer == UV && r.Python == "" {
		if match := neededPython.FindStringSubmatch(failure.Output); match != nil {
			r.Python = match[1]
			err = r.makeEnvironment(ctx, into.Root)
		}
	}
	if err != nil || r.Name() == "" {
		return err
	}
	found := findDistribution(into.Root, r.Name())
	if found == nil {
		return fmt.Errorf("%s ended well, but the package isn't there", r.Installer)
	}
	into.Name, into.Version = found.name, found.version
	return nil
}

// makeEnvironment takes only wheels, since building anything else runs its code. Nor does it start the environment's
// Python once packages are in it, which would run their .pth files.
func (r Request) makeEnvironment(ctx context.Context, root string) error {
	python := pythonProgram(root, "python")
	if r.Installer == Pip {
		if err := r.run(ctx, root, cmp.Or(r.Python, "python3"), "-m", "venv", root); err != nil {
			return err
		}
		return r.run(ctx, root, python, slices.Concat([]string{"-m", "pip", "install"}, r.Options,
			[]string{"--only-binary=:all:", "--no-input", "--disable-pip-version-check", "--quiet", "--"}, r.Specs)...)
	}
	venv := []string{"venv", "--quiet", "--no-project", "--allow-existing", root}
	if r.Python != "" {
		venv = append(venv, "--python="+r.Python)
	}
	if slices.Contains(r.Options, "--offline") {
		venv = append(venv, "--offline")
	}
	hasRequirements := slices.ContainsFunc(r.Options, func(o string) bool { return strings.HasPrefix(o, "--requirements=") })
	if err := r.run(ctx, root, "uv", venv...); err != nil || len(r.Specs) == 0 && !hasRequirements {
		return err
	}
	return r.run(ctx, root, "uv", slices.Concat([]string{"pip", "install", "--python=" + python}, r.Options,
		[]string{"--no-build", "--no-compile-bytecode", "--link-mode=copy", "--color=never", "--no-progress", "--"}, r.Specs)...)
}

func (r Request) lookPath(program string) (string, error) {
	for _, name := range []string{filepath.Join(r.beside, program), program} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("installing it needs %s, which is not on PATH", filepath.Base(program))
}

func (r Request) run(ctx context.Context, dir, program string, args ...string) error {
	path, err := r.lookPath(program)
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	cmd.Env = cmd.Environ()
	if r.beside != "" { // npm finds node on PATH
		cmd.Env = append(cmd.Env, "PATH="+r.beside+string(os.PathListSeparator)+os.Getenv("PATH"))
	}
	for name, value := range r.Registry {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	output, err := cmd.CombinedOutput()
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	text := urlCredentials.ReplaceAllString(strings.TrimSpace(string(output[max(len(output)-2000, 0):])), "://***@")
	return &DownloadError{fmt.Sprintf("%s could not install %s: %s", r.Installer, cmp.Or(r.Name(), "its packages"), causeIn(text, err)), text}
}

var urlCredentials = regexp.MustCompile(`://[^/\s]*@`)

const unreachable = "the registry can't be reached"

var causes = []struct {
	sign  *regexp.Regexp
	cause string
}{
	{regexp.MustCompile(`EALLOWGIT|no-git`), "it depends on a git repository, which can't be installed without running its code"},
	{regexp.MustCompile(`usable\s+wheels|[Bb]uilding\s+(from\s+)?source`), "it or a dependency has no wheel, and building one would run its code"},
	{regexp.MustCompile(`E40[13]|40[13]\s+(Unauthorized|Forbidden)`), "the registry refused access"},
	{regexp.MustCompile(`ENOTFOUND|EAI_AGAIN|ECONN|ETIMEDOUT|ENOTCACHED|Failed\s+to\s+fetch|[Cc]onnection`), unreachable},
	{regexp.MustCompile(`E404|ETARGET|not\s+found\s+in|no\s+version\s+of|No matching distribution`), "there is no such package or version"},
	{regexp.MustCompile(`ENOSPC|No space left`), "the disk is full"},
}

func causeIn(output string, exit error) string {
	for _, known := range causes {
		if known.sign.MatchString(output) {
			return known.cause
		}
	}
	return exit.Error()
}
