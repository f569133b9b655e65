package mcpserver

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

// spent measures what the two copies of a text add to a reply.
func spent(t rapid.TB, text string) int {
	structured, err := json.Marshal(text)
	if err != nil {
		t.Fatal(err)
	}
	quoted, err := json.Marshal(string(structured))
	if err != nil {
		t.Fatal(err)
	}
	return len(structured) + len(quoted) - len(`"""\"\""`)
}

func TestFitKeepsBothEndsWithinItsBudget(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "é", "€", "😀", "\"", "\\", "\n", "\b", "\x00", "<", "\u2028", "\ufffd", "\xff", "\xe2\x82"})
	rapid.Check(t, func(t *rapid.T) {
		budget := rapid.IntRange(0, 200).Draw(t, "budget")
		stream := &ends{keep: budget/4 + utf8.UTFMax}
		var whole string
		for _, write := range rapid.SliceOfN(rapid.SliceOf(pieces), 0, 12).Draw(t, "writes") {
			whole += strings.Join(write, "")
			stream.add([]byte(strings.Join(write, "")))
		}
		text, omitted := stream.fit(budget)
		head, tail, cut := strings.Cut(text, fmt.Sprintf("\n[... %d bytes omitted ...]\n", omitted))
		switch {
		case cut != (omitted > 0) || len(head)+omitted+len(tail) != len(whole):
			t.Fatalf("%q and %d omitted bytes don't add up to %q", text, omitted, whole)
		case !strings.HasPrefix(whole, head) || !strings.HasSuffix(whole, tail):
			t.Fatalf("%q is not the ends of %q", text, whole)
		case utf8.ValidString(whole) && !utf8.ValidString(text):
			t.Fatalf("a character was split: %q", text)
		case spent(t, head)+spent(t, tail) > budget:
			t.Fatalf("%q costs more than %d", text, budget)
		}
	})
}

func TestEachStreamGetsWhatTheOtherLeaves(t *testing.T) {
	const mib = 1 << 20
	for _, c := range []struct {
		stdout, stderr       int
		cutStdout, cutStderr bool
	}{
		{3 * mib, 100, false, false}, {100, 3 * mib, false, false}, {20 * mib, 100, true, false}, {100, 10 * mib, false, true}, {10 * mib, 10 * mib, true, true},
	} {
		kept := &capture{budget: replyBudget}
		for stream, size := range map[*ends]int{&kept.stdout: c.stdout, &kept.stderr: c.stderr} {
			for chunk := range slices.Chunk(bytes.Repeat([]byte("x"), size), 50_000) {
				_, _ = kept.writerFor(stream).Write(chunk)
			}
		}
		if held := len(kept.stdout.kept()) + len(kept.stderr.kept()); held > maxReplyBytes/2 {
			t.Errorf("%+v: holds %d bytes", c, held)
		}
		o := kept.fit()
		if o.StdoutOmittedBytes > 0 != c.cutStdout || o.StderrOmittedBytes > 0 != c.cutStderr || spent(t, o.Stdout+o.Stderr) >= maxReplyBytes {
			t.Errorf("%+v: kept %d and %d bytes", c, len(o.Stdout), len(o.Stderr))
		}
	}
}
