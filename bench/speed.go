package main

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

var (
	peers = []string{"@ast-grep/cli@0.51.3", "oxlint@1.100.0"}
	// dependencies make a node_modules of about 80 MB of source.
	dependencies = []string{"@modelcontextprotocol/sdk@1.32.3", "eslint@9.39.5", "execa@9.6.1", "express@5.3.0", "jest@30.5.2", "lodash@4.18.1", "prettier@3.10.3", "typescript@5.9.3", "webpack@5.114.5"}
	// largeServers have many tools that share much code and state.
	largeServers = []server{
		{ID: "react-native", Language: "large", NPM: "react-native-ai-debugger", Vulnerable: "2.12.3"},
		{ID: "containerization", Language: "large", NPM: "containerization-assist-mcp", Vulnerable: "1.2.0"},
	}
	astGrepPatterns = []string{"exec($$$)", "execSync($$$)", "spawn($$$)", "$M.execSync($$$)", `require("child_process")`}
)

const (
	typicalServer = "k8s-shell@e4a68628c53a"
	largeBundle   = "git-mcp-arg@2.15.1"
)

// job is one command to time.
type job struct {
	name, dir string
	argv      []string
}

func install(name string, packages []string) (string, error) {
	return once(name, func(dir string) error {
		_, err := output(dir, "npm", append([]string{"install", "--prefix", ".", "--ignore-scripts", "--no-audit", "--no-fund"}, packages...)...)
		return err
	})
}

// javaScriptTrees gives the folder that holds every version of every JavaScript server.
func javaScriptTrees() (string, error) {
	list, err := servers()
	for _, s := range list {
		for _, version := range []string{s.Vulnerable, s.ShellFree} {
			if s.Language == "js" && version != "" && err == nil {
				_, err = s.tree(version)
			}
		}
	}
	return filepath.Join(*cache, "trees", "js"), err
}

func astGrepRules() string {
	var rules []string
	for _, language := range []string{"JavaScript", "TypeScript"} {
		for i, pattern := range astGrepPatterns {
			rules = append(rules, fmt.Sprintf("{id: %s%d, language: %[1]s, rule: {pattern: '%[3]s'}}", language, i, pattern))
		}
	}
	return strings.Join(rules, "\n---\n")
}

func speed(shellguard string) error {
	trees, treesErr := javaScriptTrees()
	tools, toolsErr := install("peers", peers)
	project, projectErr := install("project", dependencies)
	if err := cmp.Or(treesErr, toolsErr, projectErr); err != nil {
		return err
	}
	// With no install script, ast-grep's program is found in its platform's package.
	astGrep, _ := filepath.Glob(filepath.Join(tools, "node_modules", "@ast-grep", "cli-*", "ast-grep"))
	if len(astGrep) == 0 {
		return errors.New("ast-grep has no program for this platform")
	}
	scan := func(dir string, flags ...string) job {
		return job{"shellguard", dir, append([]string{shellguard, "scan", "--format", "json"}, flags...)}
	}
	oxlint := []string{filepath.Join(tools, "node_modules", ".bin", "oxlint"), "--no-ignore", "-A", "all", "-D", "no-eval", "--silent", "node_modules"}
	matching := func(dir string) job {
		return job{"ast-grep, 5 patterns", dir, []string{astGrep[0], "scan", "--json=stream", "--inline-rules", astGrepRules()}}
	}
	fmt.Println("| Input | Program | CPU s | Wall s | Peak MB |\n|---|---|---|---|---|")
	for _, s := range largeServers {
		dir, err := s.tree(s.Vulnerable)
		if err == nil {
			err = compare(s.NPM, scan(dir), matching(dir))
		}
		if err != nil {
			return err
		}
	}
	return cmp.Or(
		compare("The JavaScript servers", scan(trees), matching(trees)),
		compare("node_modules", scan(project, "--no-ignore"), job{"oxlint, 1 rule", project, oxlint}),
		compare("A typical server", scan(filepath.Join(trees, typicalServer)), job{"node -e 0", trees, []string{"node", "-e", "0"}}),
		compare("The 7 MB bundle", scan(filepath.Join(trees, largeBundle))),
	)
}

type sample struct {
	cpu, wall time.Duration
	peak      int64
}

// compare runs the jobs in turn, several times, and prints the median of each figure.
func compare(input string, jobs ...job) error {
	samples := make([][]sample, len(jobs))
	for range *runs {
		for i, j := range jobs {
			command := exec.Command(j.argv[0], j.argv[1:]...)
			command.Dir = j.dir
			start := time.Now()
			// Each of them exits 1 when it has found something.
			if err := command.Run(); err != nil && command.ProcessState.ExitCode() != 1 {
				return fmt.Errorf("%s on %s: %w", j.name, input, err)
			}
			state := command.ProcessState
			samples[i] = append(samples[i], sample{state.UserTime() + state.SystemTime(), time.Since(start), peakBytes(state)})
		}
	}
	for i, j := range jobs {
		fmt.Printf("| %s | %s | %.3f | %.3f | %.0f |\n", input, j.name,
			median(samples[i], func(s sample) float64 { return s.cpu.Seconds() }),
			median(samples[i], func(s sample) float64 { return s.wall.Seconds() }),
			median(samples[i], func(s sample) float64 { return float64(s.peak) / 1e6 }))
	}
	return nil
}

func median(samples []sample, figure func(sample) float64) float64 {
	figures := make([]float64, len(samples))
	for i, s := range samples {
		figures[i] = figure(s)
	}
	slices.Sort(figures)
	return figures[len(figures)/2]
}
