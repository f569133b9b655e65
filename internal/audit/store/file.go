// Package store follows input out of the program's variables and back: through files and databases.
package store

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/mcp-shellguard/shellguard/internal/audit/command"
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/interp"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
	"github.com/mcp-shellguard/shellguard/internal/audit/sink"
	"github.com/mcp-shellguard/shellguard/internal/audit/variant"
)

// A file is the operator's until the program writes input to it. It is then known by the outline of its path,
// in which all that isn't constant is alike, and looked up by the last word of that. Without such a word
// it can't be told from others, and what it holds is a doubt.

// Machine is the interpreter with what it has stored outside.
type Machine struct {
	*interp.Machine
	// named holds, for each last word, shared state that maps the outlines of paths to their contents.
	named map[string]*domain.Object
	// paths holds that of each open file.
	paths map[domain.Value]domain.Value
}

// File is one that holds input.
type File struct {
	command.File
	Input domain.Value
}

// New returns the stores of a machine.
func New(m *interp.Machine) *Machine {
	// A new key of a map is no reason to run its readers again, where all that they would see is a doubt.
	named := map[string]*domain.Object{"": domain.NewObjectAt(domain.MapObject, 0)}
	return &Machine{Machine: m, named: named, paths: map[domain.Value]domain.Value{}}
}

// Builtins holds the behaviours that rows may name.
var Builtins = map[model.Builtin]func(*Machine, *domain.Call) domain.Value{
	model.WriteFile: (*Machine).writeFile, model.ReadFile: (*Machine).readFile, model.CopyFile: (*Machine).copyFile, model.CreateFile: (*Machine).createFile,
	model.OpenFile: (*Machine).openFile, model.TempName: (*Machine).tempName, model.Query: (*Machine).query, model.Fetch: (*Machine).fetch,
}

// eachWord visits the runs of a text that could be a file's name, and have a letter.
func eachWord(text string, visit func(string)) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '.' && r != '_' && r != '-'
	}) {
		if strings.ContainsFunc(word, unicode.IsLetter) {
			visit(word)
		}
	}
}

// eachOutline visits the ways in which a path may be spelled, each with its last word, or "" if its last part has none.
func (m *Machine) eachOutline(path domain.Value, visit func(outline, lastWord string)) {
	path = m.ToText(domain.Map(path, func(v domain.Value) domain.Value {
		if opened := m.paths[v]; opened != nil {
			return opened
		}
		return v
	}))
	builder := sink.Builder{Heap: &m.Heap, Call: &sink.Call{Sink: &m.Library.Processes.Import}}
	for k := range variant.Count(path) {
		last := ""
		for _, leaf := range variant.Text(nil, path, k) {
			text, _ := domain.StringOf(leaf)
			if slash := strings.LastIndexByte(text, '/'); slash >= 0 {
				text, last = text[slash:], ""
			}
			eachWord(text, func(word string) { last = word })
		}
		visit(command.Outline(builder.Text(path, k)), last)
	}
}

func (m *Machine) filesNamed(lastWord string) *domain.Object {
	if m.named[lastWord] == nil {
		m.named[lastWord] = domain.NewObjectAt(domain.RecordObject, 0)
	}
	return m.named[lastWord]
}

// writeFile adds the first argument to the file whose path or handle is the subject.
func (m *Machine) writeFile(c *domain.Call) domain.Value {
	m.write(c.This, m.Arg(c, 0), c)
	return m.opaque(c)
}

func (m *Machine) opaque(c *domain.Call) domain.Value {
	m.HandOver(c, nil)
	m.Fallible = m.Fallible || domain.Tainted(c.This)
	return domain.Unknown
}

func (m *Machine) write(path, content domain.Value, c *domain.Call) {
	if !domain.Tainted(content) || m.InDeadCode {
		return
	}
	content = m.Mark(m.Refresh(m.ToText(content)), c.Pos(), "written to a file")
	m.eachOutline(path, func(outline, lastWord string) {
		if lastWord != "" {
			m.SetField(m.filesNamed(lastWord), outline, content, false)
		} else if unnamed := m.filesNamed(""); !domain.Tainted(unnamed.OwnValue(outline)) {
			m.SetField(unnamed, outline, m.Doubt(domain.Doubt{Reason: "a file that it uses may be one that input was written to"}, c.Pos()), false)
		}
	})
}

