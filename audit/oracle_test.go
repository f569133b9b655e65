package audit_test

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mcp-shellguard/shellguard/audit"
)

const (
	// serversPerBatch share one scan, one process and one Go build.
	serversPerBatch = 600
	// failuresToShrink bounds the work on failures that no single piece explains.
	failuresToShrink = 40
	// leastArrivalRate keeps the test from passing on servers that crash before their sink.
	leastArrivalRate = 0.9
)

// An oracle runs servers of one language for real.
type oracle struct {
	language               string
	file                   string
	module, moduleHeader   string
	manifest, manifestText string
	// command runs in a folder with the files of LANGUAGE-runtime.txtar, and prints each marker that arrives.
	command []string
	// install gives the path and the text that a server's file has in that folder.
	install func(id int, file, source string) (path, text string)
}

var oracles = []oracle{
	{
		language: "js", file: "server.js", module: "lib.js",
		manifest: "package.json", manifestText: `{"type": "module"}`,
		command: []string{"node", "run.js"}, install: installInFolder,
	},
	{
		language: "python", file: "server.py", module: "lib.py",
		manifest: "pyproject.toml", manifestText: "[project]\nname = \"server\"\n",
		command: []string{cmp.Or(os.Getenv("SHELLGUARD_TEST_PYTHON"), "python3"), "-B", "run.py"}, install: installInFolder,
	},
	{
		language: "go", file: "main.go", module: "lib/lib.go", moduleHeader: "package lib\n",
		manifest: "go.mod", manifestText: "module example.com/server\n\ngo 1.25\n",
		command: []string{"go", "run", "-gcflags=-N -l", "-ldflags=-s -w", "."}, install: installInSharedPackage,
	},
}

var (
	numberedName  = regexp.MustCompile(`_\d\b`)
	arrivedMarker = regexp.MustCompile(`\$\(oracle(\d+)\)`)
)

func installInFolder(id int, file, source string) (path, text string) {
	return fmt.Sprintf("servers/%d/%s", id, file), source
}

// installInSharedPackage renames what a Go server declares, since one package compiles far faster than hundreds.
func installInSharedPackage(id int, file, source string) (path, text string) {
	text = strings.NewReplacer(
		`"os/exec"`, `"oracle/exec"`,
		`"example.org/kit"`, `"oracle/kit"`,
		`"example.com/server/lib"`, `"oracle/lib"`,
		`"github.com/modelcontextprotocol/go-sdk/mcp"`, `"oracle/mcp"`,
		"func main() {", fmt.Sprintf("func init() { servers[%d] = main_0 }\nfunc main_0() {", id),
	).Replace(source)
	return fmt.Sprintf("%s%d.go", strings.TrimSuffix(file, ".go"), id), numberedName.ReplaceAllString(text, fmt.Sprintf("${0}_%d", id))
}

// files gives the texts of a server by their names.
func (o oracle) files(source string) map[string]string {
	server, module, hasModule := strings.Cut(source, moduleHeading)
	files := map[string]string{o.file: server}
	if hasModule {
		files[o.module] = o.moduleHeader + module
	}
	return files
}

// A trial is a server, and what the runtime and the scan say of its one sink.
type trial struct {
	chain
	source  string
	arrived bool
	// crash is the last error that the server's tools raised.
	crash string
	// verdict is empty where the scan failed.
	verdict   audit.Verdict
	shellFlow bool
}

func (t trial) wronglyClear() bool { return t.arrived && t.verdict == audit.Clear }

