package protect

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/clients"
)

const secretName = `(?i)(token|secret|passw(or)?d|api[-_]?key|access[-_]?key|credential|authorization)`

var (
	secretOption = regexp.MustCompile(`^--?[\w-]*` + secretName + `[\w-]*$`)
	// plainValue can't be a path, a package or code, so hiding it hides nothing that runs.
	plainValue   = regexp.MustCompile(`^[\w+=][\w+=~-]{5,}(\.[\w+=~-]{6,})*$`)
	namedSecret  = regexp.MustCompile(`(` + secretName + `[\w-]*\s*[=:]\s*(?:bearer |basic )?)[\w.+=~-]{6,}`)
	urlPassword  = regexp.MustCompile(`(://[^\s/:@]*:)[^\s/@$"'();` + "`" + `]+@`)
	choosesCode  = regexp.MustCompile(`(?i)^(PATH|HOME|ENV|BASH_ENV|(LD|NODE|NPM_CONFIG|PYTHON|UV|PIP|XDG|GIT)_?.*)$`)
	hiddenByName = regexp.MustCompile(secretName + `|_auth`)
)

// Masked hides the passwords and tokens in a command line.
func Masked(argv []string) []string {
	masked := make([]string, len(argv))
	for i, arg := range argv {
		masked[i] = namedSecret.ReplaceAllString(urlPassword.ReplaceAllString(arg, "$1***@"), "$1***")
		if i > 0 && secretOption.MatchString(argv[i-1]) && plainValue.MatchString(arg) {
			masked[i] = "***"
		}
	}
	return masked
}

// Shown gives the entry's command as it is written, after the variables that could change what that runs.
func (c *Change) Shown() (assignments, argv []string) {
	s := c.Server
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		if value, written := s.WrittenEnv[name]; choosesCode.MatchString(name) && !hiddenByName.MatchString(name) {
			if !written {
				value = s.Env[name]
			}
			assignments = append(assignments, name+"="+value)
		}
	}
	return Masked(assignments), Masked(s.Written)
}

// Flags spells grants as the flags of wrap and allow.
func Flags(grants []clients.Grant, spell func(string) string) string {
	var words []string
	for _, grant := range grants {
		if words = append(words, "--"+grant.Flag); grant.Value != "" {
			words = append(words, spell(grant.Value))
		}
	}
	return strings.Join(words, " ")
}
