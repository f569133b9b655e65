package js

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/grafana/sobek/ast"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// The functions that compilers and bundlers add are run as built-ins, under tslib's names where it has one.
const (
	identityHelper  = "tslib.__importStar"
	asyncHelper     = "tslib.__awaiter"
	stepsHelper     = "tslib.__generator"
	inheritHelper   = "tslib.__reExport"
	decorateHelper  = "tslib.__decorate"
	appendHelper    = "tslib.__spreadArray"
	commonJSHelper  = "tslib.__commonJS"
	initHelper      = "tslib.__esm"
	gettersHelper   = "tslib.__export"
	fieldHelper     = "tslib.__publicField"
	sliceHelper     = "tslib.__slice"
	queryHelper     = "tslib.__query"
	urlQueryHelper  = "tslib.__urlQuery"
	toolHelper      = "tslib.__tool"
	promptHelper    = "tslib.__prompt"
	resourceHelper  = "tslib.__resource"
	fileToolHelper  = "tslib.__fileTool"
	lastMatchHelper = "tslib.__lastMatch"
	execaFactory    = "tslib.__createExeca"
	thenHelper      = "tslib.__then"
	superHelper     = "tslib.__superGet"
	routeHelper     = "tslib.__route"
)

var helpersByName = map[string]string{
	"__importStar": identityHelper, "__importDefault": identityHelper, "__toESM": identityHelper, "__toCommonJS": identityHelper,
	"_interopRequireDefault": identityHelper, "_interopRequireWildcard": identityHelper, "_interop_require_default": identityHelper,
	"_interop_require_wildcard": identityHelper, "_interopDefault": identityHelper, "_interopDefaultCompat": identityHelper,
	"_interopDefaultLegacy": identityHelper, "_interopNamespace": identityHelper, "_interopNamespaceDefault": identityHelper,
	"_interopNamespaceCompat": identityHelper, "_toConsumableArray": identityHelper, "_slicedToArray": identityHelper,
	"_objectWithoutProperties": identityHelper, "_object_without_properties": identityHelper,
	"__superGet":    superHelper,
	"_objectSpread": "Object.assign", "_object_spread": "Object.assign", "_object_spread_props": "Object.assign",
	"_defineProperty": fieldHelper, "_define_property": fieldHelper, "_ts_decorate": decorateHelper,
	"getDefaultExportFromCjs": identityHelper, "getAugmentedNamespace": identityHelper,
	"__rest": identityHelper, "__objRest": identityHelper, "__read": identityHelper, "__values": identityHelper,
	"__name": identityHelper, "__await": identityHelper, "__asyncValues": identityHelper,
	"__awaiter": asyncHelper, "__async": asyncHelper, "__generator": stepsHelper,
	"__exportStar": "tslib.__exportStar", "__reExport": inheritHelper,
	"__decorate": decorateHelper, "__decorateClass": decorateHelper, "__spreadArray": appendHelper,
	"__assign": "Object.assign", "__spreadValues": "Object.assign", "__spreadProps": "Object.assign",
	"__commonJS": commonJSHelper, "__commonJSMin": commonJSHelper, "__esm": initHelper, "__esmMin": initHelper,
	"__export": gettersHelper, "__exportAll": gettersHelper, "__publicField": fieldHelper, "__require": "require",
}

func helperNamed(name string) string {
	if len(name) < len("__esm") || name[0] != '_' && name[0] != 'g' {
		return ""
	}
	return helpersByName[strings.TrimRight(name, "$0123456789")]
}

