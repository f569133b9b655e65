package packages

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

var npxGrammar = grammar{
	flags: `--yes|-y --no|-n --no-install --quiet|-q --silent|-s --verbose --prefer-online --prefer-offline --offline
		--ignore-scripts --ignore-existing --no-audit --no-fund --no-update-notifier --no-progress --legacy-peer-deps
		--force|-f --no-color --bun`,
	valued:   `--package|-p --registry --loglevel --reporter --cache --before --node-options --prefix`,
	scanOnly: `--bun`,
}

// withoutExec gives the arguments of `npm exec` and its like as npx would take them, or nil for another command.
func withoutExec(launcher string, args []string) []string {
	_, rest, _ := npxGrammar.read(launcher, args)
	if !hasSubcommand(launcher, rest, "npm exec", "npm x", "pnpm dlx", "yarn dlx", "bun x") {
		return nil
	}
	return append(slices.Clone(args[:len(args)-len(rest)]), rest[1:]...)
}

func (l *Launch) parseNpx(launcher string, args []string) error {
	options, args, err := npxGrammar.read(launcher, args)
	if err != nil {
		return err
	}
	if len(args) == 0 {
		return fmt.Errorf("%s is given no package", launcher)
	}
	r := &l.Request
	l.Kind, l.Args, r.Installer, l.prefix = Fetched, args[1:], NPM, l.Dir
	l.noteScanOnly(npxGrammar, options)
	for _, o := range options {
		switch o.name {
		case "--package":
			r.Specs, l.Program = append(r.Specs, l.anchorNpm(o.value)), args[0]
		case "--registry", "--before":
			r.Options = append(r.Options, o.name+"="+o.value)
		case "--offline", "--legacy-peer-deps":
			r.Options = append(r.Options, o.name)
		case "--no", "--no-install":
			r.neverFetch = true
		case "--prefix":
			l.prefix = filepath.Clean(l.absolute(o.value))
		case "--node-options":
			l.Env["NODE_OPTIONS"] = o.value
		}
	}
	if r.ProjectOptions = projectRegistries(l.prefix); r.Specs == nil {
		r.Specs = []string{l.anchorNpm(args[0])}
	}
	return nil
}

// anchorNpm makes a spec that is a path absolute, since the installer runs elsewhere.
func (l *Launch) anchorNpm(spec string) string {
	file, isFile := strings.CutPrefix(spec, "file:")
	if isFile || strings.HasPrefix(spec, ".") || isArchive(spec) && !strings.Contains(spec, ":") {
		return l.absolute(file)
	}
	return spec
}
