package syntax

import (
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"
)

var (
	wholeLibrary = flag.Bool("whole-library", false, "compare with CPython on every file of the library, not on a sample")
	library      = flag.String("library", "", "the folder to compare on, in place of the interpreter's standard library")
)

// python returns the interpreter to compare with, its minor version and its standard library.
func python(tb testing.TB) (path string, minor int, stdlib string) {
	tb.Helper()
	path, named := os.LookupEnv("SHELLGUARD_TEST_PYTHON")
	giveUp := tb.Fatalf
	if !named {
		path, giveUp = "python3", tb.Skipf
	}
	out, err := exec.Command(path, "-c", "import sys, sysconfig; print(sys.version_info[1], sysconfig.get_path('stdlib'))").Output()
	version, stdlib, _ := strings.Cut(strings.TrimSpace(string(out)), " ")
	// Before 3.12, the positions inside f-strings are not exact.
	if minor, _ = strconv.Atoi(version); err != nil || minor < 12 {
		giveUp("%s is not Python 3.12 or later (%v); name one in SHELLGUARD_TEST_PYTHON", path, err)
	}
	return path, minor, stdlib
}

func pythonFiles(tb testing.TB, root string) (paths []string) {
	tb.Helper()
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.HasSuffix(path, ".py") {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil || len(paths) == 0 {
		tb.Fatalf("no Python file in %s: %v", root, err)
	}
	return paths
}

// We must accept and refuse what CPython does, and agree on the kind, span and detail of every node.
func TestAgainstCPython(t *testing.T) {
	interpreter, minor, root := python(t)
	if *library != "" {
		root = *library
	}
	paths := []string{"testdata/grammar.py"}
	if minor >= 14 {
		paths = append(paths, "testdata/grammar314.py")
	}
	all := pythonFiles(t, root)
	for i, path := range all {
		if *wholeLibrary || i%(len(all)/50+1) == 0 {
			paths = append(paths, path)
		}
	}
	dir := t.TempDir()
	for i, source := range append(slices.Clone(unusualLayouts), refusedSources()...) {
		path := filepath.Join(dir, strconv.Itoa(i)+".py")
		if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
			t.Fatal(err)
		}
		paths = append(paths, path)
	}

	cmd := exec.CommandContext(t.Context(), interpreter, "-I", "testdata/describe.py")
	cmd.Stdin, cmd.Stderr = strings.NewReader(strings.Join(paths, "\n")+"\n"), os.Stderr
	out, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	var accepted, refused, nodes, calls int
	for decoder := json.NewDecoder(out); decoder.More(); {
		var theirs struct {
			Path, Source, Error string
			Nodes               []string
		}
		if err := decoder.Decode(&theirs); err != nil {
			t.Fatal(err)
		}
		file, err := Parse(theirs.Source)
		switch {
		case err != nil && theirs.Error != "":
			refused++
		case err != nil:
			t.Errorf("%s:%v, but CPython accepts it", theirs.Path, err)
		case theirs.Error != "":
			t.Errorf("%s: accepted, but CPython says %s", theirs.Path, theirs.Error)
		default:
			if diff := difference(theirs.Source, describe(file), theirs.Nodes); diff != "" {
				t.Errorf("%s: %s", theirs.Path, diff)
			}
			accepted++
			nodes += len(theirs.Nodes)
			for _, n := range theirs.Nodes {
				if strings.HasPrefix(n, "Call ") {
					calls++
				}
			}
		}
	}
	if err := cmd.Wait(); err != nil || calls == 0 {
		t.Fatalf("CPython found %d calls: %v", calls, err)
	}
	t.Logf("Python 3.%d: %d files accepted, %d refused by both; %d nodes, %d of them calls", minor, accepted, refused, nodes, calls)
}

// difference names a node that only one side has.
func difference(source string, ours, theirs []string) string {
	balance := map[string]int{}
	for side, nodes := range [][]string{ours, theirs} {
		for _, n := range nodes {
			balance[withoutKnownGaps(source, n)] += 1 - 2*side
		}
	}
	var odd []string
	for n, count := range balance {
		if count != 0 {
			odd = append(odd, fmt.Sprintf("%+d of %.100q", count, n))
		}
	}
	slices.Sort(odd)
	return strings.Join(odd[:min(len(odd), 4)], ", ")
}

