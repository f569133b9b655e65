package mcpserver

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcp-shellguard/shellguard/guard"
)

type registerInput struct {
	ToolName       nonEmpty      `json:"toolName" jsonschema:"A name of your choice, by which calls refer to the entry"`
	Executable     nonEmpty      `json:"executable" jsonschema:"An absolute path, or a name on the server's PATH"`
	ArgsPatterns   patternList   `json:"argsPatterns" jsonschema:"RE2 patterns, one of which each argument must match as a whole. An argument that starts with a dash matches only a pattern that spells that dash. An empty list allows any arguments"`
	CwdPattern     string        `json:"cwdPattern,omitempty" jsonschema:"A glob for the working directory, such as /srv/project/**"`
	SandboxProfile guard.Profile `json:"sandboxProfile,omitempty" jsonschema:"strict: 5 s and 1 MB of output. standard, the default: 30 s and 10 MB. permissive: 5 min and 100 MB"`
}

type registerOutput struct {
	Registered       bool          `json:"registered"`
	ToolName         string        `json:"toolName"`
	Executable       string        `json:"executable" jsonschema:"The absolute path"`
	ArgsPatternCount int           `json:"argsPatternCount"`
	SandboxProfile   guard.Profile `json:"sandboxProfile"`
	DerivedTrustTier guard.Tier    `json:"derivedTrustTier"`
}

func (s *server) register(_ context.Context, request *mcp.CallToolRequest, in registerInput) (registerOutput, error) {
	entry := guard.Entry{
		ToolName: string(in.ToolName), Executable: string(in.Executable),
		ArgsPatterns: in.ArgsPatterns, CwdPattern: in.CwdPattern, Profile: in.SandboxProfile,
	}
	s.registering.Lock()
	defer s.registering.Unlock()
	cost := costOf(entry.ArgsPatterns)
	line := decision{Tool: request.Params.Name, ToolName: entry.ToolName, Executable: entry.Executable, ArgsPatterns: entry.ArgsPatterns}
	if err := s.log.record(line, s.checkRegistration(entry, cost)); err != nil {
		return registerOutput{}, err
	}
	if err := s.guard.RegisterUntrusted(entry); err != nil {
		return registerOutput{}, err
	}
	s.callerTools[entry.ToolName] = cost.total
	entry, _ = s.Registry.Lookup(entry.ToolName)
	return registerOutput{true, entry.ToolName, entry.Executable, len(entry.ArgsPatterns), entry.Profile, s.guard.Trust(entry.ToolName).Tier}, nil
}

type entryCost struct{ total, dearest int }

// costOf stops counting at the budget.
func costOf(patterns []string) (cost entryCost) {
	for i := 0; i < len(patterns) && cost.total <= patternBudget; i++ {
		one := patternCost(patterns[i])
		cost = entryCost{cost.total + one, max(cost.dearest, one)}
	}
	return cost
}

func (s *server) checkRegistration(entry guard.Entry, cost entryCost) error {
	refuse := func(format string, args ...any) error {
		refusal := newError(guard.CodeDenied, format, args...)
		refusal.Meta["toolName"] = entry.ToolName
		return refusal
	}
	_, taken := s.Registry.Lookup(entry.ToolName)
	replaced, own := s.callerTools[entry.ToolName]
	spent := -replaced
	for _, other := range s.callerTools {
		spent += other
	}
	switch {
	case !s.AllowRegister:
		return refuse("register_allowlist is off under --policy and --unconfined; the operator can turn it on with --allow-register")
	case taken && !own:
		return refuse("%q is the operator's entry and can't be replaced; choose another name", entry.ToolName)
	case !taken && len(s.callerTools) >= maxRegistrations:
		return refuse("%d entries are registered, which is the limit; reuse the name of one of them", maxRegistrations)
	case cost.dearest > maxPatternCost:
		return refuse("a pattern would compile to more than the limit of %d MiB; write + or * in place of a count such as {1000}", maxPatternCost>>20)
	case spent+cost.total > patternBudget:
		return refuse("compiled, your entries' patterns would pass the limit of %d MiB; use fewer or simpler ones, or replace an entry that you no longer need", patternBudget>>20)
	}
	return s.guard.CheckUntrusted(entry)
}
