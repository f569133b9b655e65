package fix

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/mcp-shellguard/shellguard/internal/audit/fix/outline"
	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

// Source is a file as it is stored and as a scan reads it.
type Source struct {
	Raw      []byte
	Text     string
	Language source.Language
	// Locked says why the file must not be edited, if it must not.
	Locked error
}

type workspace struct {
	Project
	documents map[string]*document
	// known counts the severe findings that were there before any edit, and failed the files with an error.
	known    map[findingKey]int
	failed   []string
	searches map[search][]*outline.File
	calls    map[*outline.Func][]*outline.Node
}

// document is a file that was opened.
type document struct {
	Source
	path    string
	lines   *source.Text
	outline *outline.File
	// unreadable says why there is no outline.
	unreadable error
	outlined   bool
}

// load reads a file, without outlining it.
func (w *workspace) load(path string) *document {
	if w.documents[path] == nil {
		d := &document{path: path}
		d.Source, d.unreadable = w.Read(path)
		d.lines, w.documents[path] = source.NewText(d.Text), d
	}
	return w.documents[path]
}

func (w *workspace) open(path string) *document {
	d := w.load(path)
	if !d.outlined && d.unreadable == nil {
		d.outline, d.unreadable = outline.Read(path, d.Text, d.Language)
	}
	d.outlined = true
	return d
}

func (w *workspace) documentOf(n *outline.Node) *document { return w.documents[n.File.Path] }

// where names a node's line in a message.
func (w *workspace) where(n *outline.Node) string {
	return fmt.Sprintf("%s:%d", filepath.Base(n.File.Path), w.documentOf(n).position(n.Start).Line)
}

func (d *document) position(offset int) Position {
	line, column := d.lines.Position(offset)
	return Position{d.path, line, column}
}

func (d *document) lineStart(offset int) int {
	return strings.LastIndexAny(d.Text[:offset], "\r\n") + 1
}

// lineEnd returns where the line around offset ends, before its line break.
func (d *document) lineEnd(offset int) int {
	if i := strings.IndexAny(d.Text[offset:], "\r\n"); i >= 0 {
		return offset + i
	}
	return len(d.Text)
}

