package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/mcp-shellguard/shellguard/audit"
	"github.com/mcp-shellguard/shellguard/internal/report"
)

const (
	exitFindings    = 1
	exitIncomplete  = 2
	exitInterrupted = 130

	// maxNotesOnStderr bounds what is repeated beside a report that nobody may read.
	maxNotesOnStderr = 10
)

type scanFlags struct {
	fix                                         fixFlags
	format, output, floor, baseline, ignoreFile string
	// quiet is set for the program whose default is to report only what needs action.
	quiet bool
	opts  audit.Options
}

func scanCommand(program string, defaultFormat report.Format) *cobra.Command {
	f := scanFlags{quiet: defaultFormat == report.Text}
	floorHelp := "report everything at or above `LEVEL`: LOW, MEDIUM, HIGH or CRITICAL"
	if f.quiet {
		floorHelp += " (default: HIGH and above, if input reaches it or may)"
	}
	cmd := &cobra.Command{
		Use:   "scan [PATH...]",
		Short: "Find command injection in JavaScript, TypeScript, Python and Go source",
		Long: `Find command injection in JavaScript, TypeScript, Python and Go source.

PATH is a file or a folder, by default the working directory. The code is read, never run.

Exit codes:
  0  nothing to report
  1  findings
  2  bad usage, or no findings in a scan that was incomplete or, with --flows-only, left calls undecided`,
		Example: fmt.Sprintf(`  %[1]s scan
  %[1]s scan src --format concise
  %[1]s scan --diff
  %[1]s scan --fix
  %[1]s scan --severity-floor LOW
  %[1]s scan --format sarif --output shellguard.sarif
  %[1]s scan --format json --output baseline.json
  %[1]s scan --baseline baseline.json`, program),
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.format, "format", string(defaultFormat), "the report's `FORMAT`: text, concise, markdown, json, sarif or github")
	flags.StringVar(&f.output, "output", "", "write the report to `FILE`, atomically")
	flags.StringVar(&f.floor, "severity-floor", "", floorHelp)
	flags.BoolVar(&f.opts.FlowsOnly, "flows-only", false, "report only the calls that input reaches")
	flags.StringVar(&f.baseline, "baseline", "", "leave out what the earlier json report in `FILE` holds")
	flags.StringVar(&f.opts.Config, "config", "", "use the project file `FILE`, and not the nearest .shellguard.toml")
	flags.StringArrayVar(&f.opts.Ignore, "ignore", nil, "skip the files and folders that match `GLOB` (repeatable)")
	flags.StringVar(&f.ignoreFile, "ignore-file", "", "skip what the globs in `FILE` match, one a line")
	flags.BoolVar(&f.opts.NoIgnore, "no-ignore", false, "also read node_modules, vendor, what .gitignore ignores, and the like")
	flags.BoolVar(&f.opts.NoPragmas, "no-pragmas", false, "disregard shellguard:ignore comments and .shellguard.toml, for code that you don't trust")
	flags.IntVar(&f.opts.MaxFileSize, "max-file-bytes", 0, "make a source file of more than `N` bytes an error (default: 32 MiB, which is also the most)")
	f.fix.register(cmd)
	for name, values := range map[string][]string{
		"format":         {"text", "concise", "markdown", "json", "sarif", "github"},
		"severity-floor": {"LOW", "MEDIUM", "HIGH", "CRITICAL"},
	} {
		cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
	}
	return cmd
}

func (f *scanFlags) run(cmd *cobra.Command, paths []string) error {
	format, err := report.ParseFormat(f.format)
	if err != nil {
		return err
	}
	if !cmd.Flags().Changed("severity-floor") {
		f.opts.Actionable = f.quiet && !f.opts.FlowsOnly
	} else if f.opts.SeverityFloor, err = audit.ParseSeverity(f.floor); err != nil {
		return err
	}
	if err := f.prepareFiles(); err != nil {
		return err
	}

	// Caught until the report is written, so that no temporary file stays behind.
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt)
	defer stop()
	target, err := openTarget(ctx, paths, &f.opts)
	if err != nil {
		return err
	}
	defer target.remove()
	result, err := scanUntilCancelled(ctx, target.Paths, f.opts)
	if ctx.Err() != nil {
		return &exitError{code: exitInterrupted, err: errors.New("interrupted")}
	}
	if err != nil {
		return err
	}
	target.qualify(result)
	if result, err = f.fix.run(ctx, result, target.Paths, f.opts, format); result == nil {
		return err
	}
	stream := standardStream(f.output)
	if info, err := os.Stat(f.output); stream != nil || err == nil && !info.Mode().IsRegular() {
		stop() // a reader that stalls must not block Ctrl-C
	}
	if err := f.write(result, format, stream); err != nil {
		return err
	}

	f.explain(cmd.Root().Name(), result, format, stream)
	switch {
	case len(result.Findings) > 0:
		return &exitError{code: exitFindings}
	case len(result.Errors) > 0 || len(result.Undecided) > 0:
		return &exitError{code: exitIncomplete}
	}
	return nil
}

