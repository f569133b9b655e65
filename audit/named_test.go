package audit

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestScanOfOneFileFollowsItsImports(t *testing.T) {
	const (
		tool = "import { run } from './run.js';\nserver.tool('t', {}, ({ p }) => run(p));\n"
		run  = "import { exec } from 'child_process';\nexec(other);\nexport const run = (line) =>\n  exec(line);\n"
	)
	for name, c := range map[string]struct {
		files      project
		path, want string
	}{
		"imported sink":   {project{"a.js": tool, "run.js": run}, "a.js", "run.js"},
		"no input":        {project{"a.js": strings.Replace(tool, "run(p)", "run(process.argv[2])", 1), "run.js": run}, "a.js", ""},
		"under a pragma":  {project{"a.js": tool, "run.js": run + "// shellguard:ignore-file\n"}, "a.js", ""},
		"broken import":   {project{"a.js": tool, "run.js": run + "let ("}, "a.js", "error:run.js"},
		"above the path":  {project{"src/a.js": strings.Replace(tool, "./", "../", 1), "run.js": run}, "src", "run.js"},
		"imported tool":   {project{"main.js": "import './a.js';", "a.js": tool, "run.js": run}, "main.js", "run.js"},
		"alias in config": {project{"a.js": strings.Replace(tool, "./", "@/", 1), "run.js": run, "jsconfig.json": `{"compilerOptions": {"paths": {"@/*": ["./*"]}}} // end`}, "a.js", "run.js"},
		"Python": {project{
			"a.py":   "from run import run\n@mcp.tool()\ndef t(p: str):\n    run(p)\n",
			"run.py": "import os\ndef run(line):\n    os.system(line)\n",
		}, "a.py", "run.py"},
	} {
		report, err := Scan(t.Context(), []string{c.path}, Options{Dir: c.files.write(t)})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, f := range report.Findings {
			got = append(got, f.File)
		}
		for _, failure := range report.Errors {
			got = append(got, "error:"+failure.File)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, want %q", name, got, c.want)
		}
	}
}

func TestRootsBoundImports(t *testing.T) {
	dir := project{
		"package.json": "{}",
		"run.js":       "export const run = (line) => require('child_process').exec(line);",
		"open/a.js":    "import { run } from '../run.js'; server.tool('t', {}, ({ v }) => run(v));",
	}.write(t)
	for root, want := range map[string]int{dir: 1, filepath.Join(dir, "open"): 0} {
		report, err := Scan(t.Context(), []string{"open/a.js"}, Options{Dir: dir, FlowsOnly: true, Roots: []string{root}})
		if err != nil || len(report.Findings) != want {
			t.Errorf("within %s: got %+v, %v; want %d findings", root, report, err, want)
		}
	}
}