// TestOracle requires that no call is clear at which a real runtime delivers a tool's input.
func TestOracle(t *testing.T) {
	count, seed := oracleSetting(t, "SHELLGUARD_ORACLE_COUNT", 200), oracleSetting(t, "SHELLGUARD_ORACLE_SEED", 1)
	only, err := regexp.Compile(os.Getenv("SHELLGUARD_ORACLE_CARRIERS"))
	if err != nil {
		t.Fatal(err)
	}
	for _, o := range oracles {
		t.Run(o.language, func(t *testing.T) {
			if _, err := exec.LookPath(o.command[0]); err != nil {
				if os.Getenv("CI") != "" {
					t.Fatal(err)
				}
				t.Skip(err)
			}
			g := readGrammar(t, o.language)
			g.carriers = slices.DeleteFunc(g.carriers, func(p *piece) bool { return !only.MatchString(p.name) })
			if len(g.carriers) == 0 {
				t.Skipf("no carrier matches %s", only)
			}
			pieces, chains := g.alone()
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			for range count {
				chains = append(chains, g.draw(random))
			}
			drawn := len(chains)
			for _, control := range g.controls {
				chains = append(chains, g.plain(control))
			}
			trials := o.try(t, g, chains)
			checkControls(t, g, trials[drawn:])
			checkArrivals(t, g, trials[:drawn], len(pieces))
			o.reportSmallest(t, g, reportByPiece(t, pieces, trials[:drawn]))
		})
	}
}

func oracleSetting(t *testing.T, name string, standard int) int {
	t.Helper()
	value, err := strconv.Atoi(cmp.Or(os.Getenv(name), strconv.Itoa(standard)))
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return value
}

// checkControls shows that the recorders don't see a marker everywhere, and that the scan can say clear.
func checkControls(t *testing.T, g *grammar, controls []trial) {
	t.Helper()
	for _, control := range controls {
		if control.arrived || control.verdict != audit.Clear {
			t.Errorf("%s: arrived %t, %s; want no marker and clear\n%s", g.name(control.chain), control.arrived, control.verdict, control.source)
		}
	}
}

// checkArrivals requires the marker to pass each piece alone, as the first trials hold them, and most of the others.
func checkArrivals(t *testing.T, g *grammar, trials []trial, alone int) {
	t.Helper()
	arrived, verdicts := 0, map[audit.Verdict]int{}
	for i, tried := range trials {
		if i < alone && tried.verdict == audit.Reached && !tried.shellFlow {
			t.Logf("reached, but with no shell flow: %s", g.name(tried.chain))
		}
		if i < alone && tried.verdict == audit.Undecided {
			t.Logf("undecided: %s", g.name(tried.chain))
		}
		if tried.arrived {
			arrived++
			verdicts[tried.verdict]++
		} else if i < alone {
			t.Errorf("the marker doesn't pass %s: %s\n%s", g.name(tried.chain), tried.crash, tried.source)
		}
	}
	t.Logf("%d carriers, %d servers; the marker arrived in %d: %d reached, %d undecided, %d clear",
		len(g.carriers), len(trials), arrived, verdicts[audit.Reached], verdicts[audit.Undecided], verdicts[audit.Clear])
	if float64(arrived) < leastArrivalRate*float64(len(trials)) {
		t.Errorf("the marker arrived in only %d of %d servers", arrived, len(trials))
	}
}

// reportByPiece reports the pieces that fail alone, as the first trials hold them, and gives the failures that hold none.
func reportByPiece(t *testing.T, pieces []*piece, trials []trial) (unexplained []chain) {
	t.Helper()
	failsAlone := func(p *piece) bool { return trials[slices.Index(pieces, p)].wronglyClear() }
	explained := map[*piece]int{}
	for _, tried := range trials[len(pieces):] {
		if !tried.wronglyClear() {
			continue
		}
		if at := slices.IndexFunc(tried.pieces, failsAlone); at >= 0 {
			explained[tried.pieces[at]]++
		} else {
			unexplained = append(unexplained, tried.chain)
		}
	}
	for i, p := range pieces {
		if failsAlone(p) {
			t.Errorf("wrongly clear: %s (alone, and in %d more)\n%s", p.name, explained[p], trials[i].source)
		}
	}
	return unexplained
}

