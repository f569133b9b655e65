package audit_test

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// A grammar is what servers in one language are composed from. testdata/oracle/README.md has the format.
type grammar struct {
	frame, binding           string
	imports                  []optionalImport
	entries, carriers, sinks []*piece
	// controls are carriers that drop their input.
	controls []*piece
}

type optionalImport struct {
	usedBy *regexp.Regexp
	line   string
}

// A piece takes a string as IN and hands it on with NEXT.
type piece struct{ name, text string }

// A chain is one server: an entry, any number of carriers, and a sink.
type chain struct {
	pieces []*piece
	// order seeds the order of the pieces' declarations and tools.
	order uint64
}

var (
	inputWord = regexp.MustCompile(`\bIN\b`)
	nextLine  = regexp.MustCompile(`^(\s*)NEXT\((.*)\)$`)
)

func readOracleArchive(t *testing.T, name string) []txtar.File {
	t.Helper()
	archive, err := txtar.ParseFile(filepath.Join("testdata", "oracle", name+".txtar"))
	if err != nil {
		t.Fatal(err)
	}
	return archive.Files
}

func readGrammar(t *testing.T, language string) *grammar {
	t.Helper()
	g := &grammar{}
	for _, file := range readOracleArchive(t, language) {
		p := &piece{file.Name, strings.TrimRight(string(file.Data), "\n")}
		switch kind, _, _ := strings.Cut(p.name, "/"); kind {
		case "frame":
			g.frame = p.text + "\n"
		case "binding":
			g.binding = p.text
		case "imports":
			for row := range strings.SplitSeq(p.text, "\n") {
				pattern, line, _ := strings.Cut(row, " ")
				g.imports = append(g.imports, optionalImport{regexp.MustCompile(`\b` + pattern), line})
			}
		case "entry":
			g.entries = append(g.entries, p)
		case "sink":
			g.sinks = append(g.sinks, p)
		case "control":
			g.controls = append(g.controls, p)
		default:
			g.carriers = append(g.carriers, p)
		}
	}
	return g
}

// plain puts carriers between the first entry and the first sink.
func (g *grammar) plain(carriers ...*piece) chain {
	return chain{pieces: slices.Concat(g.entries[:1], carriers, g.sinks[:1])}
}

// alone gives the smallest server for each piece.
func (g *grammar) alone() (pieces []*piece, chains []chain) {
	for _, entry := range g.entries {
		chains = append(chains, chain{pieces: []*piece{entry, g.sinks[0]}})
	}
	for _, carrier := range g.carriers {
		chains = append(chains, g.plain(carrier))
	}
	for _, sink := range g.sinks {
		chains = append(chains, chain{pieces: []*piece{g.entries[0], sink}})
	}
	return slices.Concat(g.entries, g.carriers, g.sinks), chains
}

func (g *grammar) draw(random *rand.Rand) chain {
	pick := func(from []*piece) *piece { return from[random.IntN(len(from))] }
	pieces := []*piece{pick(g.entries)}
	for range 2 + random.IntN(4) {
		pieces = append(pieces, pick(g.carriers))
	}
	return chain{append(pieces, pick(g.sinks)), random.Uint64()}
}

// smaller gives c with each subset of its carriers, with its own ends and with plain ones, shortest first.
func (g *grammar) smaller(c chain) []chain {
	last := len(c.pieces) - 1
	var chains []chain
	for subset := range 1 << (last - 1) {
		var kept []*piece
		for i, carrier := range c.pieces[1:last] {
			if subset>>i&1 == 1 {
				kept = append(kept, carrier)
			}
		}
		chains = append(chains,
			chain{g.plain(kept...).pieces, c.order},
			chain{slices.Concat(c.pieces[:1], kept, c.pieces[last:]), c.order})
	}
	slices.SortStableFunc(chains, byLength)
	return chains
}

func byLength(a, b chain) int { return len(a.pieces) - len(b.pieces) }

// name lists the pieces of c, less the plain ends.
func (g *grammar) name(c chain) string {
	var names []string
	for _, p := range c.pieces {
		if p != g.entries[0] && p != g.sinks[0] {
			names = append(names, p.name)
		}
	}
	return strings.Join(names, " > ")
}

// declarationOrder ranks a piece by its name, so that the order survives when others are taken out.
func (c chain) declarationOrder() []int {
	order, ranks := make([]int, len(c.pieces)), make([]uint64, len(c.pieces))
	for i, p := range c.pieces {
		kind, _, _ := strings.Cut(p.name, "/")
		order[i], ranks[i] = i, rand.NewPCG(c.order, uint64(crc32.ChecksumIEEE([]byte(kind)))).Uint64()
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(ranks[a], ranks[b]) })
	return order
}

// moduleHeading parts a source into the server and the module that it imports, if any.
const moduleHeading = "-- lib --\n"

// source spells c out, from the sink outwards.
func (g *grammar) source(c chain) string {
	var inner, module []string
	declarations, registrations := make([]string, len(c.pieces)), make([]string, len(c.pieces))
	for i, p := range slices.Backward(c.pieces) {
		text := inputWord.ReplaceAllString(p.text, fmt.Sprint("v", i))
		var body, top, main []string
		for line := range strings.SplitSeq(strings.ReplaceAll(text, "_N", "_"+strconv.Itoa(i)), "\n") {
			section := &body
			if rest, ok := strings.CutPrefix(line, "^"); ok {
				section, line = &top, rest
			} else if rest, ok := strings.CutPrefix(line, "+"); ok {
				section, line = &main, rest
			} else if rest, ok := strings.CutPrefix(line, ">"); ok {
				section, line = &module, rest
			}
			next := nextLine.FindStringSubmatch(line)
			if next == nil {
				*section = append(*section, line)
				continue
			}
			binding := strings.NewReplacer("NAME", fmt.Sprint("v", i+1), "VALUE", next[2]).Replace(g.binding)
			for _, nested := range slices.Concat([]string{binding}, inner) {
				*section = append(*section, next[1]+nested)
			}
		}
		inner = body
		declarations[i], registrations[i] = asLines(top), asLines(main)
	}
	var top, main string
	for _, i := range c.declarationOrder() {
		top, main = top+declarations[i], main+registrations[i]
	}
	text := strings.NewReplacer("TOP\n", top, "MAIN\n", main).Replace(g.frame)
	var imports []string
	for _, candidate := range g.imports {
		if candidate.usedBy.MatchString(text) {
			imports = append(imports, candidate.line)
		}
	}
	text = strings.Replace(text, "IMPORTS\n", asLines(imports), 1)
	if len(module) > 0 {
		text += moduleHeading + asLines(module)
	}
	return text
}

func asLines(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, "\n") + "\n"
}
