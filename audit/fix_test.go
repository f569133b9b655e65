package audit

import (
	"strings"
	"testing"
)

func TestRewrittenCalls(t *testing.T) {
	js := func(body string) project {
		return project{"a.js": "import { exec, execSync } from 'child_process';\nimport { z } from 'zod';\n" +
			"server.tool('t', { ref: z.string(), n: z.number(), files: z.array(z.string()) }, ({ ref, n, files }) => {" + body + "});"}
	}
	for _, c := range []struct {
		source project
		want   string
	}{
		{js("exec(`git log ${ref}`)"), `execFile("git", ["log", ref])`},
		{js(`execSync('git log -n ' + n + ' --author="' + ref + '"')`), "execFileSync(\"git\", [\"log\", \"-n\", n, `--author=${ref}`])"},
		{js("exec(`git add ${files.join(' ')}`)"), `execFile("git", ["add", ...files])`},
		{js("const line = `git show ${ref}`; exec(line)"), `execFile("git", ["show", ref])`},
		{project{"a.py": "import os\n@mcp.tool()\ndef t(ref: str):\n    os.system(f'git log {ref}')\n"}, `subprocess.run(["git", "log", ref], timeout=30)`},

		// None of these has one right rewrite.
		{js("exec(`git log ${ref} | head`)"), ""},
		{js("exec(`cd ${ref}`)"), ""},
		{js("const range = `-n 5 ${ref}`; exec(`git log ${range}`)"), ""},
		{js("const line = `git log -n ${n} ${ref}`; exec(line)"), ""},
		{js("const run = (line) => exec(line); run(`git show ${ref}`); run(`git log ${ref}`)"), ""},
	} {
		finding := c.source.scan(t).Findings[0]
		if _, got, _ := strings.Cut(finding.SuggestedFix, "\n"); got != c.want || len(finding.Flows) == 0 {
			t.Errorf("%s\n got %s\nwant %s", finding.Snippet, got, c.want)
		}
	}
}
