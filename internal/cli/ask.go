package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/mcp-shellguard/shellguard/internal/report"
)

func canAsk() bool { return term.IsTerminal(int(os.Stdin.Fd())) }

var answers = bufio.NewReader(os.Stdin)

// ask takes anything but a yes for a no.
func ask(ctx context.Context, question string) bool {
	fmt.Fprint(os.Stderr, report.Visible(question)+" [y/N] ")
	answer := make(chan string, 1)
	go func() {
		line, _ := answers.ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case line := <-answer:
		return line == "y" || line == "yes"
	case <-ctx.Done():
		fmt.Fprintln(os.Stderr)
		return false
	}
}
