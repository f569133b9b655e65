package command

import (
	"encoding/binary"
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
)

// A Memo judges invocations, and remembers the results. One call runs for many tools and parameters, and most
// of those runs differ only in whose input a hole is. Its zero value is ready.
type Memo struct {
	results map[string]*judgement
	size    int
	// kinds numbers the holes by their properties.
	kinds map[Hole]uint64
	// key and holes are those of the latest invocation.
	key   []byte
	holes []*Hole
}

// judgement is the result for an invocation with these holes.
type judgement struct {
	holes      []*Hole
	injections []Injection
	presumed   []*Hole
	paths      []Path
}

// maxRemembered caps the bytes of a memo's keys.
const maxRemembered = 1 << 20

func (m *Memo) judgementOf(inv Invocation) *judgement {
	if m.results == nil || m.size > maxRemembered {
		m.results, m.kinds, m.size = map[string]*judgement{}, map[Hole]uint64{}, 0
	}
	m.spell(inv)
	known := m.results[string(m.key)]
	if known == nil {
		j := judged(inv)
		known = &judgement{slices.Clone(m.holes), j.results(), j.presumed, j.paths}
		m.results[string(m.key)], m.size = known, m.size+len(m.key)
	}
	return known
}

func (m *Memo) judge(inv Invocation) (injections []Injection, presumed []*Hole) {
	known := m.judgementOf(inv)
	own := func(h *Hole) *Hole { return m.holes[slices.Index(known.holes, h)] }
	for _, in := range known.injections {
		in.Hole = own(in.Hole)
		injections = append(injections, in)
	}
	for _, h := range known.presumed {
		presumed = append(presumed, own(h))
	}
	return injections, presumed
}

// spell sets key to all that the judge can tell of inv.
func (m *Memo) spell(inv Invocation) {
	m.key, m.holes = m.key[:0], m.holes[:0]
	m.spellFlags(inv.Shell, inv.Remote, inv.Launch, inv.Guarded, inv.File != nil)
	m.spellText(Text{{Literal: inv.ShellProgram}})
	m.spellText(inv.Stdin)
	if f := inv.File; f != nil {
		m.spellFlags(f.Presumed)
		m.spellText(Text{{Literal: f.Outline}})
		m.spellText(f.Content)
	}
	m.key = binary.AppendUvarint(m.key, uint64(len(inv.Env)))
	for _, v := range inv.Env {
		m.spellText(v.Name)
		m.spellText(v.Value)
	}
	for _, word := range inv.Argv {
		m.spellFlags(word.Many)
		m.spellText(word.Text)
	}
}

func (m *Memo) spellFlags(flags ...bool) {
	bits := byte(0)
	for _, set := range flags {
		if bits <<= 1; set {
			bits++
		}
	}
	m.key = append(m.key, bits)
}

func (m *Memo) spellText(text Text) {
	m.key = binary.AppendUvarint(m.key, uint64(len(text)))
	for _, part := range text {
		if part.Hole == nil {
			m.key = append(binary.AppendUvarint(m.key, 2*uint64(len(part.Literal))), part.Literal...)
			continue
		}
		if m.kinds[*part.Hole] == 0 {
			m.kinds[*part.Hole] = uint64(len(m.kinds)) + 1
		}
		if !slices.Contains(m.holes, part.Hole) {
			m.holes = append(m.holes, part.Hole)
		}
		m.key = binary.AppendUvarint(binary.AppendUvarint(m.key, 2*m.kinds[*part.Hole]+1), uint64(slices.Index(m.holes, part.Hole)))
	}
}

// JudgeAll is [Judge] for all the ways that one run of a call may go. It knows more than each alone:
// in spawn(process.env.TEX ?? "latexmk", ["-c", file]) the variable names no shell.
// presumed lists the holes that could be options, but were taken for the value of one that no table describes.
func (m *Memo) JudgeAll(invocations []Invocation) (injections []Injection, presumed []*Hole) {
	for _, inv := range invocations {
		found, guessed := m.judge(withDefaultProgram(inv, invocations))
		if injections = append(injections, found...); !inv.Guarded && !inv.Launch {
			presumed = append(presumed, guessed...)
		}
	}
	return injections, presumed
}

var probe = Text{{Hole: &Hole{Input: true, Chars: charset.All}}}

// probed judges inv with any input on its standard input.
func (m *Memo) probed(inv Invocation) *judgement {
	inv.Stdin, inv.Env, inv.File = probe, nil, nil
	return m.judgementOf(inv)
}

// ReadsScript reports whether what is written to the process would be run, as a shell line or as code.
func (m *Memo) ReadsScript(inv Invocation) bool {
	return slices.ContainsFunc(m.probed(inv).injections, func(in Injection) bool { return in.Hole == probe[0].Hole })
}

// Paths lists the files that inv runs, or that an option of it loads.
func (m *Memo) Paths(inv Invocation) []Path { return m.probed(inv).paths }
