package document

import (
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newFile(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "config.json")
	must(t, os.WriteFile(path, []byte(`{"a": 1}`), 0o640))
	return path
}

func setA(value string) func(*Document) (*Document, error) {
	return func(d *Document) (*Document, error) { return d.Apply(Replace(d.Root.Get("a"), value)) }
}

// wantOnly also checks that no temporary file is left.
func wantOnly(t *testing.T, path, want string) {
	t.Helper()
	got, _ := ReadText(path)
	if entries, _ := os.ReadDir(filepath.Dir(path)); got != want || len(entries) != 1 {
		t.Errorf("it holds %s, among %v", got, entries)
	}
}

func TestAWriteMeanwhileIsKept(t *testing.T) {
	path, calls := newFile(t), 0
	must(t, Update(path, func(d *Document) (*Document, error) {
		if calls++; calls == 1 {
			must(t, os.WriteFile(path, []byte(`{"a": 1, "theirs": 1}`), 0))
		}
		return setA("2")(d)
	}))
	wantOnly(t, path, `{"a": 2, "theirs": 1}`)
}

func TestAWriteAtTheLastMomentIsPutBack(t *testing.T) {
	path, ours := newFile(t), newFile(t)
	must(t, os.WriteFile(ours, []byte(`{"ours": 1}`), 0))
	if err := replace(path, ours, []byte(`{"what was read": 1}`)); err == nil {
		t.Error("no conflict was seen")
	}
	wantOnly(t, path, `{"a": 1}`)
}

func TestAWriteThatFailsHalfwayLosesNothing(t *testing.T) {
	path := newFile(t)
	var limit syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	signal.Ignore(syscall.SIGXFSZ)
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: limit.Max}))
	err := Update(path, setA(Quote(strings.Repeat("x", 2<<20))))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
	if err == nil {
		t.Error("the write succeeded")
	}
	wantOnly(t, path, `{"a": 1}`)
}

func TestModeAndOwnerAreKept(t *testing.T) {
	path := newFile(t)
	_ = os.Chown(path, 12345, 12345) // only root can
	var before, after syscall.Stat_t
	must(t, syscall.Stat(path, &before))
	must(t, Update(path, setA("2")))
	must(t, syscall.Stat(path, &after))
	if before.Mode != after.Mode || before.Uid != after.Uid || before.Gid != after.Gid || before.Ino == after.Ino {
		t.Errorf("%+v became %+v", before, after)
	}
}

func TestWhatCannotBeReplacedIsRefused(t *testing.T) {
	for reason, prepare := range map[string]func(path string) error{
		"read-only":  func(path string) error { return os.Chmod(path, 0o444) },
		"hard links": func(path string) error { return os.Link(path, filepath.Join(t.TempDir(), "link")) },
	} {
		path := newFile(t)
		must(t, prepare(path))
		if err := Update(path, setA("2")); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: %v", reason, err)
		}
		wantOnly(t, path, `{"a": 1}`)
	}
}
