package clients

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	downloader  = `\b(curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod|downloadstring)\b`
	shell       = `(sh|bash|zsh|dash|ash|ksh|fish|iex|invoke-expression|pwsh|powershell)`
	interpreter = `(node|deno|bun|python[\d.]*|perl|ruby|php)`
	programPath = `\s*((sudo|env|exec)\s+(-\S+\s+|\w+=\S*\s+)*)*(\S*/)?`
)

var (
	pipedDownload = regexp.MustCompile(`(?is)` + downloader + `[^;]*[^|]\|` + programPath +
		`(` + shell + `\b|` + interpreter + `(\s+run)?(\s+-[-\w=]+)*\s*($|-(\s|$)|[;&|)]))`)
	evaluatedDownload = regexp.MustCompile(`(?is)(^|[;&|(\s])` + programPath + `(` + shell + `|` + interpreter + `|eval|source|\.)` +
		`(\s+-\w+)*\s*(<+\s*)?["']?(\$\(|<\(|\(|` + "`" + `)[^;]*` + downloader)
	savedDownload = regexp.MustCompile(`(?is)` + downloader + `[^;&|\n]*?(?:(?:\s-\w*o|--output(?:-document)?|-outfile|>)[\s=]*["']?([^\s"';&|-][^\s"';&|]*)|://[^\s"';&|]*/([^\s"';&|/]+))`)
	savedAs       = regexp.MustCompile(`(?i)(?:\s-\w*o|--output(?:-document)?|-outfile|>)[\s=]*["']?([^\s"';&|:-][^\s"';&|:]*)(?:["'\s]|$)`)
)

// DownloadsAndRuns reports whether the entry is a shell line that runs whatever some address serves at the time.
// It matches text, since the line may be for any of several shells.
func (s *Server) DownloadsAndRuns() bool {
	if pipedDownload.MatchString(s.ShellLine) || evaluatedDownload.MatchString(s.ShellLine) {
		return true
	}
	commands := strings.FieldsFunc(s.ShellLine, func(r rune) bool { return strings.ContainsRune(";&|\n", r) })
	for i, command := range commands {
		match := savedDownload.FindStringSubmatch(command)
		if match == nil {
			continue
		}
		file := match[2] + match[3]
		if named := savedAs.FindStringSubmatch(command); named != nil {
			file = named[1]
		}
		runs := regexp.MustCompile(`(?i)^` + programPath + `((` + shell + `|` + interpreter + `|source|\.)(\s+run)?(\s+-\S+)*\s+)?["']?(\S*/)?` +
			regexp.QuoteMeta(strings.ToValidUTF8(filepath.Base(file), "")) + `(["'\s]|$)`)
		if slices.ContainsFunc(commands[i+1:], runs.MatchString) {
			return true
		}
	}
	return false
}
