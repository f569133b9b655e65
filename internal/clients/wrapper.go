package clients

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/clients/document"
	"github.com/mcp-shellguard/shellguard/internal/packages"
)

// A Wrapper is the `shellguard wrap` before a server's command.
type Wrapper struct {
	Program string
	// Name is the server's in the policy, and Policy that file where it is not the default one.
	Name, Policy string
	// Ours is set where it is spelled as Wrap spells it, and so holds nothing that Unwrap would lose.
	Ours bool

	words int
}

// Args gives what stands between the program and the server's own command.
func (w Wrapper) Args() []string {
	args := []string{"wrap", "--server", w.Name}
	if w.Policy != "" {
		args = append(args, "--policy", w.Policy)
	}
	return append(args, "--")
}

func (m Machine) wrapperOf(s *Server, argv []string) *Wrapper {
	at := slices.Index(argv, "wrap")
	if at < 1 || !m.isShellguard(s, argv[:at]) {
		return nil
	}
	w := &Wrapper{Program: m.expandHome(m.expand(s, argv[0]))}
	for w.words = at + 1; w.words < len(argv) && strings.HasPrefix(argv[w.words], "-"); {
		flag, value, joined := strings.Cut(argv[w.words], "=")
		if w.words++; flag == "--" {
			break
		}
		if !joined && !slices.Contains([]string{"--network", "--no-root", "--dry-run"}, flag) && w.words < len(argv) {
			value = argv[w.words]
			w.words++
		}
		switch flag {
		case "--server":
			w.Name = value
		case "--policy":
			w.Policy = value
		}
	}
	if w.words == len(argv) {
		return nil
	}
	w.Ours = slices.Equal(argv[1:w.words], w.Args())
	return w
}

// isShellguard doesn't believe a project's own program of that name.
func (m Machine) isShellguard(s *Server, argv []string) bool {
	if len(argv) > 1 {
		launch, err := packages.Parse(argv, s.Dir)
		return err == nil && launch.Request.Name() == "mcp-shellguard" && len(launch.Args) == 0
	}
	program := m.expandHome(m.expand(s, argv[0]))
	if self, err := os.Executable(); err == nil && RealPath(program) == RealPath(self) {
		return true
	}
	inProject := false
	if s.Config.Project != "" && s.Config.Project != m.Home {
		found := packages.LookPath(program, s.Dir, s.Env)
		below, err := filepath.Rel(s.Config.Project, found)
		inProject = err == nil && filepath.IsLocal(below)
	}
	return strings.HasPrefix(packages.BaseName(program), "shellguard") && !inProject
}

var errEntryChanged = errors.New("its entry has changed meanwhile")

// Wrap gives the config with w before the server's command.
func (s *Server) Wrap(d *document.Document, w Wrapper) (*document.Document, error) {
	if !slices.Equal(s.wordsIn(d), s.Written) {
		return nil, errEntryChanged
	}
	wrapped, err := s.wrap(d, document.Quote(w.Program), w)
	if err == nil && !slices.Equal(s.wordsIn(wrapped), slices.Concat([]string{w.Program}, w.Args(), s.Written)) {
		return nil, errors.New("its entry is written in a way that shellguard can't edit")
	}
	return wrapped, err
}

func (s *Server) wordsIn(d *document.Document) []string {
	entry := d.Root.Get(s.keys...)
	return append([]string{entry.Get("command").String()}, entry.Get("args").Strings()...)
}

// wrap moves the command, as it is spelled, into the arguments. An entry that had none may have had no list, an empty
// one or null. Each gets its own spacing, so that Unwrap can tell with no record of it, also on another machine.
func (s *Server) wrap(d *document.Document, program string, w Wrapper) (*document.Document, error) {
	entry := d.Root.Get(s.keys...)
	command, args := entry.Get("command"), entry.Get("args")
	words := append(document.QuoteAll(w.Args()), d.Raw(command))
	list := strings.Join(words, ", ")
	var edit document.Edit
	switch {
	case args == nil:
		edit = document.Insert(command.End, d.Sibling(command, "args")+"["+list+"]")
	case args.Is(document.Null):
		edit = document.Replace(args, "["+list+" ]")
	case len(args.Items) == 0:
		edit = document.Insert(args.Start+1, " "+list)
	default:
		separator := "," + d.Gap(args.Items[0].Start)
		edit = document.Insert(args.Items[0].Start, strings.Join(words, separator)+separator)
	}
	return d.Apply(document.Replace(command, program), edit)
}

// Unwrap gives the config without the server's Wrapper, which must be Ours.
func (s *Server) Unwrap(d *document.Document) (*document.Document, error) {
	w := *s.Wrapper
	if !slices.Equal(s.wordsIn(d)[1:], slices.Concat(w.Args(), s.Written)) {
		return nil, errEntryChanged
	}
	entry := d.Root.Get(s.keys...)
	command, args := entry.Get("command"), entry.Get("args")
	ours := args.Items[:len(w.Args())+1]
	first, last := ours[0], ours[len(ours)-1]
	restore := document.Replace(command, d.Raw(last))
	if len(args.Items) > len(ours) {
		return d.Apply(restore, cut(d, ours, args.Items[len(ours)].Start))
	}
	for _, edit := range []document.Edit{{Start: command.End, End: args.End}, {Start: first.Start - 1, End: last.End}, document.Replace(args, "null")} {
		if edit.Start > edit.End {
			continue
		}
		if bare, err := d.Apply(restore, edit); err == nil && slices.Equal(s.wordsIn(bare), s.Written) {
			if again, err := s.wrap(bare, d.Raw(command), w); err == nil && again.Text == d.Text {
				return bare, nil
			}
		}
	}
	return d.Apply(restore, cut(d, ours, args.End-1))
}

// cut removes a list's elements, up to an offset, and keeps the comments that have been written among them.
func cut(d *document.Document, elements []*document.Value, end int) document.Edit {
	edit := document.Edit{Start: elements[0].Start, End: end}
	for i, element := range elements {
		next := end
		if i+1 < len(elements) {
			next = elements[i+1].Start
		}
		between := d.Text[element.End:next]
		if comment, parted := strings.CutPrefix(strings.TrimLeft(between, " \t\r\n"), ","); parted || next == end {
			edit.Text += strings.TrimLeft(comment, " \t\r\n")
		}
	}
	return edit
}
