package clients

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/clients/document"
)

// A Grant is one of wrap's flags, without its dashes. Value is empty for a flag that takes none.
type Grant struct{ Flag, Value string }

// A Profile is a `[servers.NAME]` table.
type Profile struct {
	Grants []Grant
	Pin    Pin
	// Configs are the files whose entries use it.
	Configs []string
}

// A Pin is the version that a launcher's line got. It holds only while the line asks for the same Request.
type Pin struct{ Request, Version, Installed string }

// A Policy is the path of the file that holds the profiles.
type Policy string

// listKeys pairs each list of a profile with its flag. As in any policy, `roots = []` is --no-root.
var listKeys = []struct{ key, flag string }{
	{"roots", "root"}, {"read", "read"}, {"write", "write"}, {"exec", "exec"}, {"env", "env"}, {"drop_env", "drop-env"},
	{"hosts", "host"}, {"sockets", "socket"}, {"deny_read", "deny-read"}, {"deny_write", "deny-write"},
}

const policyHeader = "# What each server behind `shellguard protect` may reach. Edit it, or use `shellguard allow`.\nversion = 1\n"

// UserPolicy gives the user's own policy, which need not exist.
func UserPolicy() (Policy, error) {
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("finding the config folder: %w", err)
	}
	return Policy(filepath.Join(dir, "shellguard", "policy.toml")), nil
}

// PolicyOf gives the policy that a wrapped server runs under.
func (m Machine) PolicyOf(s *Server) (Policy, error) {
	if s.Wrapper.Policy == "" {
		return UserPolicy()
	}
	return Policy(m.pathFrom(s.Dir, m.expand(s, s.Wrapper.Policy))), nil
}

// Log gives the file of a server's denials. It lies beside the policy, which wrap finds whatever its client leaves
// out of the environment.
func (p Policy) Log(name string) string {
	return filepath.Join(filepath.Dir(string(p)), "denials", url.PathEscape(name)+".jsonl")
}

// Profiles reads the policy. A missing one has none. An error names the file and the line.
func (p Policy) Profiles() (map[string]Profile, error) {
	d, err := document.Read(string(p))
	if errors.Is(err, fs.ErrNotExist) {
		return map[string]Profile{}, nil
	}
	var profiles map[string]Profile
	if err == nil {
		profiles, err = profilesIn(d)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p, err)
	}
	return profiles, nil
}

func profilesIn(d *document.Document) (map[string]Profile, error) {
	failAt := func(v *document.Value, format string, args ...any) error {
		return &document.SyntaxError{Line: d.Line(v.Start), Message: fmt.Sprintf(format, args...)}
	}
	if version := d.Root.Get("version"); version.String() != "1" && len(d.Root.Items) > 0 {
		return nil, failAt(d.Root.Items[0], "this release reads policies that say `version = 1`")
	}
	profiles := map[string]Profile{}
	for _, table := range d.Root.Get("servers").Members() {
		if !table.Is(document.Table) {
			return nil, failAt(table, "%q must be a table, as [servers.NAME]", table.Key)
		}
		var profile Profile
		for _, setting := range table.Items {
			if err := profile.take(setting); err != nil {
				return nil, failAt(setting, "server %q: %v", table.Key, err)
			}
		}
		profiles[table.Key] = profile
	}
	return profiles, nil
}

func (p *Profile) pinFields() map[string]*string {
	return map[string]*string{"request": &p.Pin.Request, "version": &p.Pin.Version, "installed": &p.Pin.Installed}
}

func (p *Profile) take(setting *document.Value) error {
	if field := p.pinFields()[setting.Key]; field != nil {
		if *field = setting.Text; !setting.Is(document.String) {
			return fmt.Errorf("%s must be a string", setting.Key)
		}
		return nil
	}
	if setting.Key == "network" {
		if !setting.Is(document.Scalar) || setting.Text != "true" && setting.Text != "false" {
			return errors.New("network must be true or false")
		}
		if setting.Text == "true" {
			p.Grants = append(p.Grants, Grant{Flag: "network"})
		}
		return nil
	}
	flag, known := "", []string{}
	for _, list := range listKeys {
		if known = append(known, list.key); list.key == setting.Key {
			flag = list.flag
		}
	}
	switch {
	case flag == "" && setting.Key != "configs":
		return fmt.Errorf("unknown key %q; the keys here are %s, network, configs, request, version and installed", setting.Key, strings.Join(known, ", "))
	case !setting.Is(document.List) || slices.ContainsFunc(setting.Items, func(v *document.Value) bool { return !v.Is(document.String) }):
		return fmt.Errorf("%s must be a list of strings", setting.Key)
	case flag == "":
		p.Configs = setting.Strings()
		return nil
	case flag == "root" && len(setting.Items) == 0:
		p.Grants = append(p.Grants, Grant{Flag: "no-root"})
	}
	for _, value := range setting.Strings() {
		p.Grants = append(p.Grants, Grant{flag, value})
	}
	return nil
}

