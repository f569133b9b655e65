package rules

import (
	"cmp"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/flow"
	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

// idiom is how one language spells the fixes.
type idiom struct {
	// withoutShell gives the call that starts a program with a list of arguments.
	withoutShell func(sink string, words []string) string
	// interpolate gives a string of literal text and expressions, which alternate.
	interpolate func(pieces []string) string
	// spread marks a list whose elements are each an argument.
	spread string
	// refuseDash takes an expression.
	refuseDash              func(expression string) string
	noShell, guard, timeout string
}

var idioms = map[source.Language]*idiom{
	source.JavaScript: {
		withoutShell: func(sink string, words []string) string {
			name := map[string]string{"execSync": "execFileSync", "spawn": "spawn", "spawnSync": "spawnSync", "execFileSync": "execFileSync"}[sink]
			return cmp.Or(name, "execFile") + "(" + words[0] + ", [" + strings.Join(words[1:], ", ") + "])"
		},
		interpolate: func(pieces []string) string {
			return "`" + weave(pieces, strings.NewReplacer(`\`, `\\`, "`", "\\`", "${", `\${`).Replace, "${", "}") + "`"
		},
		refuseDash: func(e string) string { return `if (` + e + `.startsWith("-")) throw new Error("not an option");` },
		spread:     "...", noShell: "`execFile`", guard: "`guardExec` from mcp-shellguard", timeout: "`{ timeout: 30_000 }`",
	},
	source.Python: {
		withoutShell: func(sink string, words []string) string {
			if strings.Contains(sink, "create_subprocess") {
				return "asyncio.create_subprocess_exec(" + strings.Join(words, ", ") + ")"
			}
			return "subprocess.run([" + strings.Join(words, ", ") + "], timeout=30)"
		},
		interpolate: func(pieces []string) string {
			return `f"` + weave(pieces, strings.NewReplacer(`\`, `\\`, `"`, `\"`, "{", "{{", "}", "}}").Replace, "{", "}") + `"`
		},
		refuseDash: func(e string) string { return `if ` + e + `.startswith("-"): raise ValueError("not an option")` },
		noShell:    "`subprocess.run` with a list", timeout: "`timeout=30`",
	},
	source.Go: {
		withoutShell: func(_ string, words []string) string {
			return "exec.CommandContext(ctx, " + strings.Join(words, ", ") + ")"
		},
		interpolate: func(pieces []string) string {
			sum := `"` + weave(pieces, strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace, `" + `, ` + "`) + `"`
			return strings.TrimSuffix(strings.TrimPrefix(sum, `"" + `), ` + ""`)
		},
		refuseDash: func(e string) string {
			return `if strings.HasPrefix(` + e + `, "-") { return errors.New("not an option") }`
		},
		noShell: "`exec.CommandContext` with no `sh -c`", guard: "the `guard` package", timeout: "`exec.CommandContext` with a deadline",
	},
}

func weave(pieces []string, escape func(string) string, open, end string) string {
	var text strings.Builder
	for i, piece := range pieces {
		if i%2 == 0 {
			text.WriteString(escape(piece))
		} else {
			text.WriteString(open + piece + end)
		}
	}
	return text.String()
}

// fixer writes the fixes for one call.
type fixer struct {
	*idiom
	rewriter
}

func newFixer(language source.Language, run *flow.Call) fixer {
	return fixer{idioms[language], newRewriter(idioms[language], run)}
}

// forRule gives a sentence, which a line of code may follow.
func (f *fixer) forRule(id string, worst Flow) string {
	orGuard := suffix(", or use ", f.guard)
	switch id {
	case ShellInjection, ExecTemplateLiteralWithInput, ExecDynamicString, ExecSyncDynamicString, ShellTrueOption, OSSystemEquivalent:
		if f.rewrite != "" {
			return "Pass the arguments as a list, with no shell, and refuse any that begins with `-`" + orGuard + ":\n" + f.rewrite
		}
		return "Start a fixed program with a list of arguments and no shell, as " + f.noShell + " does" + orGuard + "."
	case ProgramInjection, SpawnDynamicFileArgs, ExecFileDynamic:
		return "Look the program up in a fixed table" + orGuard + "."
	case CodeInjection, EvalNearChildProcess, FunctionConstructorNearChildProcess:
		return "Keep the code fixed, and hand it the input as data: an argument, a variable or JSON on stdin."
	case StdioLaunchInjection:
		return "Let the request pick a server by name, from a table of whole commands that you wrote."
	case OptionInjection, UncheckedArgument:
		return "Put `--` before the argument if " + cmp.Or(code(worst.injection.Program), "the program") +
			" honours it, or refuse a leading dash:\n" + f.refuseDash(nameFor(worst.Param))
	case EnvInjection:
		return "Pass on only variables with fixed names that load no code."
	case SpawnLiteralDynamicArgs:
		return "Make sure that no dynamic argument can be read as an option" + orGuard + "."
	case UnboundedBuffer:
		return "Set the limit that you mean, such as `{ maxBuffer: 1024 * 1024 }`."
	}
	return "Bound the run time, with " + f.timeout + "."
}
