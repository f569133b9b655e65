// Package argv reads an argument vector as its program would: which words are options, which are
// run as a shell line or as code, and which name another program.
//
// [Read] serves the auditor and the hook, [Prove] the guard's templates, and [StopAt] fixes.
// It imports the standard library alone, since a program that imports guard links no parser.
package argv

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// FirstMark is the first of the private-use characters that stand for unknown text in a word.
// With such marks, a shell parser and the strings package can work on text with holes.
const FirstMark = 0xF0000

// IsMark reports whether r stands for unknown text.
func IsMark(r rune) bool { return r >= FirstMark }

// HasMark reports whether some of text is unknown.
func HasMark(text string) bool { return strings.ContainsFunc(text, IsMark) }

// Literal returns text without the characters that would pass for marks.
func Literal(text string) string {
	return strings.Map(func(r rune) rune {
		if IsMark(r) {
			return utf8.RuneError
		}
		return r
	}, text)
}

// A Role is what a program makes of some text.
type Role uint8

// The roles. Text that has none is data.
const (
	// Open is a word where options are read. [Use.Option] is the worst that it could be.
	Open Role = iota
	// Program is the path or name of a program that is started.
	Program
	// Subcommand is an operand that decides how the rest is read.
	Subcommand
	// Script is the path of a file that an interpreter runs.
	Script
	// Image is the image of a container that is started.
	Image
	// Line is a line for [Use.Shell].
	Line
	// Code is source in [Use.Language].
	Code
	// Command is a POSIX line that is run because of [Use.Option].
	Command
	// Load names code, or a file or setting that can name some.
	Load
	// Package is something that is installed, with a script of its own that then runs.
	Package
	// Overwritten is a file that is replaced because of [Use.Option], by a program that otherwise only reads.
	Overwritten
	// Encoded is a script in an encoding that hides its syntax.
	Encoded
	// Variable is NAME=VALUE for the environment of a program.
	Variable
	// Switch is a word where cmd.exe reads its options, which begin with a slash.
	Switch
	// Unread is what lies behind more wrappers than are followed.
	Unread
)

// A Shell is a family of shells that quote alike.
type Shell uint8

// The shells.
const (
	POSIX Shell = iota
	PowerShell
	Cmd
)

// A Language is what an interpreter runs.
type Language string

// The languages.
const (
	AppleScript Language = "AppleScript"
	Awk         Language = "awk"
	JavaScript  Language = "JavaScript"
	Lua         Language = "Lua"
	Perl        Language = "Perl"
	PHP         Language = "PHP"
	Python      Language = "Python"
	R           Language = "R"
	Ruby        Language = "Ruby"
	Sed         Language = "sed"
	SQL         Language = "SQL"
	// Make is an operand of make, where NAME=VALUE sets a variable.
	Make Language = "a makefile's variable"
	// PerlFile is a name that Perl opens, and runs if it begins or ends with |.
	PerlFile Language = "a pipe"
	// VimOperand is a command if it begins with +.
	VimOperand Language = "a +command"
	// TmuxFormat runs what stands in #(...).
	TmuxFormat Language = "a format"
	// Console is commands that each fill a line and can start a program, as those of gdb and vim do.
	Console Language = "commands"
	// Expressions is any other language that quotes like C.
	Expressions Language = "code"
)

// Stdin is the [Use.Word] of text that comes from standard input.
const Stdin = -1

// A Use is one thing that a program does with some of its arguments.
type Use struct {
	Role Role
	Text string
	// Word is the index of the word in which Text begins, or [Stdin].
	Word int
	// Program is the base name of the program that reads Text, or that Text starts. It is empty if unknown.
	Program string
	// Option is the option whose value Text is.
	Option string

	Shell Shell
	// Params holds a Line's $0, $1 and so on.
	Params []string
	// Stdin is the standard input of a Line's commands.
	Stdin    string
	Language Language

	// Typed is true for a Line that is typed into a terminal, where control characters edit it.
	Typed bool
	// Via is the program, such as ssh, that has Text used on another host, a device or a container.
	Via string

	// Depth counts the programs that were started on the way here.
	Depth int
	// Known is true for a Program that has a table.
	Known bool
	// Guessed is true for an Open word that is more likely the value of an option that no table describes.
	Guessed bool

	// table reads the word, and operand is its number among that table's operands, or 0.
	table   *program
	operand int
}

// Read returns what words[0] does with the other words and its standard input, and likewise for
// each program that it starts in turn. It does not look inside a Line.
func Read(words []string, stdin string) []Use {
	args := make([]arg, len(words))
	for i, text := range words {
		args[i] = arg{text, i}
	}
	uses := make([]Use, 0, len(words))
	context{uses: &uses, stdin: stdin}.start(args)
	return uses
}

// HasTable reports whether the options of the program at path are known.
func HasTable(path string) bool {
	_, p := lookup(path)
	return p != nil
}

// Launches reports whether the program at path exists to run, on this host, a program or a line that its arguments name.
func Launches(path string) bool {
	launches := func(p program) bool {
		return !p.remote && (p.operand == subprocess || p.operand == shellLine || p.scripts != "" || p.lang == Python || p.lang == JavaScript)
	}
	_, p := lookup(path)
	return p != nil && (p.isShell() || p.style == findStyle || launches(*p) || slices.ContainsFunc(p.subcommands, launches))
}

// LanguageOf returns what the interpreter at path runs, or "".
func LanguageOf(path string) Language {
	if _, p := lookup(path); p != nil {
		return p.lang
	}
	return ""
}

// ShellOf returns the family of the shell at path. Any program but PowerShell and cmd is taken to be POSIX.
func ShellOf(path string) Shell {
	switch _, p := lookup(path); {
	case p != nil && p.style == powerShellStyle:
		return PowerShell
	case p != nil && p.style == cmdShell:
		return Cmd
	}
	return POSIX
}

// Name returns the base name of the program at path, or "" if that is unknown.
func Name(path string) string {
	name, _ := lookup(path)
	return name
}
