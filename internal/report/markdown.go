package report

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/mcp-shellguard/shellguard/audit"
)

var (
	// proseToken matches a stretch in backticks or a word, each with its closing punctuation.
	proseToken = regexp.MustCompile("(?:`([^`]+)`|([^ ]+?))([.,;:]*)(?: +|$)")
	plainWord  = regexp.MustCompile(`^[("']*[\pL\pN]+(?:[-'./][\pL\pN]+)*[)"'?!]*$`)
	backticks  = regexp.MustCompile("`+")
)

func renderMarkdown(r *audit.Report, opts Options) string {
	out := &strings.Builder{}
	calls, low := splitLow(callsOf(r.Findings))
	fmt.Fprintf(out, "# shellguard report\n\n**%s**\n", Verdict(r))
	if text := strings.TrimSpace(strings.Join(append(coverage(r.Summary, opts, codeSpan), mendable(calls)), " ")); text != "" {
		fmt.Fprintf(out, "\n%s\n", text)
	}
	originals, _ := withoutCopies(r.Findings)
	if tools := overview(originals); len(tools) > 0 {
		markdownOverview(out, tools)
	}
	var undecided []audit.Error
	for _, f := range r.Undecided {
		undecided = append(undecided, audit.Error{File: f.Position(), Message: f.Why})
	}
	markdownList(out, "Errors", r.Errors)
	markdownList(out, "Undecided calls", undecided)
	markdownList(out, "Warnings", r.Warnings)
	for _, c := range calls {
		markdownCall(out, c)
	}
	if len(low) > 0 {
		out.WriteString("\n## LOW\n\n")
	}
	for _, f := range low {
		fmt.Fprintf(out, "- %s %s: %s\n", codeSpan(f.Position()), codeSpan(f.ID), prose(lowMessage(f)))
	}
	return out.String()
}

func markdownList(out *strings.Builder, title string, items []audit.Error) {
	if len(items) > 0 {
		fmt.Fprintf(out, "\n## %s\n\n", title)
	}
	for _, item := range items {
		fmt.Fprintf(out, "- %s: %s\n", codeSpan(item.File), prose(item.Message))
	}
}

func markdownCall(out *strings.Builder, c call) {
	first := c.findings[0]
	fmt.Fprintf(out, "\n## %s %s\n\n", prose(string(first.Severity)), codeSpan(first.Position()))
	if first.Snippet != "" {
		out.WriteString(codeBlock(Visible(first.Snippet), "") + "\n")
	}
	for _, f := range c.findings {
		fmt.Fprintf(out, "- **%s** %s: %s\n", prose(string(f.Severity)), codeSpan(f.ID), prose(f.Message))
		shown, rest := pickTraces(f.Flows)
		for _, flow := range shown {
			fmt.Fprintf(out, "  - Flow: %s\n", describeFlow(flow, codeSpan))
			for i, step := range foldSteps(flow.Steps) {
				fmt.Fprintf(out, "    %d. %s %s\n", i+1, codeSpan(position(step.File, step.Line, step.Column)), prose(step.Note))
			}
		}
		if len(rest) > 0 {
			fmt.Fprintf(out, "  - %s\n", listFlows(rest, codeSpan))
		}
	}
	for _, note := range c.notes() {
		fmt.Fprintf(out, "- Note: %s\n", prose(note))
	}
	for _, fix := range c.fixes() {
		fmt.Fprintf(out, "\n**Fix:** %s\n", prose(fix.sentence))
		if fix.code != "" {
			out.WriteString("\n" + codeBlock(fix.code, ""))
		}
	}
	if why := c.whyNoEdit(); why != "" {
		fmt.Fprintf(out, "\n**Note:** %s\n", prose(why))
	}
}

// prose makes a sentence inert by putting all but plain words in code spans. Backslashes
// would not do: GitHub links addresses and notifies @names after it has removed them.
// The result must not begin a line, where "1." would start a list.
func prose(text string) string {
	var words []string
	for _, token := range proseToken.FindAllStringSubmatch(Visible(text), -1) {
		quoted, word, punctuation := token[1], token[2], token[3]
		if !plainWord.MatchString(word) || strings.Contains(strings.ToLower(word), "www.") {
			word = codeSpan(quoted + word)
		}
		words = append(words, word+punctuation)
	}
	return strings.Join(words, " ")
}

func codeSpan(text string) string {
	text = Visible(text)
	fence := fenceFor(text, 1)
	if text == "" || len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}

func codeBlock(code, language string) string {
	var body strings.Builder
	for line := range strings.Lines(code) {
		body.WriteString(Visible(strings.TrimRight(line, "\r\n")) + "\n")
	}
	fence := fenceFor(code, 3)
	return fence + language + "\n" + body.String() + fence + "\n"
}

// fenceFor returns a run of backticks that is longer than any in text.
func fenceFor(text string, length int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		length = max(length, len(run)+1)
	}
	return strings.Repeat("`", length)
}
