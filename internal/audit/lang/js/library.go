package js

import (
	"maps"
	"sync"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

var library = sync.OnceValue(func() *ir.Library {
	functions, methods := ir.Expand(standardFunctions), ir.Expand(standardMethods)
	maps.Copy(functions, ir.Expand(sinks()))
	maps.Copy(functions, ir.Expand(handlerFunctions))
	for name, handler := range ir.Expand(handlerMethods) {
		model := methods[name]
		model.Handler = handler
		methods[name] = model
	}
	return &ir.Library{
		Functions: functions, Methods: methods, Aliases: ir.Expand(aliases), Schemas: ir.Expand(zod),
		Signatures: []ir.Signature{
			{Path: "zod", Properties: []string{"ZodString", "ZodObject", "string", "object"}},
			{Path: "cross-spawn", Properties: []string{"_enoent", "_parse", "spawn", "sync"}},
		},
		ServerFields:  []string{"_registeredTools", "_requestHandlers"},
		ServerMethods: []string{"assertCapabilityForMethod", "setToolRequestHandlers", "removeRequestHandler"},
		Tool:          tool, Dispatcher: dispatcher, DefaultExport: "default", Length: "length",
	}
})

// The keys of these tables are spelled out by ir.Expand.

var aliases = map[string]string{
	"globalThis global window":                      "",
	"zod.{z,coerce,iso}":                            "zod",
	"path.{posix,win32} pathe":                      "path",
	"fs.promises fs-extra graceful-fs":              "fs",
	"assert.strict":                                 "assert",
	"bun":                                           "Bun",
	"cross-spawn.spawn cross-spawn-async":           "cross-spawn",
	"@lydell/node-pty node-pty-prebuilt":            "node-pty",
	"@homebridge/node-pty-prebuilt-multiarch":       "node-pty",
	"lodash-es underscore":                          "lodash",
	"child-process-promise promisify-child-process": "child_process",
	"@modelcontextprotocol/{server,client,core}":    "@modelcontextprotocol/sdk",
	"process.mainModule.require import.require":     "require",
}

// snippetNames lets a snippet without its imports scan.
var snippetNames = ir.Expand(map[string]string{
	"cp childProcess ChildProcess": "child_process",
	"exec execAsync execPromise":   "child_process.exec",
	"execSync":                     "child_process.execSync",
	"execFile execFileAsync":       "child_process.execFile",
	"execFileSync":                 "child_process.execFileSync",
	"spawn":                        "child_process.spawn",
	"spawnSync":                    "child_process.spawnSync",
	"promisify":                    "util.promisify",
	"z":                            "zod",
})

// on is a built-in whose subject is its first argument.
func on(builtin ir.Builtin) ir.Model { return ir.Model{Builtin: builtin, Subject: 1} }

func onWith(builtin ir.Builtin, text string) ir.Model {
	return ir.Model{Builtin: builtin, Subject: 1, Text: text}
}

var standardFunctions = map[string]ir.Model{
	"require":              on(ir.Require),
	"module.createRequire": {Builtin: ir.GivesPath, Text: "require"},
	"util.{promisify,deprecate} pify Object.{freeze,seal,getOwnPropertyDescriptors} Promise.{resolve,all,allSettled} structuredClone Object Proxy Buffer.from": on(ir.Identity),
	"Promise":                                on(ir.NewPromise),
	"Promise.{race,any}":                     on(ir.AnyItem),
	"process.{exit,abort} Deno.exit":         {Builtin: ir.Exit},
	"assert assert.ok tiny-invariant":        on(ir.Assert),
	"Boolean":                                on(ir.Truthy),
	"Symbol":                                 on(ir.NewSymbol),
	"Symbol.for":                             onWith(ir.NewSymbol, "shared"),
	"RegExp":                                 on(ir.NewRegexp),
	"JSON.parse {yaml,js-yaml}.{parse,load}": on(ir.Decode),
	"JSON.stringify":                         on(ir.Encode),
	"Reflect.apply":                          on(ir.ApplyWith),
	"Reflect.get":                            on(ir.GetKey),
	"zod.*":                                  {Builtin: ir.BuildSchema},
	"Number parseInt parseFloat BigInt Number.{parseInt,parseFloat} Math.* Date.{now,parse} Buffer.byteLength process.hrtime": {Builtin: ir.GivesNumber},
	"Number.{isInteger,isSafeInteger,isFinite} isFinite":                                                                      on(ir.Check),
	"isNaN": on(ir.CheckNot),
	"Array.isArray Number.isNaN fs.existsSync Object.is": {Builtin: ir.GivesBool},

	// What these give was read or made elsewhere, and is not input.
	"{fs,os,crypto,http,https,net,dns,console,axios,got,ky,undici,uuid,nanoid,glob,fast-glob,globby,tmp,mcp-shellguard}.* fetch node-fetch axios got which Date Error TypeError Promise.reject": {Builtin: ir.Opaque},
	"fs.{realpath,realpathSync}": on(ir.PathResolve),

	"String":       on(ir.ToText),
	"util.format":  on(ir.Printf),
	"path.join":    {Builtin: ir.PathJoin},
	"path.resolve": {Builtin: ir.PathResolve},
	"path.{normalize,dirname} url.fileURLToPath": on(ir.SameText),
	"path.{basename,extname}":                    on(ir.Substring),
	"URL":                                        on(ir.ParseURL),
	"encodeURIComponent querystring.escape":      onWith(ir.Recode, `[\w.!~*'()%-]`),
	"encodeURI":                                  onWith(ir.Recode, `[\w.!~*'()%;/?:@&=+$,#-]`),
	"btoa":                                       onWith(ir.Recode, `[A-Za-z0-9+/=]`),
	"slugify lodash.{kebabCase,snakeCase,camelCase}":                                                            onWith(ir.Recode, `[\w-]`),
	"shell-quote.quote shell-escape shlex.{quote,join} shescape.{quote,Shescape().quote} zx.quote Bun.$.escape": on(ir.ShellQuote),
	"shell-quote.parse shlex.split string-argv string-argv.parseArgsStringToArgv execa.parseCommandString":      on(ir.ShellSplit),
	"net.{isIP,isIPv4,isIPv6} validator.isIP":                                                                   onWith(ir.Check, `^[0-9a-fA-F:.]+$`),
	"validator.{isAlphanumeric,isAlpha,isHexadecimal}":                                                          onWith(ir.Check, `^[A-Za-z0-9]+$`),
	"validator.{isFQDN,isUUID,isSemVer,isSlug} uuid.validate semver.valid":                                      onWith(ir.Check, `^\w[\w.+-]*$`),
	"validator.{isInt,isNumeric,isPort}":                                                                        on(ir.Check),

	"Array.from Set": on(ir.NewList),
	"Array Array.of": {Builtin: ir.ListOf},
	"Map WeakMap":    on(ir.NewMap),
	"{Object,lodash}.keys Object.getOwnPropertyNames Reflect.ownKeys": on(ir.Keys),
	"{Object,lodash}.values":    on(ir.Values),
	"{Object,lodash}.entries":   on(ir.Entries),
	"Object.fromEntries":        on(ir.FromEntries),
	"Object.hasOwn Reflect.has": on(ir.HasKey),
	"Object.{assign,defineProperties} lodash.{merge,assign} tslib.__assign": on(ir.Merge),
	"Object.defineProperty": on(ir.DefineProperty),
	"Object.setPrototypeOf": on(ir.Inherit),
	"Object.create":         on(ir.Derive),
	"lodash.map p-map":      on(ir.Map),
	"lodash.{each,forEach}": on(ir.ForEach),
	"lodash.includes":       on(ir.Contains),

	identityHelper + " tslib.{__importDefault,__rest,__read,__values}": on(ir.Identity),
	asyncHelper:          on(ir.RunLast),
	stepsHelper:          onWith(ir.RunLast, "steps"),
	inheritHelper:        on(ir.Inherit),
	"tslib.__exportStar": {Builtin: ir.Inherit, Subject: 2},
	decorateHelper:       on(ir.Decorate),
	appendHelper:         on(ir.Append),
	commonJSHelper:       onWith(ir.Once, "module"),
	initHelper:           on(ir.Once),
	gettersHelper:        on(ir.DefineGetters),
	fieldHelper:          on(ir.SetKey),
	sliceHelper:          on(ir.Slice),
}

var standardMethods = map[string]ir.Model{
	"bind":  {Builtin: ir.Bind},
	"call":  {Builtin: ir.CallWith},
	"apply": {Builtin: ir.ApplyWith},
	"then":  {Builtin: ir.Then},
	"catch": {Builtin: ir.Catch},
	"finally valueOf sort toSorted reverse toReversed": {Builtin: ir.Identity},
	"resolve resolveAll": {Builtin: ir.Lookup},

	"toString digest":               {Builtin: ir.ToText},
	"trim":                          {Builtin: ir.SameText, Text: "trim"},
	"toLowerCase toLocaleLowerCase": {Builtin: ir.SameText, Text: "lower"},
	"toUpperCase toLocaleUpperCase": {Builtin: ir.SameText, Text: "upper"},
	"trimStart trimEnd normalize padStart padEnd repeat": {Builtin: ir.SameText},
	"substr charAt": {Builtin: ir.Substring},
	"replace":       {Builtin: ir.Replace},
	"replaceAll":    {Builtin: ir.ReplaceAll},
	"split":         {Builtin: ir.Split},
	"test":          {Builtin: ir.Test},
	"match exec":    {Builtin: ir.Match},
	"startsWith":    {Builtin: ir.StartsWith},
	"endsWith":      {Builtin: ir.GivesBool},
	"toFixed toPrecision charCodeAt codePointAt getTime localeCompare lastIndexOf": {Builtin: ir.GivesNumber},

	"push add":          {Builtin: ir.Push},
	"unshift":           {Builtin: ir.Unshift},
	"splice":            {Builtin: ir.Splice},
	"shift":             {Builtin: ir.Shift},
	"pop at":            {Builtin: ir.AnyItem},
	"concat":            {Builtin: ir.Append},
	"slice substring":   {Builtin: ir.Slice},
	"join":              {Builtin: ir.Join},
	"includes":          {Builtin: ir.Contains},
	"indexOf findIndex": {Builtin: ir.IndexOf},
	"forEach":           {Builtin: ir.ForEach},
	"map":               {Builtin: ir.Map},
	"flatMap flat":      {Builtin: ir.FlatMap},
	"filter":            {Builtin: ir.Filter},
	"find findLast":     {Builtin: ir.Find},
	"some":              {Builtin: ir.Some},
	"every":             {Builtin: ir.Every},
	"reduce":            {Builtin: ir.Reduce},

	"keys":               {Builtin: ir.Keys},
	"values":             {Builtin: ir.Values},
	"entries":            {Builtin: ir.Entries},
	"get":                {Builtin: ir.GetKey},
	"set":                {Builtin: ir.SetKey},
	"has hasOwnProperty": {Builtin: ir.HasKey},
}

// zod covers versions 3 and 4.
var zod = map[string]ir.SchemaRule{
	"any unknown lazy custom instanceof catch": {Op: ir.SchemaAny},
	"string": {Op: ir.SchemaText},
	"uuid guid uuidv4 uuidv7 cuid cuid2 ulid ksuid xid hex": {Op: ir.SchemaText, Pattern: `^\w[\w-]*$`},
	"nanoid base64url jwt": {Op: ir.SchemaText, Pattern: `^[\w.=-]*$`},
	"base64":               {Op: ir.SchemaText, Pattern: `^[A-Za-z0-9+/=]*$`},
	"ip ipv4 ipv6 cidr cidrv4 cidrv6 hostname datetime date time duration": {Op: ir.SchemaText, Pattern: `^[\w:][\w:./+-]*$`},
	"email":       {Op: ir.SchemaText, Pattern: `^[\w'+.@-]+$`},
	"url httpUrl": {Op: ir.SchemaText, Pattern: `^[A-Za-z]`},
	"regex":       {Op: ir.SchemaPattern},
	"startsWith":  {Op: ir.SchemaPrefix},
	"number int int32 uint32 float32 float64 bigint": {Op: ir.SchemaNumber},
	"boolean stringbool":                             {Op: ir.SchemaBool},
	"enum nativeEnum literal null undefined":         {Op: ir.SchemaOneOf},
	"object strictObject":                            {Op: ir.SchemaObject},
	"passthrough loose looseObject catchall":         {Op: ir.SchemaOpen},
	"extend safeExtend merge and intersection":       {Op: ir.SchemaExtend},
	"partial":                      {Op: ir.SchemaPartial},
	"array set":                    {Op: ir.SchemaList},
	"record":                       {Op: ir.SchemaRecord},
	"union discriminatedUnion or":  {Op: ir.SchemaUnion},
	"optional nullable nullish":    {Op: ir.SchemaOptional},
	"default prefault":             {Op: ir.SchemaDefault},
	"refine":                       {Op: ir.SchemaRefine},
	"transform":                    {Op: ir.SchemaTransform},
	"pipe":                         {Op: ir.SchemaPipe},
	"preprocess":                   {Op: ir.SchemaLast},
	"parse parseAsync":             {Op: ir.SchemaParse},
	"safeParse safeParseAsync spa": {Op: ir.SchemaTryParse},
}
