// Package command judges one way of starting a process: which pieces of input in it can
// become shell syntax, a program, code, an option or a variable that loads code.
package command

import "github.com/mcp-shellguard/shellguard/internal/audit/charset"

// Text is a string of which some parts are known.
type Text []Part

// Part is literal text or, if Hole is set, a stretch of unknown text.
type Part struct {
	Literal string
	Hole    *Hole
}

// Hole describes unknown text.
type Hole struct {
	// Input is true where an attacker chooses the text. Other holes are never reported.
	Input bool
	// Chars holds what the text may contain before Escaping is applied.
	Chars charset.Set
	// NoDash is true where the text cannot begin with "-".
	NoDash bool
	// FinalNewline is true where it may end in a line break, though Chars has none.
	FinalNewline bool
	// Escaping is what the program did to the text.
	Escaping Escaping
}

// Escaping is a transformation that makes text inert in one quoting context.
type Escaping struct {
	// SingleQuotes is true where each ' was replaced by '\'' or '"'"'.
	SingleQuotes bool
	// Backslashed holds the characters that were given a backslash, in an order that escapes none twice.
	Backslashed charset.Set
	// Doubled holds the quotation marks that were each written twice, and Backticked the characters
	// that were given a backtick. Both are how PowerShell escapes.
	Doubled, Backticked charset.Set
	// Word is true where a library quoted the text as one whole POSIX word, as shlex.quote does.
	Word bool
}

// Word is one element of an argument vector.
type Word struct {
	Text Text
	// Many is true where this stands for any number of words like Text.
	Many bool
}

// Variable is one entry of an environment.
type Variable struct{ Name, Value Text }

// Invocation is a process about to start.
type Invocation struct {
	// Argv begins with the program. With Shell, its words are joined by spaces into a command line.
	Argv  []Word
	Shell bool
	// ShellProgram is the shell that an option names for that line, such as "pwsh". Without it the shell is POSIX.
	ShellProgram string
	Env          []Variable
	// Stdin is what is written to the process.
	Stdin Text
	// File, if set, is one with input that it may name.
	File *File
	// Remote is true where a library runs this on another host, a device or a container.
	Remote bool
	// Launch is true for the server that an MCP stdio client starts.
	Launch bool
	// Guarded is true where an allowlist admits the call, so that only a script that it leaves free counts.
	Guarded bool
}

// Kind is what a piece of input can become.
type Kind string

// The kinds of injection.
const (
	Shell   Kind = "shell"
	Program Kind = "program"
	Code    Kind = "code"
	Launch  Kind = "launch"
	Option  Kind = "option"
	Env     Kind = "env"
	// Remote is a shell line, code or a program on another host, a device or a container.
	Remote Kind = "remote"
)

// Injection is one hole that can become more than data.
type Injection struct {
	Kind Kind
	Hole *Hole
	// Program is the base name of the program that receives the hole, if known.
	Program string
	// Abuse names an option of Program that runs code or writes files, such as "--upload-pack".
	// It is empty where none is known.
	Abuse string
	// Reason is a clause for the report, such as "inside double quotes, where $(...) still runs".
	Reason string
}