// helperShapes knows the same helpers once a minifier has renamed them. Each pattern is for a
// function's text without white space, and is tried only if the text holds the clue.
var helperShapes = []struct {
	clue, helper string
	shape        *regexp.Regexp
}{
	{"exports", commonJSHelper, helperShape(`^\(N,N\)=>(\(\)=>|function(N)?\(\)\{).*exports:\{\}`)},
	{"&&", initHelper, helperShape(`^\(N,N(,N)?\)=>(\(\)=>|function(N)?\(\)\{).*N&&\(N=.*\(N=0\)\),N`)},
	{"enumerable", gettersHelper, helperShape(`^\(N,N\)=>\{((let|var)N=\{\};)?for\((var|let)NinN\)N(\.N)?\(N,N,\{get:N\[N\],enumerable`)},
	{"__esModule", identityHelper, helperShape(`^(function(N)?)?\(N(,N){0,2}\).*\.__esModule.*default|^\(?N\)?=>N\(N\(\{\},"__esModule"`)},
	{".done", asyncHelper, helperShape(`^(function(N)?)?\(N,N,N(,N)?\).*Promise.*\.next\(.*throw.*\.done`)},
	{"||", "Object.assign", helperShape(`^\(N,N\)=>\{for\(varNinN\|\|(\(N=\{\}\)|=\{\})\)`)},
	{"void 0", decorateHelper, helperShape(`^\(N,N,N,N\)=>\{for\(varN=N>1\?void0:N\?N\(N,N\):N`)},
	{"Reflect.decorate", decorateHelper, helperShape(`^function\(N,N,N,N\)\{.*arguments\.length`)},
	{"symbol", fieldHelper, helperShape(`^\(N,N,N\)=>[({]?N\(N,typeofN!==?"symbol"\?N\+"":N,N\)`)},
}

func helperShape(pattern string) *regexp.Regexp {
	return regexp.MustCompile(strings.ReplaceAll(pattern, "N", `[\w$]+`))
}

const maxHelperSize = 700

// noteHelper marks a declaration at a module's top level that is a compiler's helper.
func (l *lowerer) noteHelper(target, value ast.Expression) {
	id, ok := target.(*ast.Identifier)
	if !ok || value == nil || !l.function.once {
		return
	}
	// tsc writes `this && this.__helper || function () {}`.
	if fallback, ok := value.(*ast.BinaryExpression); ok {
		value = fallback.Right
	}
	var text string
	switch f := value.(type) {
	case *ast.FunctionLiteral:
		text = f.Source
	case *ast.ArrowFunctionLiteral:
		text = f.Source
	}
	helper := cmp.Or(helperNamed(id.Name.String()), vendoredFunction(text))
	for _, known := range helperShapes {
		if helper == "" && len(text) < maxHelperSize && strings.Contains(text, known.clue) &&
			known.shape.MatchString(strings.Join(strings.Fields(text), "")) {
			helper = known.helper
		}
	}
	l.names[id.Name.String()].helper = helper
	l.noteLoader(l.names[id.Name.String()], text)
}

// helperOf gives the helper that a callee names, directly or as a property of tslib.
func helperOf(callee ir.Node) string {
	switch callee := callee.(type) {
	case *ir.Global:
		return callee.Path
	case *ir.Get:
		if key, ok := callee.Key.(*ir.Const); ok {
			return helperNamed(key.Text)
		}
	}
	return ""
}

// privateAccess lowers tsc's helpers for #names, which it keeps in WeakMaps. It gives nil for other calls.
func privateAccess(name string, call *ir.Call) ir.Node {
	switch args := call.Args; {
	case name == "__classPrivateFieldGet" && len(args) == 3:
		return methodCall(args[1], "get", call.Pos, args[0])
	case name == "__classPrivateFieldGet" && len(args) == 4 && isText(args[2], "m"):
		return args[3]
	case name == "__classPrivateFieldSet" && len(args) == 4:
		return &ir.Set{Object: args[1], Key: args[0], Value: args[2]}
	}
	return nil
}

// asyncGenerator gives the generator of which Babel's or SWC's helper makes an async function, or nil.
func asyncGenerator(e *ast.CallExpression) *ast.FunctionLiteral {
	if name := nameOf(e.Callee); len(e.ArgumentList) == 1 && (name == "_asyncToGenerator" || name == "_async_to_generator") {
		if f, ok := e.ArgumentList[0].(*ast.FunctionLiteral); ok && f.Generator {
			return f
		}
	}
	return nil
}
