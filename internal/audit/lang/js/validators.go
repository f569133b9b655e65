package js

import (
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// Each pattern here is a claim, which the tests hold against the library itself.

const (
	// An IPv6 address may have a zone.
	ipAddress = `[0-9a-fA-F:][\w:./%-]*`
	word      = `\w[\w.+-]*`
)

var validators = map[string]model.Model{
	"Number.{isInteger,isSafeInteger,isFinite} isFinite": model.On(model.Check),
	"isNaN":           model.On(model.CheckNot),
	"Number.isNaN":    {Builtin: model.CheckNot, Subject: 1, Pattern: `(?s).*`},
	"path.isAbsolute": model.Tests(`(?s)[^\s-].*`),
	"net.{isIP,isIPv4,isIPv6} validator.{isIP,isIPRange}": model.Tests(ipAddress),
	"validator.{isAlphanumeric,isAlpha}":                  model.Tests(`[A-Za-z0-9]+`).Unless("ignore", model.Model{Builtin: model.GivesBool}),
	"validator.{isHexadecimal,isOctal,isMD5,isHash,isMongoId,isULID,isUUID,isSemVer,isBase58,isEthereumAddress} uuid.validate": model.Tests(word),
	"validator.isMACAddress":                               model.Tests(`\w[\w:. -]*`),
	"validator.{isBase64,isBase32,isJWT}":                  model.Tests(`[\w+/=.-]*`),
	"validator.isFQDN":                                     model.Tests(`[\w*\x{a1}-\x{ffff}][\w.\x{a1}-\x{ffff}-]*`),
	"semver.valid":                                         model.Tests(`[=\w][\w.+-]*\n?`),
	"validator.{isInt,isNumeric,isPort,isFloat,isDecimal}": model.On(model.Check),
	"validator.matches":                                    model.On(model.Test),
	"validator.isIn":                                       {Builtin: model.Contains, Subject: 2},

	"ajv{,.Ajv,.Ajv2019,.Ajv2020}().compile":                   model.On(model.CompileJSON),
	"ajv{,.Ajv,.Ajv2019,.Ajv2020}().validate":                  model.On(model.TestJSON),
	"{zod,valibot}.* @modelcontextprotocol/sdk.fromJsonSchema": {Builtin: model.BuildSchema},
	"{zod,valibot}.{parse,parseAsync} valibot.assert":          model.On(model.Validate),
	"zod.{safeParse,safeParseAsync}":                           {Builtin: model.TryParse, Subject: 1, Property: "data"},
	"valibot.{safeParse,safeParseAsync}":                       {Builtin: model.TryParse, Subject: 1, Property: "output"},
	"valibot.is":                                               model.On(model.TestSchema),
}

var encoders = map[string]model.Model{
	"encodeURIComponent querystring.escape": model.Escapes(`[\w.!~*'()%-]*`),
	"encodeURI":                             model.Escapes(`[\w.!~*'()%;/?:@&=+$,#-]*`),
	"escape":                                model.Escapes(`[\w.*+/@%-]*`),
	"querystring.{stringify,encode}":        model.Encodes(`[\w.!~*'()%=&-]*`),
	queryHelper:                             model.Escapes(`[\w.*+%=&-]*`),
	// A dash in the query of a URL begins no word.
	urlQueryHelper:                           model.Encodes(`[\w.*+%=&]*`),
	"btoa":                                   model.Encodes(`[A-Za-z0-9+/=]*`),
	"lodash.{kebabCase,snakeCase,camelCase}": model.Encodes(`(\w[\w-]*)?`),
	"slugify":                                model.Encodes(`[\w$*+~.()'"!:@-]*`).Unless("strict", model.Encodes(`(\w[\w-]*)?`)),

	"atob decodeURIComponent decodeURI unescape querystring.{unescape,parse,decode} qs.parse {lodash,validator}.unescape he.decode": model.On(model.Unescape),

	"shell-quote.quote shell-escape shlex.{quote,join} shescape.{quote,Shescape().quote} zx.quote Bun.$.escape": model.On(model.ShellQuote),
}

// validatorAliases spells valibot's builders as zod's, where the two differ only in name.
var validatorAliases = map[string]string{
	"zod.{z,coerce,iso}":                             "zod",
	"{zod,valibot}.pipe valibot.pipeAsync":           "zod.allOf",
	"valibot.{picklist,enum_,value,values}":          "zod.enum",
	"valibot.{check,checkAsync}":                     "zod.refine",
	"valibot.variant":                                "zod.union",
	"valibot.tupleWithRest":                          "zod.tuple",
	"valibot.{toNumber,integer}":                     "zod.number",
	"valibot.{rawTransform,transformAsync,mapItems}": "zod.transform",
	"valibot.{fallback,objectWithRest}":              "zod.any",
	"valibot.{ipv6,ip}":                              "zod.ip",
	"valibot.base64":                                 "zod.strictBase64",
}

// schemas covers zod 3 and 4, and valibot. A format without a rule, such as cuid or jwt, admits shell syntax in some release.
var schemas = map[string]model.SchemaRule{
	"any unknown custom instanceof": {Op: model.SchemaAny},
	"string":                        {Op: model.SchemaText},
	"uuid guid uuidv4 uuidv6 uuidv7 cuid2 ulid ksuid xid hexadecimal digits slug mac48 mac64 domain": model.Format(`\w[\w:.-]*`),
	"hex":                 model.Format(`\w*`),
	"nanoid base64url":    model.Format(`[\w=-]*`),
	"strictBase64":        model.Format(base64),
	"hash":                {Op: model.SchemaText, Pattern: `\w+`, Options: []string{"enc"}},
	"e164":                model.Format(`\+\d+`),
	"mac":                 {Op: model.SchemaText, Pattern: `\w[\w:.-]*`, Options: []string{"delimiter"}},
	"ip ipv4 cidr cidrv4": model.Format(ipAddress),
	"duration":            model.Format(`[\w.,+-]+`),
	"hostname datetime date time isoDate isoTime isoTimeSecond isoWeek": model.Format(`\w[\w:.+-]*`),
	"isoDateTime isoTimestamp": model.Format(`\w[\w:.+ -]*`),
	"email":                    {Op: model.SchemaText, Pattern: `[\w'+.@-]+`, Options: []string{"pattern"}},
	"url httpUrl":              model.Format(`(?s)[^-].*`),
	"regex":                    {Op: model.SchemaPattern},
	"startsWith":               {Op: model.SchemaPrefix},
	"trim trimStart":           {Op: model.SchemaTrim},
	"number int int32 uint32 int64 uint64 float32 float64 bigint nan": {Op: model.SchemaNumber},
	"boolean stringbool":                       {Op: model.SchemaBool},
	"enum nativeEnum literal null undefined":   {Op: model.SchemaOneOf},
	"keyof":                                    {Op: model.SchemaKeys},
	"shape entries":                            {Op: model.SchemaShape},
	"options":                                  {Op: model.SchemaOptions},
	"object strictObject":                      {Op: model.SchemaObject},
	"passthrough loose looseObject catchall":   {Op: model.SchemaOpen},
	"extend safeExtend merge and intersection": {Op: model.SchemaExtend},
	"partial":                                  {Op: model.SchemaPartial},
	"array set":                                {Op: model.SchemaList},
	"record partialRecord":                     {Op: model.SchemaRecord},
	"union discriminatedUnion or xor":          {Op: model.SchemaUnion},
	"optional nullable nullish exactOptional undefinedable": {Op: model.SchemaOptional},
	"default prefault catch":                                {Op: model.SchemaDefault},
	"superRefine":                                           {Op: model.SchemaInspect, Property: "addIssue"},
	"lazy":                                                  {Op: model.SchemaLazy},
	"tuple strictTuple":                                     {Op: model.SchemaTuple},
	"rest":                                                  {Op: model.SchemaRest},
	"refine":                                                {Op: model.SchemaRefine},
	"transform overwrite":                                   {Op: model.SchemaTransform, Property: "addIssue"},
	"allOf":                                                 {Op: model.SchemaAll},
	"pipe check with":                                       {Op: model.SchemaPipe},
	"preprocess":                                            {Op: model.SchemaLast},
	"fromJsonSchema fromJSONSchema":                         {Op: model.SchemaJSON},
	"parse parseAsync decode":                               {Op: model.SchemaParse},
	"safeParse safeParseAsync spa safeDecode": {Op: model.SchemaTryParse, Property: "data"},
}

const base64 = `[A-Za-z0-9+/=]*`

func releases() []model.Release {
	strictFormats := map[string]model.SchemaRule{"ipv6 cidrv6": model.Format(ipAddress), "base64": model.Format(base64)}
	return []model.Release{
		// Before, these pass for whatever URL and atob let through.
		{Package: "zod", From: "4.6.7", Rows: model.Rows{Schemas: model.Expand(strictFormats)}},
		{Package: "zod", Until: "4", Rows: model.Rows{Schemas: map[string]model.SchemaRule{"base64": model.Format(base64), "jwt": model.Format(`[\w.-]+`)}}},
		{Package: "validator", From: "13.15.35", Rows: model.Rows{Functions: map[string]model.Model{"validator.isSlug": model.Tests(word)}}},
		// It leaves a backtick bare after what looks like a drive letter.
		{Package: "shell-quote", Until: "1.7.3", Rows: model.Rows{Functions: map[string]model.Model{"shell-quote.quote": model.On(model.Unescape)}}},
	}
}

// buildsSchema reports whether n is a chain of calls on zod's usual name, whose catch is no promise's.
func buildsSchema(n ir.Node) bool {
	for {
		switch link := n.(type) {
		case *ir.Call:
			n = link.Callee
		case *ir.Get:
			if _, name := propertyOf(link); name == "z" || strings.Contains(strings.ToLower(name), "parse") {
				return name == "z"
			}
			n = link.Object
		case *ir.Var:
			return link.Name == "z"
		default:
			return false
		}
	}
}
