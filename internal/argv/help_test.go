//go:build unix

package argv

import (
	"flag"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

var update = flag.Bool("update", false, "rewrite values.txt from the help of the installed programs")

// A source is a way to get one program's help.
type source struct {
	program string
	// help holds the arguments that print it, "--help" by default. Several are separated by |.
	help string
	// subcommands lists them, or is * if the help does.
	subcommands string
	// usage is true where the options stand in brackets, and not in a table.
	usage bool
	// choices is true where a row such as "-p, --indicator-style=slash" says what a flag stands for.
	choices bool
	// wrong lists the options that the help misdescribes, or that it describes in a way that isn't read here.
	wrong string
}

var sources = func() []source {
	all := []source{
		{program: "git", help: "-h", wrong: "--exec-path", subcommands: `add am annotate apply archive blame branch cat-file check-ignore checkout cherry
			cherry-pick clean clone commit commit-tree config count-objects describe difftool fetch for-each-ref format-patch fsck gc grep
			hash-object init log ls-files ls-remote ls-tree merge merge-base mv name-rev notes prune pull push rebase reset restore revert rm
			shortlog show show-branch show-ref status switch symbolic-ref tag update-index update-ref verify-commit verify-tag`},
		{program: "docker", subcommands: "*"},
		{program: "docker-compose", subcommands: "*"},
		{program: "kubectl", help: "--help|options", subcommands: "*", wrong: "--dry-run --cascade --validate"},
		{program: "helm", subcommands: "*"},
		{program: "gh", subcommands: "*"},
		{program: "uv", help: "-h", subcommands: "*"},
		{program: "uvx", help: "-h"},
		{program: "pip", subcommands: "*"},
		{program: "cargo", subcommands: "add bench build check clean doc fetch init install metadata new publish remove run search test tree update"},
		{program: "go", help: "help build|help testflag"},
		{program: "npm", help: "-l", usage: true},
		{program: "tmux", help: "-h", usage: true, subcommands: "*"},
		{program: "ssh", help: " ", usage: true},
		{program: "scp", help: " ", usage: true},
		{program: "tcpdump", help: "-h", usage: true},
		{program: "pandoc"},
		{program: "adb", wrong: "-H -P"},
		{program: "sqlite3", help: "-help"},
		{program: "nmap", help: "-h", wrong: "-T"},
		{program: "curl", help: "--help all", wrong: "-h"},
		{program: "ls", choices: true},
		{program: "readelf", choices: true},
		{program: "sort", choices: true, wrong: "--check"},
		{program: "strace", choices: true, wrong: "--quiet -tt"},
		{program: "sudo", wrong: "-h"},
		{program: "objdump", choices: true, wrong: "-EB -EL"},
		{program: "file", wrong: "-P --parameter"},
		{program: "nice", wrong: "-20"},
		{program: "nsenter", wrong: "-W."},
		{program: "psql", wrong: "-1 --single-transaction"},
		{program: "rsync", wrong: "-h"},
		{program: "tar", wrong: "-b20 -f-"},
		{program: "yt-dlp", wrong: "-x"},
		{program: "mariadb"},
		{program: "rg", help: "-h"},
		{program: "screen", wrong: "-d -D -dmS"},
		{program: "latexmk"},
	}
	for name := range strings.FieldsSeq(`cat chmod chown cp cut df diff du env fd flock gawk gdb grep head ionice ln make man mkdir mv
		nm node prlimit rm rmdir runuser script sed setpriv split stat stdbuf strings su tail tee
		timeout touch uniq unshare wc wget xargs`) {
		all = append(all, source{program: name})
	}
	return all
}()

// A help says of each option whether it takes the next word.
type help map[string]bool

var (
	optionName = `--?(?:\[no-\])?[A-Za-z0-9][\w.-]*`
	// The names, and what follows them up to the description.
	tableRow = regexp.MustCompile(`(?m)^(?: {0,8}|\t)(` + optionName + `.*)$`)
	rowName  = regexp.MustCompile(`^(` + optionName + `)(?:/[\w-]+)*(?:\.\.\.)?`)
	// What stands for a value: <file>, FILE, =file, (a|b), {a,b}, or a last word such as "string".
	rowValue     = regexp.MustCompile(`^(?:=[^\s,]+|=| (?:<[^>]*>|[({"'][^)}]*[)}"']|\[[^]\s]*\][^\s\[\],]|[A-Z][A-Z0-9_:=|.@\[\]-]+\b|[A-Z]\b)[^\s,]*| [a-z][\w:=|/,.\[\]-]*(?:\s\s|\t|$))`)
	oneChoice    = regexp.MustCompile(`^=[a-z][a-z,-]*$`)
	cobraDefault = regexp.MustCompile(`^ \w+\[=`)
	rowNext      = regexp.MustCompile(`^(?:\[[^]]*\]+| \[[^]]*\]+)?(?:,\s+|\s+)`)
	usageItem    = regexp.MustCompile(`\[ ?(` + optionName + `(?: ?\| ?` + optionName + `)*)( [^\s\]|])?`)

	commandsHeading = regexp.MustCompile(`(?i)^(\S.*)?commands( \(\w+\))?:?$`)
	commandRow      = regexp.MustCompile(`^  ([a-z][a-z-]*):?\s+\S`)
	flagsHeading    = regexp.MustCompile(`(?mi)^(\w+ ){0,2}(flags|options):?$|^The following options`)
)

// note records one mention of an option. A long one that is also written without a value has an optional one.
func (h help) note(name string, takesValue bool) {
	before, seen := h[name]
	if strings.HasPrefix(name, "--") {
		h[name] = takesValue && (before || !seen)
	} else {
		h[name] = takesValue || before
	}
}

func (h help) readTable(text string, s source) {
	if s.program == "pandoc" { // which indents a row that has no short name
		text = regexp.MustCompile(`(?m)^ +`).ReplaceAllString(text, "")
	}
	for _, row := range tableRow.FindAllStringSubmatch(text, -1) {
		var names []string
		own, shared, optional, rest := map[string]bool{}, false, false, row[1]
		for m := rowName.FindStringSubmatch(rest); m != nil; m = rowName.FindStringSubmatch(rest) {
			name := strings.Replace(m[1], "[no-]", "", 1)
			names, rest = append(names, name), rest[len(m[0]):]
			value := strings.TrimRight(rowValue.FindString(rest), " \t")
			rest = rest[len(value):]
			switch {
			case strings.HasPrefix(rest, "[=") || strings.Contains(value, `[="`) || cobraDefault.MatchString(value):
				optional = true
			case listed("=false: =true:", value), s.program == "latexmk" && strings.HasPrefix(value, "="):
			case s.choices && oneChoice.MatchString(value):
				own[name] = true
			case value != "":
				own[name], shared = true, true
			}
			rest = rest[len(rowNext.FindString(rest)):]
		}
		for _, name := range names {
			h.note(name, own[name] || shared && !optional)
		}
	}
}

func (h help) readUsage(text string, clusters bool) {
	for _, item := range usageItem.FindAllStringSubmatch(text, -1) {
		names := strings.Split(strings.ReplaceAll(item[1], " ", ""), "|")
		for i, name := range names {
			if !clusters || len(name) == 2 || name[1] == '-' {
				h.note(name, item[2] != "" && (len(name) == 2 || i == len(names)-1))
				continue
			}
			for _, letter := range name[1:] {
				h.note("-"+string(letter), false)
			}
		}
	}
}

func subcommandsIn(text string) (names []string) {
	inList := false
	for line := range strings.SplitSeq(text, "\n") {
		if line != "" && line[0] != ' ' {
			inList = commandsHeading.MatchString(line) && !strings.HasPrefix(line, "ALIAS")
		} else if m := commandRow.FindStringSubmatch(line); m != nil && inList && !listed("help completion", m[1]) {
			names = append(names, m[1])
		}
	}
	return names
}

// run gives what the program prints, with a home of its own and no server to talk to.
func (s source) run(home string, args ...string) string {
	cmd := exec.Command(s.program, args...)
	cmd.Dir = home
	cmd.Env = append(os.Environ(), "HOME="+home, "XDG_CONFIG_HOME="+home, "XDG_CACHE_HOME="+home, "XDG_STATE_HOME="+home, "LC_ALL=C", "NO_COLOR=1",
		"COLUMNS=200", "DOCKER_HOST=unix://"+home+"/none", "KUBECONFIG="+home+"/none", "DO_NOT_TRACK=1", "GH_TELEMETRY=0", "GH_NO_UPDATE_NOTIFIER=1",
		"npm_config_update_notifier=false", "PIP_DISABLE_PIP_VERSION_CHECK=1", "GOTOOLCHAIN=local", "GOTELEMETRY=off", "RUSTUP_HOME="+rustupHome)
	out, _ := cmd.CombinedOutput() // many exit with an error after their usage
	return string(out)
}

var rustupHome = filepath.Join(os.Getenv("HOME"), ".rustup")

// read adds the help of a command and of all below it.
func (s source) read(home string, words []string, into map[string]help) {
	text := ""
	for i, args := range strings.Split(s.help, "|") {
		if i == 0 || len(words) == 0 {
			text += s.run(home, slices.Concat(words, strings.Fields(args))...)
		}
	}
	h := help{}
	into[strings.Join(append([]string{s.program}, words...), " ")] = h
	switch at := flagsHeading.FindStringIndex(text); {
	case s.usage:
		h.readUsage(text, s.program != "npm")
	case at != nil && s.subcommands == "*": // the examples before it are no table
		h.readTable(text[at[0]:], s)
	case s.subcommands != "*":
		h.readTable(text, s)
	}
	switch {
	case s.program == "tmux":
		for line := range strings.Lines(s.run(home, "-S", home+"/socket", "-f", os.DevNull, "list-commands")) {
			name, _, _ := strings.Cut(line, " ")
			into["tmux "+name] = help{}
			into["tmux "+name].readUsage(line, true)
		}
	case s.subcommands == "*" && len(words) < 3:
		for _, name := range subcommandsIn(text) {
			s.read(home, append(slices.Clip(words), name), into)
		}
	case s.subcommands != "*" && len(words) == 0:
		for name := range strings.FieldsSeq(s.subcommands) {
			s.read(home, []string{name}, into)
		}
	}
}

// readerAfter returns the reader that has just read the words of a command.
func readerAfter(command string) *reader {
	var args []arg
	for word := range strings.FieldsSeq(command) {
		args = append(args, arg{text: word})
	}
	name, p := lookup(args[0].text)
	r := context{uses: new([]Use), name: name}.reader(p, args[1:])
	r.read()
	return r
}

// A flag that is taken to have a value hides the input after it. A value that isn't listed is a false alarm.
func TestTablesAgreeWithHelp(t *testing.T) {
	if testing.Short() {
		t.Skip("starts about 700 programs")
	}
	var lock sync.Mutex
	found := map[string]help{}
	t.Run("program", func(t *testing.T) {
		for _, s := range sources {
			t.Run(s.program, func(t *testing.T) {
				t.Parallel()
				if _, err := exec.LookPath(s.program); err != nil && (*update || os.Getenv("CI") != "") {
					t.Fatal(err)
				} else if err != nil {
					t.Skip(err)
				}
				if s.help == "" {
					s.help = "--help"
				}
				home, helps := t.TempDir(), map[string]help{}
				if s.program == "git" {
					s.run(home, "init", "--quiet")
				}
				s.read(home, nil, helps)
				for _, h := range helps {
					maps.DeleteFunc(h, func(name string, _ bool) bool {
						return listed(s.wrong+" --help", name)
					})
				}
				lock.Lock()
				maps.Copy(found, helps)
				lock.Unlock()
				if !*update {
					compare(t, helps)
				}
			})
		}
	})
	if *update && !t.Failed() {
		if err := os.WriteFile("values.txt", []byte(format(found)), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func compare(t *testing.T, helps map[string]help) {
	var options int
	var missing []string
	for _, command := range slices.Sorted(maps.Keys(helps)) {
		r := readerAfter(command)
		if _, known := listings()[command]; !known && r.guessing {
			missing = append(missing, command)
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(helps[command])) {
			options++
			switch takesValue := helps[command][name]; {
			case takesValue && !r.takesValue(name) && !listed(r.attached, name):
				missing = append(missing, command+" "+name)
			case !takesValue && r.takesValue(name) && !r.describes(name):
				t.Errorf("%s %s takes no value, so it hides the next word", command, name)
			}
		}
	}
	// A newer release brings options of its own, which cost a false alarm and never a miss.
	if options == 0 || len(missing) > options/20 {
		t.Errorf("of %d options, the tables lack %q; run this test with -update", options, missing)
	}
	t.Logf("%d options; the tables lack %q", options, missing)
}

// format writes one line for all the commands of a program that have the same options.
func format(found map[string]help) string {
	for command, h := range maps.Clone(found) {
		if rest, ok := strings.CutPrefix(command, "docker-compose"); ok {
			found["docker compose"+rest] = h
		}
	}
	type group struct{ program, values string }
	var order []group
	commands := map[group][]string{}
	for _, command := range slices.Sorted(maps.Keys(found)) {
		name, _, isSubcommand := strings.Cut(command, " ")
		_, p := lookup(name)
		g := group{program: strings.TrimSuffix(name, "-compose")}
		for _, option := range slices.Sorted(maps.Keys(found[command])) {
			if found[command][option] && (!isSubcommand || !p.inherits || !found[name][option]) {
				g.values += " " + option
			}
		}
		if commands[g] == nil {
			order = append(order, g)
		}
		commands[g] = append(commands[g], command)
	}
	text := "# The options that take the next word, by each program's own help.\n# To write this file, run go test ./internal/argv -update\n"
	for _, g := range order {
		text += strings.Join(commands[g], ", ") + ":" + g.values + "\n"
	}
	return text
}