// readFile gives the contents of the file whose path is the subject, as its result and to its callbacks.
func (m *Machine) readFile(c *domain.Call) domain.Value {
	input := m.inputIn(c)
	m.Fallible = m.Fallible || domain.Tainted(c.This)
	m.HandOver(c, input)
	return domain.Join(domain.Unknown, input)
}

func (m *Machine) copyFile(c *domain.Call) domain.Value {
	m.write(m.Arg(c, 0), m.inputIn(c), c)
	return domain.Join(m.opaque(c), m.Arg(c, 0))
}

func (m *Machine) inputIn(c *domain.Call) (input domain.Value) {
	m.eachOutline(c.This, func(outline, lastWord string) {
		for _, file := range m.filesWith(lastWord) {
			if file.IsAt(command.Path{Outline: outline}) {
				input = domain.Join(input, file.Input)
			}
		}
	})
	return input
}

func (m *Machine) filesWith(lastWord string) (files []File) {
	named := m.filesNamed(lastWord)
	m.Touch(&named.Items)
	for _, f := range named.Fields {
		if content := domain.Filter(m.ReadCell(f.Cell), domain.Tainted); content != nil {
			files = append(files, File{command.File{Outline: f.Name, Presumed: lastWord == ""}, content})
		}
	}
	return files
}

// openFile is createFile where its first argument is a mode for writing, and else readFile.
func (m *Machine) openFile(c *domain.Call) domain.Value {
	if domain.Every(m.Arg(c, 0), func(v domain.Value) bool {
		mode, known := domain.StringOf(v)
		return domain.IsNull(v) || known && !strings.ContainsAny(mode, "wax+")
	}) {
		return m.readFile(c)
	}
	return m.createFile(c)
}

// createFile gives a handle for the path that is the subject: the list of what it holds, to which writes add.
func (m *Machine) createFile(c *domain.Call) domain.Value {
	m.opaque(c)
	if m.IsOpenFile(c.This) {
		return c.This
	}
	return m.open(c.This, c)
}

// IsOpenFile reports whether v is the handle of one that may be written.
func (m *Machine) IsOpenFile(v domain.Value) bool { return m.paths[v] != nil }

func (m *Machine) open(path domain.Value, c *domain.Call) *domain.Object {
	handle := m.NewList([]domain.Value{domain.Unknown})
	m.paths[handle] = path
	handle.Watch = func() { m.write(path, m.JoinItems(domain.DropFirst(handle.Parts()), domain.EmptyText), c) }
	write := &domain.Native{Run: func(c *domain.Call) domain.Value {
		if len(c.Args) > 0 {
			m.Push(handle, m.ToText(m.Arg(c, 0)))
		}
		return domain.Unknown
	}}
	for _, name := range m.Library.Processes.Writers {
		m.SetField(handle, name, write, true)
	}
	return handle
}

// tempName gives an absolute path that holds the arguments, or an open file with that as the row's Property.
func (m *Machine) tempName(c *domain.Call) domain.Value {
	// The suffix tells the files of one call from those of others.
	given := m.Mark(m.PassOn(c.All()...), c.Pos(), "made part of a temporary name")
	name := domain.NewText([]domain.Value{domain.Str("/"), domain.OrUnknown(given), domain.Str(".tmp" + strconv.Itoa(int(c.Pos())))})
	if c.Row.Property == "" {
		return name
	}
	file, read := m.open(name, c), domain.Value(&domain.Native{Run: func(*domain.Call) domain.Value { return name }})
	property, isMethod := strings.CutSuffix(c.Row.Property, "()")
	if property == "1" {
		return m.Pair(file, name)
	}
	// The name is computed when it is read, so that the file's contents aren't input.
	if !isMethod {
		read = &domain.Getter{Function: read}
	}
	m.SetField(file, property, read, true)
	return file
}

// Mentioned lists the files with input that a command may name.
func (m *Machine) Mentioned(argv []domain.Value) (files []File) {
	files = m.filesWith("")
	domain.EachConstant(argv, func(text string) {
		eachWord(text, func(word string) {
			for _, file := range m.filesWith(word) {
				if !slices.ContainsFunc(files, func(other File) bool { return other.Outline == file.Outline }) {
					files = append(files, file)
				}
			}
		})
	})
	return files
}