func (f *scanFlags) prepareFiles() error {
	if standardStream(f.output) == nil {
		if err := checkOutput(f.output); err != nil {
			return fileFlagError("--output", f.output, err)
		}
	}
	if f.opts.Config != "" {
		// A package is scanned from another folder.
		path, err := filepath.Abs(f.opts.Config)
		if err != nil {
			return fileFlagError("--config", f.opts.Config, err)
		}
		f.opts.Config = path
	}
	if f.ignoreFile != "" {
		globs, err := readGlobs(f.ignoreFile)
		if err != nil {
			return fileFlagError("--ignore-file", f.ignoreFile, err)
		}
		f.opts.Ignore = append(f.opts.Ignore, globs...)
	}
	if f.baseline == "" {
		return nil
	}
	if sameFile(f.baseline, f.output) {
		return errors.New("--output would replace the baseline with only the new findings: to renew it, leave out --baseline")
	}
	data, err := os.ReadFile(f.baseline)
	if err == nil {
		f.opts.Baseline, err = audit.ParseReport(data)
	}
	if err != nil {
		return fmt.Errorf("%w\nA baseline is written by: scan --format json --output FILE", fileFlagError("--baseline", f.baseline, err))
	}
	return nil
}

// scanUntilCancelled returns as soon as ctx ends, even in the middle of parsing a large file.
func scanUntilCancelled(ctx context.Context, paths []string, opts audit.Options) (*audit.Report, error) {
	status := showStatus("Scanning")
	defer status.stop()
	opts.Progress = status.countFiles
	var result *audit.Report
	done := make(chan error, 1)
	go func() {
		var err error
		tuneCollectorForScan()
		result, err = audit.Scan(ctx, paths, opts)
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (f *scanFlags) write(result *audit.Report, format report.Format, stream *os.File) error {
	var opts report.Options
	if stream != nil {
		opts = displayOptions(stream)
	}
	opts.Version, opts.ShowAllFlag = programVersion(), f.showAllFlag()
	if format == report.JSON && isSaved(stream) {
		result.Summary.DurationMs = 0 // so that a baseline changes only when the scan's result does
	}
	text, _, err := report.Render(result, string(format), opts)
	if err != nil {
		return err
	}
	if stream != nil {
		_, err = stream.WriteString(text)
		return err
	}
	if err := replaceFile(f.output, text); err != nil {
		return fileFlagError("--output", f.output, err)
	}
	return nil
}

func (f *scanFlags) showAllFlag() string {
	if f.opts.FlowsOnly {
		return ""
	}
	return "--severity-floor LOW"
}

// explain tells people what a report that goes to a file or a program would hide from them.
func (f *scanFlags) explain(program string, result *audit.Report, format report.Format, stream *os.File) {
	if stream != nil && (format == report.Text || format == report.Markdown) {
		return
	}
	var notes []string
	if stream == nil || format == report.JSON || format == report.SARIF {
		for _, failure := range result.Errors {
			notes = append(notes, failure.Error())
		}
		for _, call := range result.Undecided {
			notes = append(notes, call.Position()+": undecided: "+call.Why)
		}
	}
	doubts := len(notes)
	for _, warning := range result.Warnings {
		notes = append(notes, "warning: "+warning.Error())
	}
	for _, note := range notes[:min(len(notes), maxNotesOnStderr)] {
		fmt.Fprintf(os.Stderr, "%s: %s\n", program, report.Visible(note))
	}
	if stream == nil || doubts > 0 || format == report.GitHub {
		fmt.Fprintln(os.Stderr, report.Verdict(result))
	}
}

// fileFlagError names the file as the user did, and not a temporary one.
func fileFlagError(flag, path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s %s: %w", flag, report.Visible(path), err)
}