// Add adds to a server's table, which it makes if need be, what that lacks of more. A Pin replaces the one there.
// Comments and everything else in the file are kept.
func (p Policy) Add(name string, more Profile) error {
	if err := p.create(); err != nil {
		return fmt.Errorf("writing the policy: %w", err)
	}
	return p.update(func(d *document.Document) (_ *document.Document, err error) {
		e := &tableEditor{doc: d, name: name}
		e.makeTable()
		for _, list := range listKeys {
			for _, grant := range more.Grants {
				if grant.Flag == list.flag {
					e.appendTo(list.key, grant.Value)
				}
			}
		}
		if slices.Contains(more.Grants, Grant{Flag: "no-root"}) {
			e.set("roots", "[]")
		}
		if slices.Contains(more.Grants, Grant{Flag: "network"}) {
			e.set("network", "true")
		}
		for _, key := range []string{"request", "version", "installed"} {
			if more.Pin != (Pin{}) {
				e.set(key, document.Quote(*more.pinFields()[key]))
			}
		}
		for _, config := range more.Configs {
			e.appendTo("configs", config)
		}
		return e.doc, e.err
	})
}

// Release notes that a config no longer uses a server's table, and removes the table with the last that did.
func (p Policy) Release(name, config string) error {
	profiles, err := p.Profiles()
	if err != nil || !slices.Contains(profiles[name].Configs, config) {
		return err
	}
	if len(profiles[name].Configs) == 1 {
		_ = os.Remove(p.Log(name)) // there may be none
	}
	return p.update(func(d *document.Document) (*document.Document, error) {
		e := &tableEditor{doc: d, name: name}
		table := e.table()
		others := slices.DeleteFunc(table.Get("configs").Strings(), func(other string) bool { return other == config })
		if len(others) > 0 || table != nil && d.Text[table.Start] != '[' {
			e.set("configs", "["+strings.Join(document.QuoteAll(others), ", ")+"]")
		} else if table != nil {
			e.apply(document.Edit{Start: len(strings.TrimRight(d.Text[:table.Start], "\r\n")), End: e.lineEnd(table.End)})
		}
		return e.doc, e.err
	})
}

func (p Policy) create() error {
	if err := os.MkdirAll(filepath.Dir(string(p)), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(string(p), os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

func (p Policy) update(change func(*document.Document) (*document.Document, error)) error {
	err := document.Update(string(p), func(d *document.Document) (*document.Document, error) {
		if _, err := profilesIn(d); err != nil {
			return nil, err
		}
		return change(d)
	})
	if err != nil {
		return fmt.Errorf("%s: %w", p, err)
	}
	return nil
}

// A tableEditor changes one server's table. After an error it does nothing.
type tableEditor struct {
	doc  *document.Document
	name string
	err  error
}

func (e *tableEditor) table() *document.Value { return e.doc.Root.Get("servers", e.name) }

func (e *tableEditor) apply(edit document.Edit) {
	if e.err != nil {
		return
	}
	if edited, err := e.doc.Apply(edit); err != nil {
		e.err = fmt.Errorf("write the server's grants as a table of their own, under [servers.NAME]: %w", err)
	} else {
		e.doc = edited
	}
}

func (e *tableEditor) lineEnd(offset int) int {
	return offset + strings.IndexAny(e.doc.Text[offset:]+"\n", "\r\n")
}

var bareKey = regexp.MustCompile(`^[\w-]+$`)

func (e *tableEditor) makeTable() {
	if e.table() != nil {
		return
	}
	key, text := e.name, ""
	if !bareKey.MatchString(key) {
		key = document.Quote(key)
	}
	if e.doc.Text != "" && !strings.HasSuffix(e.doc.Text, "\n") {
		text = "\n"
	}
	if len(e.doc.Root.Items) == 0 {
		text += policyHeader
	}
	e.apply(document.Insert(len(e.doc.Text), strings.ReplaceAll(text+"\n[servers."+key+"]\n", "\n", e.doc.Newline())))
}

func (e *tableEditor) set(key, value string) {
	switch table := e.table(); {
	case e.err != nil:
	case table.Get(key) != nil:
		e.apply(document.Replace(table.Get(key), value))
	case e.doc.Text[table.Start] == '[' && table.End > 0:
		e.apply(document.Insert(e.lineEnd(table.End), e.doc.Newline()+key+" = "+value))
	case len(table.Items) > 0:
		last := table.Items[len(table.Items)-1]
		e.apply(document.Insert(last.End, e.doc.Sibling(last, key)+value))
	default:
		e.apply(document.Insert(table.Start+1, key+" = "+value))
	}
}

func (e *tableEditor) appendTo(key, value string) {
	switch list := e.table().Get(key); {
	case list == nil:
		e.set(key, "["+document.Quote(value)+"]")
	case len(list.Items) == 0:
		e.apply(document.Insert(list.Start+1, document.Quote(value)))
	case !slices.Contains(list.Strings(), value):
		last := list.Items[len(list.Items)-1]
		e.apply(document.Insert(last.End, ","+e.doc.Gap(last.Start)+document.Quote(value)))
	}
}