// withoutKnownGaps drops the detail that we document as different: \N{...} and names that NFKC may change.
// It also drops the span of text, which inside f-strings varies between releases of CPython.
func withoutKnownGaps(source, node string) string {
	fields := strings.SplitN(node, " ", 4)
	switch {
	case fields[0] == "Constant" && strings.HasPrefix(fields[3], "s"):
		if fields[3] == "s" || strings.Contains(source, `\N{`) {
			return ""
		}
		return fields[3]
	case fields[0] == "Name":
		start, _ := strconv.Atoi(fields[1])
		end, _ := strconv.Atoi(fields[2])
		if utf8.RuneCountInString(source[start:end]) != end-start {
			return strings.Join(fields[:3], " ")
		}
	}
	return node
}

// describe lists the nodes of file as testdata/describe.py does.
func describe(file *File) (nodes []string) {
	for _, s := range file.Body {
		Inspect(s, func(n Node) bool {
			kind, detail := describeNode(n)
			nodes = append(nodes, fmt.Sprintf("%s %d %d %s", kind, n.Range().Pos, n.Range().End, detail))
			return true
		})
	}
	return nodes
}

func describeNode(node Node) (kind, detail string) {
	kind = strings.TrimPrefix(fmt.Sprintf("%T", node), "*syntax.")
	either := func(flag bool, variant string) string {
		if flag {
			return variant
		}
		return kind
	}
	switch n := node.(type) {
	case *Name:
		return kind, n.ID
	case *Attribute:
		return kind, n.Attr
	case *ClassDef:
		return kind, n.Name
	case *MatchAs:
		return kind, n.Name
	case *MatchStar:
		return kind, n.Name
	case *MatchMapping:
		return kind, n.Rest
	case *Constant:
		if n.Kind <= Bytes {
			detail = fmt.Sprintf("%c%x", "sb"[n.Kind], n.Value)
		}
	case *FormattedValue:
		return kind, strconv.Itoa(int(n.Conversion))
	case *Call:
		return kind, joined(n.Keywords, func(k Keyword) string { return max(k.Name, "**") })
	case *FunctionDef:
		return either(n.Async, "AsyncFunctionDef"), joined(n.Params, describeParam)
	case *Lambda:
		return kind, joined(n.Params, describeParam)
	case *Import:
		return kind, " " + joined(n.Names, describeAlias)
	case *ImportFrom:
		return kind, strings.Repeat(".", n.Level) + n.Module + " " + joined(n.Names, describeAlias)
	case *BinOp:
		return kind, string(n.Op)
	case *BoolOp:
		return kind, string(n.Op)
	case *UnaryOp:
		return kind, string(n.Op)
	case *AugAssign:
		return kind, string(n.Op)
	case *Compare:
		return kind, joined(n.Ops, func(op Op) string { return string(op) })
	case *For:
		kind = either(n.Async, "AsyncFor")
	case *With:
		kind = either(n.Async, "AsyncWith")
	case *Try:
		kind = either(n.Star, "TryStar")
	case *Yield:
		kind = either(n.From, "YieldFrom")
	case *JoinedStr:
		kind = either(n.Template, "TemplateStr")
	case *Comp:
		kind = [...]string{"GeneratorExp", "ListComp", "SetComp", "DictComp"}[n.Kind]
	}
	return kind, detail
}

func describeParam(p Param) string { return fmt.Sprintf("%d%s", p.Kind, p.Name) }
func describeAlias(a Alias) string { return a.Name + ":" + a.AsName }

func joined[T any](items []T, show func(T) string) string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = show(item)
	}
	return strings.Join(words, " ")
}

func BenchmarkStandardLibrary(b *testing.B) {
	_, _, root := python(b)
	var sources []string
	var size int64
	for _, path := range pythonFiles(b, root) {
		data, err := os.ReadFile(path)
		if err != nil {
			b.Fatal(err)
		}
		if _, err := Parse(string(data)); err == nil {
			sources, size = append(sources, string(data)), size+int64(len(data))
		}
	}
	b.SetBytes(size)
	for b.Loop() {
		for _, source := range sources {
			if _, err := Parse(source); err != nil {
				b.Fatal(err)
			}
		}
	}
}
