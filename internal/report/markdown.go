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

func renderMarkdown(r *audit.Report) string {
	out := &strings.Builder{}
	fmt.Fprintf(out, "# shellguard report\n\n**%s**\n", Verdict(r))
	if text := coverage(r.Summary); text != "" {
		fmt.Fprintf(out, "\n%s\n", text)
	}
	if len(r.Errors) > 0 {
		out.WriteString("\n## Errors\n\n")
	}
	for _, failure := range r.Errors {
		fmt.Fprintf(out, "- %s: %s\n", codeSpan(failure.File), prose(failure.Message))
	}
	calls, low := groupByCall(r.Findings)
	for _, c := range calls {
		markdownCall(out, c)
	}
	if len(low) > 0 {
		out.WriteString("\n## LOW\n\n")
	}
	for _, f := range low {
		fmt.Fprintf(out, "- %s %s: %s\n", codeSpan(position(f.File, f.Line, f.Column)), codeSpan(f.ID), prose(f.Message))
	}
	return out.String()
}

func markdownCall(out *strings.Builder, c call) {
	first := c[0]
	fmt.Fprintf(out, "\n## %s %s\n\n", prose(string(first.Severity)), codeSpan(position(first.File, first.Line, first.Column)))
	if first.Snippet != "" {
		out.WriteString(codeBlock(Visible(first.Snippet), "") + "\n")
	}
	for _, f := range c {
		fmt.Fprintf(out, "- **%s** %s: %s\n", prose(string(f.Severity)), codeSpan(f.ID), prose(f.Message))
		shown, rest := pickTraces(f.Flows)
		for _, flow := range shown {
			fmt.Fprintf(out, "  - Flow: %s\n", describeFlow(flow, codeSpan))
			for i, step := range flow.Steps {
				fmt.Fprintf(out, "    %d. %s %s\n", i+1, codeSpan(position(step.File, step.Line, step.Column)), prose(step.Note))
			}
		}
		if len(rest) > 0 {
			fmt.Fprintf(out, "  - %s\n", listFlows(rest, codeSpan))
		}
	}
	for _, fix := range c.fixes() {
		fmt.Fprintf(out, "\n**Fix:** %s\n", prose(fix.sentence))
		if fix.code != "" {
			out.WriteString("\n" + codeBlock(fix.code, ""))
		}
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