// indentAt returns the white space that the line around offset begins with.
func (d *document) indentAt(offset int) string {
	line := d.Text[d.lineStart(offset):]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

func (d *document) lineBreak() string {
	if rest := d.Text[d.lineEnd(0):]; strings.HasPrefix(rest, "\r\n") {
		return "\r\n"
	} else if strings.HasPrefix(rest, "\r") {
		return "\r"
	}
	return "\n"
}

// restyle gives new code, which is written with tabs and \n, the file's indentation and line breaks.
func (d *document) restyle(code string) string {
	indent := map[source.Language]string{source.JavaScript: "  ", source.Python: "    "}[d.Language]
	for line := range strings.Lines(d.Text) {
		text := strings.TrimLeft(line, " \t")
		if lead := line[:len(line)-len(text)]; slices.Contains([]string{"\t", "  ", "    "}, lead) && strings.TrimSpace(text) != "" {
			indent = lead
			break
		}
	}
	if d.Language == source.Go {
		indent = "\t"
	}
	return strings.NewReplacer("\t", indent, "\n", d.lineBreak()).Replace(code)
}

// edit replaces a span of a document.
type edit struct {
	*document
	outline.Span
	text string
	// order sorts the insertions at one offset.
	order int
}

func (d *document) replace(at outline.Span, text string) edit {
	return edit{document: d, Span: at, text: text}
}

func (d *document) insert(offset int, text string) edit {
	return d.replace(outline.Span{Start: offset, End: offset}, text)
}

func (e edit) clashes(other edit) bool {
	return e != other && e.Start < other.End && other.Start < e.End
}

func sorted(edits []edit) []edit {
	edits = slices.Clone(edits)
	slices.SortFunc(edits, func(a, b edit) int {
		return cmp.Or(a.Start-b.Start, a.End-b.End, a.order-b.order, cmp.Compare(a.text, b.text))
	})
	return slices.Compact(edits)
}

// revision is a document with edits made.
type revision struct {
	*document
	edits    []edit
	newText  string
	newLines *source.Text
	bytes    []byte
}

// apply takes sorted edits.
func apply(text string, edits []edit) (string, error) {
	var out strings.Builder
	end := 0
	for _, e := range edits {
		if e.Start < end {
			return "", errors.New("its edits overlap")
		}
		out.WriteString(text[end:e.Start] + e.text)
		end = e.End
	}
	return out.String() + text[end:], nil
}

func (d *document) revised(edits []edit) (r *revision, err error) {
	r = &revision{document: d, edits: sorted(edits)}
	if r.newText, err = apply(d.Text, r.edits); err != nil {
		return nil, err
	}
	r.newLines = source.NewText(r.newText)
	r.bytes, err = r.encode()
	return r, err
}

// original turns a position in the new text into an offset in the old. One in new code becomes that edit's start.
func (r *revision) original(at Position) int {
	offset, shift := r.newLines.Offset(at.Line, at.Column), 0
	for _, e := range r.edits {
		if offset < e.Start+shift {
			break
		}
		if offset < e.Start+shift+len(e.text) {
			return e.Start
		}
		shift += len(e.text) - e.Len()
	}
	return offset - shift
}

// place is an offset in a file as it was before any edit.
type place struct {
	path   string
	offset int
}

// revisions holds the files that a scan sees changed, by path.
type revisions map[string]*revision

func (rs revisions) overlay() map[string][]byte {
	overlay := map[string][]byte{}
	for path, r := range rs {
		overlay[path] = r.bytes
	}
	return overlay
}

func (w *workspace) placeOf(at Position, rs revisions) place {
	if r := rs[at.Path]; r != nil {
		return place{at.Path, r.original(at)}
	}
	return place{at.Path, w.load(at.Path).lines.Offset(at.Line, at.Column)}
}

var errEncoding = errors.New("the file's encoding could not be kept")

// encode spells the new text as the old one is stored, so that all that wasn't edited keeps its bytes.
func (r *revision) encode() ([]byte, error) {
	if mark, ok := bytes.CutSuffix(r.Raw, []byte(r.Text)); ok {
		return slices.Concat(mark, []byte(r.newText)), nil
	}
	declared, _ := source.DeclaredEncoding(r.path, r.Raw) // the file was read
	for _, stored := range []encoding.Encoding{declared, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM)} {
		if stored == nil {
			continue
		}
		if old, err := stored.NewEncoder().Bytes([]byte(r.Text)); err == nil && bytes.Equal(old, r.Raw) {
			return stored.NewEncoder().Bytes([]byte(r.newText))
		}
	}
	// What is left is UTF-8 with stray bytes. Its ASCII characters say where each edit belongs.
	var out []byte
	rawAt, textAt := 0, 0
	copyUpTo := func(offset int) []byte {
		start := rawAt
		for ; textAt < offset; textAt++ {
			if c := r.Text[textAt]; c < utf8.RuneSelf {
				rawAt += bytes.IndexByte(r.Raw[rawAt:], c) + 1
			}
		}
		return r.Raw[start:rawAt]
	}
	if !bytes.Equal(onlyASCII(r.Raw), onlyASCII([]byte(r.Text))) {
		return nil, errEncoding
	}
	for _, e := range r.edits {
		afterASCII := func(offset int) bool { return offset == 0 || r.Text[offset-1] < utf8.RuneSelf }
		if !afterASCII(e.Start) || !afterASCII(e.End) || len(onlyASCII([]byte(e.text))) < len(e.text) {
			return nil, errEncoding
		}
		out = append(append(out, copyUpTo(e.Start)...), e.text...)
		copyUpTo(e.End)
	}
	return append(out, r.Raw[rawAt:]...), nil
}

func onlyASCII(data []byte) []byte {
	return slices.DeleteFunc(slices.Clone(data), func(c byte) bool { return c >= utf8.RuneSelf })
}

// quoteCode shows a piece of source in a message.
func quoteCode(n *outline.Node) string {
	text := []rune(strings.Join(strings.Fields(strings.ReplaceAll(n.Source(), "`", "'")), " "))
	if len(text) > 40 {
		text = append(text[:37], []rune("...")...)
	}
	return fmt.Sprintf("`%s`", string(text))
}
