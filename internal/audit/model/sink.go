package model

// Sink is a call that starts a process or runs code.
type Sink struct {
	// Name is the call as reports spell it.
	Name   string
	Family Family
	Form   Form
	// First is the position of the first argument that belongs to the command.
	First int
	// Count, if set, is how many of them do.
	Count int
	// Program is put before the arguments, where the call itself names the program.
	Program string
	// Subcommand is set where the method's name is the first argument, with dashes for underscores.
	Subcommand bool
	// Flags is set where an object among the arguments, and the named ones, stand for --key=value.
	// Under its Operands a value is a word of its own.
	Flags    bool
	Operands []string
	// Forks is set where the program is a script, for the interpreter that the options may name.
	Forks bool
	// RepeatsProgram is set where the arguments begin with the program's name again.
	RepeatsProgram bool
	// Starters, if any, are the methods that start the process which the call only describes. Until
	// then the properties that Processes names may change.
	Starters []string
	// Shell is set where the command always goes through a shell.
	Shell bool
	// Line, if set, is the form that a string in place of an Argv has: ShellLine or QuotedLine.
	Line Form
	// Guarded is set where an entry of Library.Guard must admit the call.
	Guarded bool
	// Result, if set, is the path of what the call gives, which has sinks of its own.
	Result string
	// Remote is set where it runs on another host, a device or a container.
	Remote bool
	// Launch is set for an MCP stdio client.
	Launch bool
	// CommandKeys and ArgsKeys name the options that may hold the command and its arguments.
	CommandKeys, ArgsKeys []string
	// Timeout and MaxBuffer name the options that bound the call, where it has them.
	Timeout, MaxBuffer string
}

// RunsCode reports whether s takes source code, not a command.
func (s *Sink) RunsCode() bool { return s.Form == Source || s.Form == AllSource }

// Family selects a sink's shape rules.
type Family uint8

// The families.
const (
	// FlowsOnly sinks have no shape rule but the one for the shell option.
	FlowsOnly Family = iota
	Exec
	ExecSync
	ExecFile
	Spawn
	// Process is like Spawn, in a language whose one call also takes a shell's command line.
	Process
	// System is a runtime's own way to start a process, reported wherever it is used.
	System
	// ShellString is reported where its command line is dynamic.
	ShellString
	Eval
	FunctionConstructor
)

// Form says how a sink's arguments make a command.
type Form uint8

// The forms. Options are the named arguments, or the first object among the positional ones.
const (
	// ProgramAndList takes a program or a command line, then an optional list of arguments.
	ProgramAndList Form = iota
	// Argv takes a list that begins with the program, or a lone program or command line.
	Argv
	// Variadic takes the program and each argument on its own.
	Variadic
	// VariadicAfterEnv has a list of variables between the program and its arguments.
	VariadicAfterEnv
	// SplitLine takes a line and splits it at spaces, unless a list of arguments follows.
	// QuotedLine honours quotes in it.
	SplitLine
	QuotedLine
	// ShellLine is a line for a shell.
	ShellLine
	// Session takes nothing: it starts Program, to be written to.
	Session
	// Template takes a tagged template and makes each value one word.
	Template
	// Options takes everything as options; Servers takes a table of such options.
	Options
	Servers
	// Source takes code in its first argument, AllSource in each. Their Program is an
	// interpreter with its option for inline code, by default Processes.Eval.
	Source
	AllSource
)

// Processes names the options of a language's sinks, and the parts of the processes that they give.
type Processes struct {
	// Eval is the language's own interpreter, with its option for inline code.
	Eval string
	// Import is what an import is whose name holds input.
	Import Sink
	// Environment is the path of the program's own variables, which its processes inherit.
	Environment string
	// Shell asks for a shell, or names one. Executable replaces the program, or the shell.
	Shell, Executable string
	// Interpreter and InterpreterArgs are those of a sink that Forks.
	Interpreter, InterpreterArgs []string
	// Raw is the property by which a value in a Template is put in unquoted.
	Raw string
	// Env and Stdin are the paths that may hold variables, and what is written to the process.
	Env, Stdin []string
	// Within are the options that hold further options, and Servers those that hold a table of servers.
	Within, Servers []string
	// Writers are the methods that write to a file, to a process, or to the Stream among its properties.
	Writers []string
	Stream  string
	// Path and Args are the properties of a process that is yet to be started, and Pipe the method
	// that gives its standard input.
	Path, Args, Pipe string
}

// Guard names the properties of an allowlist's entry, and of a call that it admits.
type Guard struct {
	// Name is the same in both.
	Name string
	// These are an entry's. Each argument must match one of Patterns, unless there is none.
	// A Template is proved to run no input, unless RunsInput is set.
	Executable, Patterns, Template, RunsInput string
	// Params holds what a call fills a template with.
	Params string
}
