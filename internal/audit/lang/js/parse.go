package js

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"unicode/utf16"

	"github.com/evanw/esbuild/pkg/api"
	"github.com/go-sourcemap/sourcemap"
	"github.com/grafana/sobek/ast"
	"github.com/grafana/sobek/parser"

	"github.com/mcp-shellguard/shellguard/internal/audit/lang"
	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

// tree is a parsed file.
type tree struct {
	body []ast.Statement
	vars []*ast.VariableDeclaration
	// base is the parser's index of the first byte.
	base int
	// original turns an offset in what was parsed into one in the file.
	original func(offset int) int
}

var loaders = map[string]api.Loader{".ts": api.LoaderTS, ".mts": api.LoaderTS, ".cts": api.LoaderTS, ".tsx": api.LoaderTSX, ".jsx": api.LoaderJSX}

func parse(path, text string) (*tree, error) {
	if err := lang.CheckTokens(text, lang.MaxTokens); err != nil {
		return nil, err
	}
	text = blankShebang(text)
	extension := strings.ToLower(filepath.Ext(path))
	if _, needsStripping := loaders[extension]; !needsStripping {
		t, err := parsePlain(text, extension == ".cjs")
		if err == nil || errors.Is(err, lang.ErrTooDeep) {
			return t, err
		}
	}
	plain, err := strip(path, text, api.SourceMapNone)
	if err != nil {
		return nil, err
	}
	t, err := parsePlain(string(plain.Code), false)
	if err != nil {
		return nil, err
	}
	// The map costs as much again, and only a file with a finding needs it.
	mapping := sync.OnceValue(func() func(int) int { return mapBack(path, text) })
	t.original = func(offset int) int { return mapping()(offset) }
	return t, nil
}

func blankShebang(text string) string {
	if strings.HasPrefix(text, "#!") {
		return "//" + text[2:]
	}
	return text
}

// commonJSWrapper is how Node runs a script, which lets it return from its top level.
const commonJSWrapper = "(function(){"

func parsePlain(text string, scriptOnly bool) (t *tree, err error) {
	same := func(offset int) int { return offset }
	if !scriptOnly {
		program, failure := parseAs(text, parser.IsModule)
		if failure == nil {
			return &tree{program.Body, program.DeclarationList, 1, same}, nil
		}
		if err = failure; errors.Is(err, lang.ErrTooDeep) {
			return nil, err
		}
	}
	program, failure := parseAs(commonJSWrapper + text + "\n})")
	if failure != nil {
		return nil, errors.Join(err, failure)
	}
	if statement, ok := program.Body[0].(*ast.ExpressionStatement); ok && len(program.Body) == 1 {
		if f, ok := statement.Expression.(*ast.FunctionLiteral); ok {
			return &tree{f.Body.List, f.DeclarationList, 1 + len(commonJSWrapper), same}, nil
		}
	}
	return nil, errors.New("syntax error: unbalanced brackets")
}

func parseAs(text string, options ...parser.Option) (program *ast.Program, err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("syntax that the parser cannot read: %v", failure)
		}
	}()
	// Left to itself, the parser loads the source map that a scanned file names.
	program, err = parser.ParseFile(nil, "", text, parser.IgnoreRegExpErrors, append(options, parser.WithDisableSourceMaps)...)
	var list parser.ErrorList
	if errors.As(err, &list) {
		for _, e := range list {
			if strings.Contains(e.Message, "nesting depth") {
				return nil, lang.ErrTooDeep
			}
		}
		return nil, fmt.Errorf("syntax that the parser cannot read: %s", list[0].Message)
	}
	return program, err
}

// strip turns TypeScript, JSX and the newest syntax into plain JavaScript, without comments.
func strip(path, text string, maps api.SourceMap) (api.TransformResult, error) {
	if nestedTooDeep(text) {
		return api.TransformResult{}, lang.ErrTooDeep
	}
	// Such a file is parsed twice.
	if err := lang.CheckTokens(text, lang.MaxTokens/2); err != nil {
		return api.TransformResult{}, err
	}
	loader, ok := loaders[strings.ToLower(filepath.Ext(path))]
	switch {
	case filepath.Ext(path) == "": // a script for Node, Deno or Bun
		loader = api.LoaderTS
	case !ok:
		loader = api.LoaderJSX
	}
	// esbuild would map positions on through a map that the file holds. The edit keeps every offset.
	text = strings.ReplaceAll(text, " sourceMappingURL=", " sourceMappingUrl=")
	options := api.TransformOptions{
		Loader: loader, Target: api.ES2022, Charset: api.CharsetUTF8, MinifyWhitespace: true,
		LegalComments: api.LegalCommentsNone, LogLevel: api.LogLevelSilent, IgnoreAnnotations: true,
		Sourcemap: maps, SourcesContent: api.SourcesContentExclude, Sourcefile: "file",
		TsconfigRaw: `{"compilerOptions": {"experimentalDecorators": true}}`,
	}
	result := api.Transform(text, options)
	if len(result.Errors) > 0 && strings.Contains(result.Errors[0].Text, "decorators") {
		// The standard's decorators may stand where TypeScript's older ones may not.
		options.TsconfigRaw = ""
		result = api.Transform(text, options)
	}
	if len(result.Errors) == 0 {
		return result, nil
	}
	failure := result.Errors[0]
	if at := failure.Location; at != nil {
		before := at.LineText[:min(at.Column, len(at.LineText))]
		return result, lang.SyntaxError(at.Line, len(utf16.Encode([]rune(before)))+1, failure.Text)
	}
	return result, errors.New(failure.Text)
}

// lineSeparators are line ends to JavaScript alone. Each replacement is as long as what it replaces.
var lineSeparators = strings.NewReplacer("\u2028", "  \n", "\u2029", "  \n")

func mapBack(path, text string) func(int) int {
	plain, _ := strip(path, text, api.SourceMapExternal)
	consumer, err := sourcemap.Parse("", plain.Map)
	generated, original := source.NewText(lineSeparators.Replace(string(plain.Code))), source.NewText(lineSeparators.Replace(text))
	return func(offset int) int {
		if err != nil {
			return 0
		}
		_, _, line, column, _ := consumer.Source(generated.Position(offset))
		return original.Offset(max(line, 1), column)
	}
}