// reportSmallest shrinks failures that need several pieces or an order, and reports each result once.
func (o oracle) reportSmallest(t *testing.T, g *grammar, failures []chain) {
	t.Helper()
	if len(failures) == 0 {
		return
	}
	t.Errorf("%d more servers are wrongly clear, only in a combination or an order", len(failures))
	slices.SortStableFunc(failures, byLength)
	var groups [][]chain
	for _, failure := range failures[:min(len(failures), failuresToShrink)] {
		groups = append(groups, g.smaller(failure))
	}
	trials, smallest := o.try(t, g, slices.Concat(groups...)), map[string]chain{}
	for i, group := range groups {
		c := failures[i]
		if at := slices.IndexFunc(trials[:len(group)], trial.wronglyClear); at >= 0 {
			c = group[at]
		}
		smallest[g.name(c)], trials = c, trials[len(group):]
	}
	for _, name := range slices.Sorted(maps.Keys(smallest)) {
		t.Errorf("wrongly clear: %s\n%s", name, g.source(smallest[name]))
	}
}

// try runs and scans each chain.
func (o oracle) try(t *testing.T, g *grammar, chains []chain) []trial {
	t.Helper()
	trials := make([]trial, len(chains))
	for i, c := range chains {
		trials[i] = trial{chain: c, source: g.source(c)}
	}
	for batch := range slices.Chunk(trials, serversPerBatch) {
		o.run(t, batch)
		o.scan(t, batch)
	}
	return trials
}

func (o oracle) run(t *testing.T, trials []trial) {
	t.Helper()
	dir := t.TempDir()
	for _, file := range readOracleArchive(t, o.language+"-runtime") {
		writeOracleFile(t, filepath.Join(dir, file.Name), string(file.Data))
	}
	for id, tried := range trials {
		for file, source := range o.files(tried.source) {
			path, text := o.install(id, file, source)
			writeOracleFile(t, filepath.Join(dir, path), text)
		}
	}
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), o.command[0], o.command[1:]...)
	command.Dir, command.Stderr, command.Env = dir, &stderr, append(os.Environ(), "GOWORK=off", "GOFLAGS=", "CGO_ENABLED=0")
	stdout, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, &stderr)
	}
	for _, marker := range arrivedMarker.FindAllSubmatch(stdout, -1) {
		id, _ := strconv.Atoi(string(marker[1]))
		trials[id].arrived = true
	}
	for line := range strings.Lines(stderr.String()) {
		number, crash, _ := strings.Cut(line, " crashed: ")
		if id, err := strconv.Atoi(number); err == nil {
			trials[id].crash = strings.TrimSpace(crash)
		}
	}
}

// scan sees each server as a package of its own, and none of the runtime's files.
func (o oracle) scan(t *testing.T, trials []trial) {
	t.Helper()
	dir, ids := t.TempDir(), map[string]int{}
	for id, tried := range trials {
		folder := fmt.Sprint("server", id)
		writeOracleFile(t, filepath.Join(dir, folder, o.manifest), o.manifestText)
		for file, source := range o.files(tried.source) {
			writeOracleFile(t, filepath.Join(dir, folder, file), source)
			ids[folder+"/"+file] = id
		}
		// A call without a finding is clear.
		trials[id].verdict = audit.Clear
	}
	report, err := audit.Scan(t.Context(), nil, audit.Options{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	for _, failure := range report.Errors {
		if id, ok := ids[failure.File]; ok {
			trials[id].verdict = ""
			failure.Message += "\n" + trials[id].source
		}
		t.Error(failure)
	}
	for _, finding := range report.Findings {
		tried := &trials[ids[finding.File]]
		if line := strings.Split(tried.source, "\n")[finding.Line-1]; !strings.HasSuffix(finding.File, o.file) || !strings.HasSuffix(line, " sink") {
			continue
		}
		if len(finding.Flows) > 0 {
			tried.verdict = audit.Reached
			tried.shellFlow = tried.shellFlow || slices.ContainsFunc(finding.Flows, func(f audit.Flow) bool { return f.Kind == "shell" })
		} else if finding.Verdict == audit.Undecided {
			tried.verdict = audit.Undecided
		}
	}
}

func writeOracleFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}
