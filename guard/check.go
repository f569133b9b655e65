package guard

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

// A Call asks to run a tool.
type Call struct {
	ToolName string
	// Command must be the entry's executable, as it was registered or as its absolute path. Empty means that path.
	Command string
	// Args, for a template, must be what it can produce. Leave them nil to give Params instead.
	Args []string
	// Params are a template's parameters, as Go's or JSON's numbers, booleans, strings and lists. Nil is a value left out.
	Params map[string]any
	// Stdin is the command's input, where the entry allows one. A call doesn't wait for a Read that blocks, and an error
	// from one ends the command and is returned as it is.
	Stdin io.Reader `json:"-"`
	// Cwd must lie inside a root or a path that the entry grants. The default, at which a relative one starts, is the
	// working directory where that does, else the first root, else the private folder.
	Cwd string
	// Env sets variables that the entry allows.
	Env map[string]string
	// Timeout and FDBudget lower the profile's limits. Zero and higher values leave them.
	Timeout  time.Duration
	FDBudget int
	// BlockOnReplay denies a call that the replay window has seen.
	BlockOnReplay bool
	// OnAdmitted, if set, is called once the call has passed every check and is recorded, before its command starts.
	OnAdmitted func() `json:"-"`
}

// A Plan is what an admitted call would run, and under which grants and limits.
type Plan struct {
	ToolName   string   `json:"toolName"`
	Executable string   `json:"executable"`
	Args       []string `json:"args"`
	// Cwd is empty for the private folder.
	Cwd string `json:"cwd"`
	// Confined is false under [Options.Unconfined]; the grants then restrict nothing.
	Confined bool `json:"confined"`
	// Read and Write leave out the system's files and the private folder, which every command has.
	Read    []string `json:"read"`
	Write   []string `json:"write"`
	Exec    []string `json:"exec"`
	Network bool     `json:"network"`
	Hosts   []string `json:"hosts"`
	Sockets []string `json:"sockets"`
	// DenyRead and DenyWrite leave out what is protected by default.
	DenyRead  []string `json:"denyRead"`
	DenyWrite []string `json:"denyWrite"`
	// Env names the variables that the command gets beside PATH, HOME and TMPDIR.
	Env []string `json:"env"`
	// Limits has no timeout and no output caps for a long-running entry: they are zero.
	Limits
	CanonicalHash string `json:"canonicalHash"`
	IsReplay      bool   `json:"isReplay"`
	TrustTier     Tier   `json:"trustTier"`
}

// Check decides on a call as [Guard.Exec] would, but runs and records nothing.
func (g *Guard) Check(call Call) (*Plan, error) {
	a, err := g.admit(call, checking)
	if err != nil {
		return nil, err
	}
	grants := a.spec.Grants
	list := func(items []string) []string { return append([]string{}, items...) }
	return &Plan{
		ToolName: a.tool.ToolName, Executable: a.spec.Program.Path, Args: list(a.spec.Args), Cwd: a.spec.Dir,
		Confined: !g.unconfined, Read: list(grants.Read), Write: list(grants.Write), Exec: list(grants.Exec),
		Network: grants.Network, Env: list(slices.Sorted(maps.Keys(a.spec.Env))), Limits: a.limits.public(a.tool.Profile),
		Hosts: list(grants.Hosts), Sockets: list(grants.Sockets), DenyRead: list(grants.DenyRead), DenyWrite: list(grants.DenyWrite),
		CanonicalHash: a.replay.CanonicalHash, IsReplay: a.replay.IsReplay, TrustTier: g.tierOf(a.tool),
	}, nil
}

// An admission is a call that passed every check.
type admission struct {
	tool   *tool
	spec   sandbox.Spec
	limits limits
	replay ReplayStatus
	stdin  io.Reader

	// What a run gathers for its hint and its error.
	stderr    tailWriter
	denials   []sandbox.Denial
	addOutput func(Meta)
}

// A purpose is what a call is admitted for.
type purpose int

const (
	checking purpose = iota
	running
	starting
)

