package guard

// RegisterUntrusted is [Registry.Replace] for an entry that the guarded party wrote, and makes sure that it widens
// nothing. A command can read its own executable, interpreters and runtime, so these must lie in the roots or the
// system's folders, or be installed on this process's PATH. An entry that fails this, or holds a grant, gets
// [CodeDenied]. Which names it may replace is for the caller to decide.
func (g *Guard) RegisterUntrusted(entry Entry) error {
	t, err := g.untrustedTool(entry)
	if err != nil {
		return err
	}
	return g.registry.store(t, true)
}

// CheckUntrusted decides as [Guard.RegisterUntrusted] would, but registers nothing.
func (g *Guard) CheckUntrusted(entry Entry) error {
	_, err := g.untrustedTool(entry)
	return err
}

func (g *Guard) untrustedTool(entry Entry) (*tool, error) {
	if entry.holdsGrants() {
		return nil, newError(CodeDenied, Meta{"toolName": entry.ToolName}, "tool %s: only the operator's entries can hold grants", quote(entry.ToolName))
	}
	t, err := validTool(entry)
	if err != nil || g.unconfined {
		return t, err
	}
	if foreign := t.program.ForeignFile(g.roots); foreign != "" {
		return nil, t.deny(Meta{"executable": t.Executable}, "%s would read %s, which is outside the roots and no part of "+
			"a package installed on PATH; only the operator's policy can offer it", quote(t.Executable), quote(foreign))
	}
	return t, nil
}
