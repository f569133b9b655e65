package main

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

//go:embed servers.json
var manifest []byte

// server points to a published MCP server. Its labels are model-labelled; the report is its author's work.
type server struct {
	ID, Language, Report string
	GitHub, NPM, Subdir  string
	// Vulnerable is a commit or a version in which input reaches each of Sinks, as Kind.
	Vulnerable, Kind string
	Sinks            []string
	// Complete is set where Sinks lists every such call.
	Complete bool
	// ShellFree is a commit or a version in which no input reaches a shell.
	ShellFree string
}

func servers() ([]server, error) {
	var list []server
	err := json.Unmarshal(manifest, &list)
	return list, err
}

// tree gives the folder that holds one version.
func (s server) tree(version string) (string, error) {
	return once(filepath.Join("trees", s.Language, s.ID+"@"+version[:min(12, len(version))]), func(dir string) error {
		if s.NPM == "" {
			return s.export(version, dir)
		}
		name, err := output(dir, "npm", "pack", "--silent", "--ignore-scripts", s.NPM+"@"+version)
		if err != nil {
			return err
		}
		tarball := filepath.Join(dir, strings.TrimSpace(string(name)))
		defer os.Remove(tarball)
		_, err = output(dir, "tar", "xzf", tarball, "--strip-components=1")
		return err
	})
}

func (s server) gitDir() (string, error) {
	name := strings.ReplaceAll(s.GitHub, "/", "+")
	if *clones == "" {
		return once(filepath.Join("clones", name), func(dir string) error {
			_, err := output(dir, "git", "clone", "--bare", "--quiet", "https://github.com/"+s.GitHub, ".")
			return err
		})
	}
	if heads, _ := filepath.Glob(filepath.Join(*clones, name, "*", "HEAD")); len(heads) == 1 {
		return filepath.Abs(filepath.Dir(heads[0]))
	}
	return filepath.Abs(filepath.Join(*clones, name))
}

var sourceOrManifest = regexp.MustCompile(`^100\d+ blob (\w+)\t(.*\.([cm]?[jt]sx?|py|go|mod|json|toml))$`)

// export writes a commit's sources and manifests alone, so that a clone without its large files will do.
func (s server) export(commit, dir string) error {
	git, err := s.gitDir()
	if err != nil {
		return err
	}
	listing, err := output(dir, "git", "--git-dir", git, "ls-tree", "-rz", commit, cmp.Or(s.Subdir, "."))
	if err != nil {
		return err
	}
	for row := range strings.SplitSeq(string(listing), "\x00") {
		match := sourceOrManifest.FindStringSubmatch(row)
		if match == nil || strings.Contains(match[2], "node_modules/") || !filepath.IsLocal(match[2]) {
			continue
		}
		text, err := output(dir, "git", "--git-dir", git, "cat-file", "blob", match[1])
		path := filepath.Join(dir, match[2])
		if err := cmp.Or(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, text, 0o644)); err != nil {
			return err
		}
	}
	return nil
}
