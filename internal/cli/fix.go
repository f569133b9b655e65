package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/spf13/cobra"

	"github.com/mcp-shellguard/shellguard/audit"
	"github.com/mcp-shellguard/shellguard/internal/report"
)

// quickFixBytes is the most source that an ordinary scan reads twice more, to check the edits in its report.
const quickFixBytes = 1 << 20

type fixFlags struct{ fix, diff bool }

func (f *fixFlags) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.fix, "fix", false, "mend the calls for which a checked edit is known, and report the rest")
	cmd.Flags().BoolVar(&f.diff, "diff", false, "print the edits of --fix as a patch, and change nothing")
	for _, other := range []string{"fix", "format", "output"} {
		cmd.MarkFlagsMutuallyExclusive("diff", other)
	}
}

// run adds edits to a scan's result, and makes or prints them if asked to. It returns the report to write,
// or nil with the command's outcome.
func (f *fixFlags) run(ctx context.Context, result *audit.Report, paths []string, opts audit.Options, format report.Format) (*audit.Report, error) {
	asked := f.fix || f.diff
	if asked && opts.Foreign {
		return nil, errors.New("--fix and --diff are for source on disk, not for a package")
	}
	var limit int64
	switch {
	case asked || format == report.SARIF:
	case format == report.Concise || format == report.GitHub: // they show no edits
		return result, nil
	default:
		limit = quickFixBytes
	}
	changes, err := audit.PlanFixes(ctx, result, paths, opts, limit)
	switch {
	case ctx.Err() != nil:
		return nil, &exitError{code: exitInterrupted, err: errors.New("interrupted")}
	case errors.Is(err, audit.ErrTooLargeToFix):
		result.Warnings = append(result.Warnings, audit.Error{Message: "no edits were worked out, to keep a scan of this size quick: --diff, --fix and --format sarif give them"})
	case err != nil && asked:
		return nil, err
	case err != nil:
		result.Warnings = append(result.Warnings, audit.Error{Message: err.Error()})
	}
	if f.diff {
		return nil, printPatch(result, changes)
	}
	if !f.fix {
		return result, nil
	}
	if err := writeChanges(changes); err != nil {
		return nil, err
	}
	fmt.Fprintln(os.Stderr, fixSummary("Mended", result, changes))
	if len(changes) == 0 {
		return result, nil
	}
	if result, err = audit.Scan(ctx, paths, opts); err == nil {
		_, err = audit.PlanFixes(ctx, result, paths, opts, 0) // for the reasons
	}
	if err != nil {
		return nil, err
	}
	return result, nil
}

func fixSummary(verb string, result *audit.Report, changes []audit.Change) string {
	calls := 0
	for _, finding := range result.Findings {
		calls += min(len(finding.Edits), 1)
	}
	counted := func(n int, noun string) string {
		if n == 1 {
			return "1 " + noun
		}
		return fmt.Sprintf("%d %ss", n, noun)
	}
	switch len(changes) {
	case 0:
		return "Nothing to edit."
	case 1:
		return fmt.Sprintf("%s %s in %s.", verb, counted(calls, "call"), report.Visible(changes[0].File))
	}
	return fmt.Sprintf("%s %s in %s.", verb, counted(calls, "call"), counted(len(changes), "file"))
}

// printPatch writes the patch to standard output, and what it leaves alone to standard error.
func printPatch(result *audit.Report, changes []audit.Change) error {
	for _, change := range changes {
		// The first line names the diff command.
		_, patch, _ := strings.Cut(string(diff.Diff(patchName("a/", change.File), change.Before, patchName("b/", change.File), change.After)), "\n")
		if takesEscapes(os.Stdout) {
			var shown strings.Builder
			for line := range strings.Lines(patch) {
				shown.WriteString(report.Visible(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")) + "\n")
			}
			patch = shown.String()
		}
		if _, err := os.Stdout.WriteString(patch); err != nil {
			return err
		}
	}
	for _, finding := range result.Findings {
		if finding.WhyNoEdit != "" {
			fmt.Fprintln(os.Stderr, report.Visible(finding.Position()+": left alone: "+finding.WhyNoEdit))
		}
	}
	for _, failure := range result.Errors {
		fmt.Fprintln(os.Stderr, "error: "+report.Visible(failure.Error()))
	}
	fmt.Fprintln(os.Stderr, fixSummary("The patch mends", result, changes))
	switch {
	case len(result.Findings) > 0:
		return &exitError{code: exitFindings}
	case len(result.Errors)+len(result.Undecided) > 0:
		return &exitError{code: exitIncomplete}
	}
	return nil
}

// patchName spells a file's name as git does, so that none can forge a line of the patch.
func patchName(prefix, name string) string {
	if !strings.ContainsFunc(name, func(c rune) bool { return c <= ' ' || c == '"' || c == '\\' }) {
		return prefix + name
	}
	var quoted strings.Builder
	for _, c := range []byte(prefix + name) {
		if c < ' ' || c == '"' || c == '\\' {
			fmt.Fprintf(&quoted, `\%03o`, c)
		} else {
			quoted.WriteByte(c)
		}
	}
	return `"` + quoted.String() + `"`
}

// writeChanges replaces all of the files or, since one's edits may rely on another's, none.
func writeChanges(changes []audit.Change) error {
	for _, change := range changes {
		now, err := os.ReadFile(change.Path)
		if info, statErr := os.Stat(change.Path); err == nil && statErr == nil && info.Mode().Perm()&0o200 == 0 {
			err = errors.New("it is read-only")
		} else if err == nil && !bytes.Equal(now, change.Before) {
			err = errors.New("it changed during the scan")
		}
		if err != nil {
			return fmt.Errorf("%w; no file was edited", fileFlagError("--fix", change.File, err))
		}
	}
	for i, change := range changes {
		if err := replaceFile(change.Path, string(change.After)); err != nil {
			err = fileFlagError("--fix", change.File, err)
			for _, done := range changes[:i] {
				err = errors.Join(err, replaceFile(done.Path, string(done.Before)))
			}
			return err
		}
	}
	return nil
}
