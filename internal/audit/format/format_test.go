package format

import (
	"fmt"
	"strings"
	"testing"
)

func spell(fields []Field) string {
	var out strings.Builder
	for _, f := range fields {
		if out.WriteString(f.Literal); f.HasValue() {
			fmt.Fprintf(&out, "<%d %s %s>", f.Position, strings.Join(f.Path, "."), f.Verb)
		}
	}
	return out.String()
}

func TestPercent(t *testing.T) {
	for text, want := range map[string]string{
		"ls %s %-5d 100%%": "ls <0  s> <1  d> 100%",
		"%(a)s %(b)r":      "<-1 a s> <-1 b r>",
		"%[2]q %s %[1]s":   "<1  q> <2  s> <0  s>",
		"%*d %s":           "<1  d> <2  s>",
		"ends in %":        "ends in %",
	} {
		if got := spell(Percent(text)); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestBraces(t *testing.T) {
	for text, want := range map[string]string{
		"ls {} {!r} {{}}":      "ls <0  > <1  r> {}",
		"{1} {0.name} {0[k]}":  "<1  > <0 name > <0 k >",
		"{job.size:>8d} {job}": "<-1 job.size d> <-1 job >",
	} {
		if got := spell(Braces(text)); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
