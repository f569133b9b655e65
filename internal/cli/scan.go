package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"

	"github.com/spf13/cobra"

	"github.com/mcp-shellguard/shellguard/audit"
	"github.com/mcp-shellguard/shellguard/internal/report"
)

const (
	exitFindings    = 1
	exitIncomplete  = 2
	exitInterrupted = 130

	// maxErrorsOnStderr bounds the errors that are repeated beside a report that nobody may read.
	maxErrorsOnStderr = 5
)

type scanFlags struct {
	format, output, floor, baseline string
	opts                            audit.Options
}

func scanCommand(program string, defaultFormat report.Format) *cobra.Command {
	var f scanFlags
	cmd := &cobra.Command{
		Use:   "scan [PATH...]",
		Short: "Find command injection in JavaScript, TypeScript, Python and Go source",
		Long: `Find command injection in JavaScript, TypeScript, Python and Go source.

PATH is a file or a folder, by default the working directory. The code is read, never run.

Exit codes:
  0  nothing at or above the severity floor
  1  findings
  2  bad usage, or no findings in a scan that was incomplete`,
		Example: fmt.Sprintf(`  %[1]s scan
  %[1]s scan src --flows-only
  %[1]s scan --format sarif --output shellguard.sarif
  %[1]s scan --format json --output baseline.json
  %[1]s scan --baseline baseline.json`, program),
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.format, "format", string(defaultFormat), "the report's `FORMAT`: text, markdown, json or sarif")
	flags.StringVar(&f.output, "output", "", "write the report to `FILE`, atomically")
	flags.StringVar(&f.floor, "severity-floor", string(audit.Low), "leave out findings below `LEVEL`: LOW, MEDIUM, HIGH or CRITICAL")
	flags.BoolVar(&f.opts.FlowsOnly, "flows-only", false, "report only the calls that input reaches")
	flags.StringVar(&f.baseline, "baseline", "", "leave out what the earlier json report in `FILE` holds")
	flags.StringArrayVar(&f.opts.Ignore, "ignore", nil, "skip the files and folders that match `GLOB` (repeatable)")
	flags.BoolVar(&f.opts.NoIgnore, "no-ignore", false, "also read node_modules, vendor, what .gitignore ignores, and the like")
	flags.BoolVar(&f.opts.NoPragmas, "no-pragmas", false, "disregard shellguard:ignore comments, for code that you don't trust")
	for name, values := range map[string][]string{
		"format":         {"text", "markdown", "json", "sarif"},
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
	if f.opts.SeverityFloor, err = audit.ParseSeverity(f.floor); err != nil {
		return err
	}
	if err := f.prepareFiles(); err != nil {
		return err
	}

	// Caught until the report is written, so that no temporary file stays behind.
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt)
	defer stop()
	result, err := scanUntilCancelled(ctx, paths, f.opts)
	if ctx.Err() != nil {
		return &exitError{code: exitInterrupted, err: errors.New("interrupted")}
	}
	if err != nil {
		return err
	}
	stream := standardStream(f.output)
	if info, err := os.Stat(f.output); stream != nil || err == nil && !info.Mode().IsRegular() {
		stop() // a reader that stalls must not block Ctrl-C
	}
	if err := f.write(result, format, stream); err != nil {
		return err
	}

	if stream == nil || len(result.Errors) > 0 && (format == report.JSON || format == report.SARIF) {
		printVerdict(cmd.Root().Name(), result)
	}
	switch {
	case len(result.Findings) > 0:
		return &exitError{code: exitFindings}
	case len(result.Errors) > 0:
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
	if takesEscapes(os.Stderr) {
		update, stop := showProgress(os.Stderr)
		defer stop()
		opts.Progress = update
	}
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
	opts.Version = programVersion()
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

// printVerdict explains the exit code where the report goes to a file or a program.
func printVerdict(program string, result *audit.Report) {
	for _, failure := range result.Errors[:min(len(result.Errors), maxErrorsOnStderr)] {
		fmt.Fprintf(os.Stderr, "%s: %s\n", program, report.Visible(failure.Error()))
	}
	fmt.Fprintln(os.Stderr, report.Verdict(result))
}

// fileFlagError names the file as the user did, and not a temporary one.
func fileFlagError(flag, path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s %s: %w", flag, report.Visible(path), err)
}
