package audit

import (
	"cmp"
	"path/filepath"
	"regexp"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/lang"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
	"github.com/mcp-shellguard/shellguard/internal/audit/rules"
	"github.com/mcp-shellguard/shellguard/internal/audit/solve"
	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

// engineJob is one package, lowered.
type engineJob struct {
	language source.Language
	front    lang.FrontEnd
	modules  []*ir.Module
	// project is nil without a project file.
	project *model.Project
	// resolve gives the module that an import names, or else an external path, or else nothing.
	resolve   func(from *ir.Module, specifier string) (*ir.Module, string)
	isTest    func(*ir.Module) bool
	cancelled func() bool
}

// budgets is a variable so that a test can shrink them.
var budgets = solve.DefaultBudgets

// testCode matches the names of the files and folders that test runners look for, and of vendored code.
var testCode = regexp.MustCompile(`(^|/)(([\w-]+[-_])?tests?|__tests__|__mocks__|spec|e2e|bench(marks?)?|vendor(ed)?|third[-_]party)/|[._](test|spec)\.\w+$|(^|/)(test_[^/]*|conftest)\.py$`)

// isTest goes by a module's name in the report, so that the folders above the scan don't count.
func (a *analyser) isTest(module *ir.Module) bool {
	return testCode.MatchString(cmp.Or(a.files.entries[module.Path].Name, filepath.Base(module.Path)))
}

// dataFile matches the imports that hold no code.
var dataFile = regexp.MustCompile(`\.(json5?|jsonc|ya?ml|toml|md|txt|html|s?css|svg|png|node|wasm)(\?\w+)?$`)

// resolveCode is resolve, but an import of data is no gap in the program: it is the operator's.
func (job engineJob) resolveCode(from *ir.Module, specifier string) (*ir.Module, string) {
	module, external := job.resolve(from, specifier)
	if module == nil && external == "" && dataFile.MatchString(specifier) {
		external = "<data>"
	}
	return module, external
}

// runEngine analyses a package, and reports whether files that it wasn't given may matter.
func runEngine(job engineJob, result *packResult) (reachesFurther bool) {
	collector := rules.NewCollector(job.language)
	outcome := solve.Analyse(&solve.Program{
		Library: lang.LibraryFor(job.front, job.modules, job.project), Modules: job.modules, Resolve: job.resolveCode, Budgets: budgets,
		IsTest:  job.isTest,
		Observe: collector.Observe, Unsettles: collector.Unsettles, Undecide: collector.Undecide, Cancelled: job.cancelled,
	})
	for _, l := range outcome.Exceeded {
		collector.UndecideAll(l.Site, l.Message+", which is the limit")
	}
	result.calls, result.handlers = collector.Calls(), outcome.Handlers
	for _, l := range outcome.Exceeded {
		result.limits = append(result.limits, limit{l.Site.Place(), l.Message})
	}
	return outcome.ReachesFurther
}