func (g *Guard) admit(call Call, why purpose) (*admission, error) {
	t, err := g.registry.find(call.ToolName)
	if err != nil {
		return nil, err
	}
	// What is checked must be what runs, whatever the caller does with its slice and map meanwhile.
	call.Args, call.Env = slices.Clone(call.Args), maps.Clone(call.Env)
	call.Command = cmp.Or(call.Command, t.Executable)
	if call.Command != t.Executable && call.Command != t.registeredAs {
		return nil, t.deny(Meta{"executable": t.Executable}, "command %s is not the entry's, %s", quote(call.Command), quote(t.Executable))
	}
	if denial := cmp.Or(t.checkPurpose(why), t.checkStdin(call.Stdin), t.checkEnv(call.Env)); denial != nil {
		return nil, denial
	}
	cwd, denial := g.cwdFor(t, call.Cwd)
	if denial != nil {
		return nil, denial
	}
	invoked, denial := t.invoke(call.Args, call.Params, t.scope(g.roots, cwd))
	if denial = cmp.Or(denial, t.checkCwd(cwd)); denial != nil {
		return nil, denial
	}
	call.Args = invoked.args
	a := &admission{tool: t, limits: g.limitsOf(t), stdin: call.Stdin}
	if invoked.stdin != nil {
		a.stdin = strings.NewReader(*invoked.stdin)
	}
	if call.Timeout < 0 || call.FDBudget < 0 {
		return nil, t.deny(Meta{}, "a timeout or an open-file budget cannot be negative")
	}
	a.limits.timeout = min(cmp.Or(a.limits.timeout, call.Timeout), cmp.Or(call.Timeout, a.limits.timeout))
	a.limits.OpenFiles = min(a.limits.OpenFiles, cmp.Or(call.FDBudget, a.limits.OpenFiles))
	if !g.unconfined {
		if _, err := sandbox.Probe(); err != nil {
			return nil, unavailable(t, err)
		}
	}

	blocked := func(isReplay bool) bool { return isReplay && call.BlockOnReplay }
	a.replay = g.replay.observe(call.hash(invoked.stdin), func(isReplay bool) bool { return why != checking && !blocked(isReplay) })
	if blocked(a.replay.IsReplay) {
		meta := Meta{"canonicalHash": a.replay.CanonicalHash, "isReplay": true, "lastSeenAtMs": a.replay.LastSeenAtMs}
		return nil, t.deny(meta, "the call is a replay")
	}

	a.spec = sandbox.Spec{
		Program: t.program, Args: call.Args, Env: sandbox.InheritedEnv(t.Env), Dir: cwd,
		Grants: t.grants, Limits: a.limits.Limits, Unconfined: g.unconfined,
	}
	maps.Copy(a.spec.Env, call.Env)
	a.spec.Grants.Read = slices.Concat(g.roots, t.grants.Read)
	a.spec.Grants.Write = t.writableIn(g.roots)
	a.spec.Grants.DenyRead = slices.Concat(t.grants.DenyRead, g.shared.DenyRead)
	a.spec.Grants.DenyWrite = slices.Concat(t.grants.DenyWrite, g.shared.DenyWrite)
	a.spec.Grants.Policies = g.shared.Policies
	if why != checking && call.OnAdmitted != nil {
		call.OnAdmitted()
	}
	return a, nil
}

// limitsOf gives a tool's limits, in which zero means none.
func (g *Guard) limitsOf(t *tool) limits {
	l := g.limitsFor(t.Profile)
	if t.LongRunning {
		l.timeout, l.stdout, l.stderr = 0, 0, 0
	}
	return l
}

func (t *tool) checkPurpose(why purpose) *Error {
	switch {
	case why == running && t.LongRunning:
		return t.deny(Meta{}, "the entry is long-running, so only Guard.Start, guardStart and `shellguard run` can start it")
	case why == starting && !t.LongRunning:
		return t.deny(Meta{}, "only an entry that says long_running = true can be started without waiting for its end")
	}
	return nil
}

func (t *tool) checkStdin(stdin io.Reader) *Error {
	if stdin != nil && !t.Stdin {
		return t.deny(Meta{}, "a call can have standard input only where the entry says stdin = true")
	}
	return nil
}

func unavailable(t *tool, err error) *Error {
	return newError(CodeSandboxUnavailable, Meta{"toolName": t.ToolName},
		"%v. To run with the allowlist, timeout and output caps alone, pass --unconfined or set the library's unconfined option", err)
}

func (t *tool) checkEnv(env map[string]string) *Error {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if allowed := slices.Concat(sandbox.AlwaysAllowedEnv, t.Env); !slices.Contains(allowed, name) {
			return t.deny(Meta{"variable": name}, "variable %s is not among those allowed (%s)", quote(name), strings.Join(allowed, ", "))
		}
		if strings.ContainsRune(env[name], 0) {
			return t.deny(Meta{"variable": name}, "variable %s holds a NUL byte", quote(name))
		}
	}
	return nil
}

func (g *Guard) cwdFor(t *tool, requested string) (string, *Error) {
	allowed := slices.Concat(g.roots, t.Read, t.Write)
	cwd := defaultCwd(allowed, g.roots)
	if requested != "" {
		var err error
		if cwd, err = resolveAmong(allowed, cwd, requested); err == nil {
			cwd, err = realFolder(cwd)
		}
		if err != nil {
			return "", t.deny(Meta{"cwd": requested}, "working directory %v", err)
		}
	}
	return cwd, nil
}
