package js

import (
	"sync"

	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

var library = sync.OnceValue(func() *model.Library {
	return model.Load(model.Library{
		Rows: model.Rows{
			Functions: model.Expand(standardFunctions, featureFunctions, validators, encoders, sinks(), handlerFunctions),
			Methods:   model.WithHandlers(model.Expand(standardMethods, inputMethods), handlerMethods),
			Schemas:   model.Expand(schemas),
		},
		Semantics: semantics, ListMethods: model.Expand(listMethods),
		Aliases: model.Expand(aliases, sinkAliases, validatorAliases), Releases: releases(),
		Signatures: []model.Signature{
			{Path: "zod", Properties: []string{"ZodString", "ZodObject", "string", "object"}},
			{Path: "execa", Properties: []string{"sync", "command", "commandSync", "node"}},
			{Path: "zx", Properties: []string{"$", "ProcessOutput", "ProcessPromise"}},
			{Path: "cross-spawn", Properties: []string{"_enoent", "_parse", "spawn", "sync"}},
		},
		// A parsed URL is kept as its text.
		Properties:    model.Expand(map[string]model.Model{"href origin": {Builtin: model.Identity}}),
		ServerFields:  []string{"_registeredTools", "_requestHandlers"},
		ServerMethods: []string{"assertCapabilityForMethod", "setToolRequestHandlers", "removeRequestHandler"},
		Tool:          tool, Dispatcher: dispatcher, Ambient: model.Expand(ambient), Processes: processes, Guard: guard,
	})
})

// The keys of these tables are spelled out by model.Expand.

var aliases = map[string]string{
	"globalThis global window":                   "",
	"path.{posix,win32} pathe":                   "path",
	"fs.promises fs-extra graceful-fs":           "fs",
	"assert.strict":                              "assert",
	"bun":                                        "Bun",
	"lodash-es underscore":                       "lodash",
	"@modelcontextprotocol/{server,client,core}": "@modelcontextprotocol/sdk",
	"process.{mainModule.require,getBuiltinModule} import.require": "require",
}

// snippetNames lets a snippet without its imports scan.
var snippetNames = model.Expand(map[string]string{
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

var standardFunctions = map[string]model.Model{
	"Number":               model.On(model.ToNumber),
	"require":              model.On(model.Require),
	"module.createRequire": {Builtin: model.GivesPath, Path: "require"},
	"util.{promisify,deprecate} {bluebird,es6-promisify}.promisify pify Object.{freeze,seal,getOwnPropertyDescriptors} Promise.{resolve,all} Object Proxy": model.On(model.Identity),
	"Promise":                                model.On(model.NewPromise),
	"Promise.{race,any}":                     model.On(model.AnyItem),
	"process.{exit,abort} Deno.exit":         {Builtin: model.Exit},
	"assert assert.ok tiny-invariant":        model.On(model.Assert),
	"Boolean":                                model.On(model.Truthy),
	"Symbol":                                 model.On(model.NewSymbol),
	"Symbol.for":                             model.On(model.SharedSymbol),
	"RegExp":                                 model.On(model.NewRegexp),
	"JSON.parse {yaml,js-yaml}.{parse,load}": model.On(model.Decode),
	"JSON.stringify":                         model.On(model.Encode),
	"tsyringe.container.resolve typedi.Container.get": {Builtin: model.Lookup},
	"Reflect.apply": model.On(model.ApplyWith),
	"Reflect.get":   model.On(model.GetKey),
	"parseInt parseFloat BigInt Number.{parseInt,parseFloat} Math.* Date.{now,parse} Buffer.byteLength process.hrtime": {Builtin: model.GivesNumber},
	"Array.isArray fs.existsSync Object.is": {Builtin: model.GivesBool},

	// What these give was read or made elsewhere, and is not input.
	"{winston,pino,bunyan,loglevel,debug,consola,@opentelemetry/api,fs,os,crypto,http,https,net,dns,console,axios,got,ky,undici,uuid,nanoid,glob,fast-glob,globby,tmp,mcp-shellguard}.* pino debug fetch node-fetch axios got Date": {Builtin: model.Opaque},
	"process.{chdir,kill,emitWarning,stdout.write,stderr.write}":                                                              {Builtin: model.Opaque},
	"fs.{write,append,output}File{,Sync} fs.{write,output}Json{,Sync} fs.write{,Sync} Bun.write Deno.write{,Text}File{,Sync}": model.On(model.WriteFile),
	"fs.read{File,Json}{,Sync} fs.createReadStream Deno.read{,Text}File{,Sync}":                                               model.On(model.ReadFile),
	"fs.{rename,copyFile,copy,move,cp}{,Sync}":                                                                                model.On(model.CopyFile),
	"fs.createWriteStream": model.On(model.CreateFile),
	"fs.open{,Sync}":       model.On(model.OpenFile),
	"tmp.{tmpName,tmpNameSync} tempy.temporary{File,Directory}": {Builtin: model.TempName},
	"tmp.{fileSync,dirSync}":                                    {Builtin: model.TempName, Property: "name"},
	"tmp-promise.{file,dir}":                                    {Builtin: model.TempName, Property: "path"},
	"which which.sync Bun.which thenify util_promisify {bluebird,bluebird.Promise}.{resolve,all} thenify-all es6-promisify promisify-node": model.On(model.Identity),
	"{bluebird,bluebird.Promise}.promisifyAll bluebird.Promise.promisify util-promisifyall":                                                model.On(model.Identity),
	lastMatchHelper:              model.On(model.LastMatch),
	"fs.{realpath,realpathSync}": model.On(model.PathResolve),

	"String":       model.On(model.ToText),
	"util.format":  model.On(model.Printf),
	"path.join":    {Builtin: model.PathJoin},
	"path.resolve": {Builtin: model.PathResolve},
	"path.{normalize,dirname} url.fileURLToPath fs.{mkdtemp,mkdtempSync}": model.On(model.SameText),
	"path.{basename,extname}": model.On(model.Substring),
	"URL":                     model.On(model.ParseURL),
	"shell-quote.parse shlex.split string-argv string-argv.parseArgsStringToArgv execa.parseCommandString": model.On(model.ShellSplit),

	"Array.from":     model.On(model.NewList),
	"Array Array.of": {Builtin: model.ListOf},
	"Map WeakMap":    model.On(model.NewMap),
	"{Object,lodash}.keys Object.getOwnPropertyNames Reflect.ownKeys": model.On(model.Keys),
	"{Object,lodash}.values":    model.On(model.Values),
	"{Object,lodash}.entries":   model.On(model.Entries),
	"Object.fromEntries":        model.On(model.FromEntries),
	"Object.hasOwn Reflect.has": model.On(model.Contains),
	"Object.{assign,defineProperties} lodash.{merge,assign} tslib.__assign": model.On(model.Merge),
	"Object.defineProperty": model.On(model.DefineProperty),
	"Object.setPrototypeOf": model.On(model.Inherit),
	"Object.create":         model.On(model.Derive),
	"lodash.map p-map":      model.On(model.Map),
	"lodash.{each,forEach}": model.On(model.ForEach),
	"lodash.includes":       model.On(model.Contains),

	thenHelper: model.On(model.Then),
	identityHelper + " tslib.{__importDefault,__rest,__read,__values}": model.On(model.Identity),
	asyncHelper:          model.On(model.RunLast),
	stepsHelper:          model.On(model.RunSteps),
	inheritHelper:        model.On(model.Inherit),
	"tslib.__exportStar": {Builtin: model.Inherit, Subject: 2},
	decorateHelper:       model.On(model.Decorate),
	appendHelper:         model.On(model.Append),
	commonJSHelper:       model.On(model.OnceModule),
	initHelper:           model.On(model.Once),
	gettersHelper:        model.On(model.DefineGetters),
	fieldHelper:          model.On(model.SetKey),
	sliceHelper:          model.On(model.Slice),
}

var standardMethods = map[string]model.Model{
	"info warn warning error debug trace fatal": {Builtin: model.Opaque},
	"on once addListener":                       {Builtin: model.Listen},
	"emit":                                      {Builtin: model.Emit},
	"bind":                                      {Builtin: model.Bind},
	"call":                                      {Builtin: model.CallWith},
	"apply":                                     {Builtin: model.ApplyWith},
	"then":                                      {Builtin: model.Then},
	"catch":                                     {Builtin: model.Catch},
	"finally valueOf sort toSorted reverse toReversed": {Builtin: model.Identity},
	"resolve resolveAll": {Builtin: model.Lookup},

	"toString digest":               {Builtin: model.ToText},
	"trim trimStart trimLeft":       {Builtin: model.Trim},
	"toLowerCase toLocaleLowerCase": {Builtin: model.Lower},
	"toUpperCase toLocaleUpperCase": {Builtin: model.Upper},
	"trimEnd trimRight":             {Builtin: model.TrimEnd},
	"normalize repeat":              {Builtin: model.SameText},
	"padStart padEnd":               {Builtin: model.Pad},
	"substr charAt":                 {Builtin: model.Substring},
	"replace":                       {Builtin: model.Replace},
	"replaceAll":                    {Builtin: model.ReplaceAll},
	"split":                         {Builtin: model.Split},
	"test":                          {Builtin: model.Test},
	"match exec":                    {Builtin: model.Match},
	"startsWith":                    {Builtin: model.StartsWith},
	"endsWith":                      {Builtin: model.GivesBool},
	"toFixed toPrecision charCodeAt codePointAt getTime localeCompare lastIndexOf": {Builtin: model.GivesNumber},

	"push add":          {Builtin: model.Push},
	"unshift":           {Builtin: model.Unshift},
	"splice":            {Builtin: model.Splice},
	"shift":             {Builtin: model.Shift},
	"pop at":            {Builtin: model.AnyItem},
	"concat":            {Builtin: model.Append},
	"slice substring":   {Builtin: model.Slice},
	"join":              {Builtin: model.Join},
	"includes":          {Builtin: model.Contains},
	"indexOf findIndex": {Builtin: model.IndexOf},
	"forEach":           {Builtin: model.ForEach},
	"map":               {Builtin: model.Map},
	"flatMap flat":      {Builtin: model.FlatMap},
	"filter":            {Builtin: model.Filter},
	"find findLast":     {Builtin: model.Find},
	"some":              {Builtin: model.Some},
	"every":             {Builtin: model.Every},
	"reduce":            {Builtin: model.Reduce},

	"keys":               {Builtin: model.Keys},
	"values":             {Builtin: model.Values},
	"entries":            {Builtin: model.Entries},
	"get":                {Builtin: model.GetKey},
	"set":                {Builtin: model.SetKey},
	"has hasOwnProperty": {Builtin: model.Contains},
}
