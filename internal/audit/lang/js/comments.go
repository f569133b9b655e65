package js

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

var survivor = regexp.MustCompile(`shellguard(\d+)pragma`)

// Comments numbers each would-be pragma and strips the file: those that survive were no comments.
func (*frontEnd) Comments(path, text string) []source.Span {
	var numbered strings.Builder
	code, candidates, done := blankShebang(text), source.PragmaLike.FindAllStringIndex(text, -1), 0
	for i, at := range candidates {
		fmt.Fprintf(&numbered, "%sshellguard%dpragma", code[done:at[0]], i)
		done = at[0] + len(source.PragmaWord)
	}
	numbered.WriteString(code[done:])
	plain, err := strip(path, numbered.String(), api.SourceMapNone)
	if err != nil {
		return nil
	}
	survived := map[string]bool{}
	for _, match := range survivor.FindAllSubmatch(plain.Code, -1) {
		survived[string(match[1])] = true
	}
	var comments []source.Span
	for i, at := range candidates {
		if comment, ok := commentAround(text, at[0]); ok && !survived[strconv.Itoa(i)] {
			comments = append(comments, comment)
		}
	}
	return comments
}

// commentAround gives the comment that the pragma at offset begins, or begins a line of.
func commentAround(text string, offset int) (source.Span, bool) {
	before := strings.TrimRight(text[:offset], " \t")
	if strings.HasSuffix(before, "//") {
		end := strings.IndexAny(text[offset:], "\r\n")
		if end < 0 {
			end = len(text) - offset
		}
		return source.Span{Start: len(before) - 2, End: offset + end}, true
	}
	start, end := strings.LastIndex(before, "/*"), strings.Index(text[offset:], "*/")
	return source.Span{Start: start, End: offset + end + 2}, start >= 0 && end >= 0 && !strings.Contains(before[start+2:], "*/")
}
