package audit

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/lang"
	"github.com/mcp-shellguard/shellguard/internal/audit/lang/golang"
	"github.com/mcp-shellguard/shellguard/internal/audit/lang/js"
	"github.com/mcp-shellguard/shellguard/internal/audit/lang/python"
	"github.com/mcp-shellguard/shellguard/internal/audit/rules"
	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

// analyser runs the engine over a tree, a package at a time.
type analyser struct {
	files     *files
	config    config
	frontEnds map[source.Language]lang.FrontEnd
	// manifests is the set of their paths.
	manifests map[string]bool
	// guests holds a func() *lowered for each module that was imported from outside its package.
	guests sync.Map

	progress     func(done, total int)
	progressLock sync.Mutex
	done         int
}

// packResult is what was found in one package.
type packResult struct {
	calls             map[ir.Place]*rules.Call
	errors            []lang.Error
	limits            []limit
	skipped, handlers int
	// adopted holds the files that were analysed as the package's own because it imports them.
	adopted map[string]bool
}

type limit struct {
	place   ir.Place
	message string
}

func analyse(ctx context.Context, tree *source.Tree, settings config, opts Options) (analysis, error) {
	files := newFiles(tree, opts)
	a := &analyser{files: files, config: settings, manifests: map[string]bool{}, progress: opts.Progress, frontEnds: map[source.Language]lang.FrontEnd{
		source.JavaScript: js.New(files), source.Python: python.New(files), source.Go: golang.New(files),
	}}
	for _, manifest := range tree.Manifests {
		a.manifests[manifest.Path] = true
	}
	packs := packsOf(tree.Files, a.manifests)
	results := make([]packResult, len(packs))
	// The largest go first, so that no core is left waiting for one at the end.
	order := make([]int, len(packs))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(packs[j].size, packs[i].size) })
	inParallel(ctx, len(order), func(i int) {
		p, result := packs[order[i]], &results[order[i]]
		defer reportPanic(p.files[0].Path, &result.errors)
		a.analysePack(ctx, p, result)
	})
	if err := ctx.Err(); err != nil {
		return analysis{}, err
	}
	return a.combine(results), nil
}

func inParallel(ctx context.Context, count int, do func(i int)) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < count && ctx.Err() == nil; i++ {
		group.Go(func() error {
			do(i)
			return nil
		})
	}
	_ = group.Wait() // no task returns an error
}

// reportPanic keeps a fault in the scanner from costing the rest of the report.
func reportPanic(file string, errors *[]lang.Error) {
	if failure := recover(); failure != nil {
		*errors = append(*errors, lang.Error{File: file, Message: fmt.Sprintf("internal error, so the analysis is incomplete: %v", failure)})
	}
}

func (a *analyser) advance(files int) {
	if a.progress != nil {
		a.progressLock.Lock()
		defer a.progressLock.Unlock()
		a.done += files
		a.progress(a.done, len(a.files.Files))
	}
}

func (a *analyser) analysePack(ctx context.Context, p *pack, result *packResult) {
	front := a.frontEnds[p.language]
	wanted := p.files
	if clues, ok := front.(lang.Screener); ok && p.installed {
		wanted = a.worthParsing(p, clues)
	}
	if len(wanted) > 0 && a.analyseFiles(ctx, p, wanted, result) && len(wanted) < len(p.files) {
		a.advance(-len(wanted))
		wanted, *result = p.files, packResult{}
		a.analyseFiles(ctx, p, wanted, result)
	}
	result.skipped = len(p.files) - len(wanted)
	a.advance(result.skipped)
}

// worthParsing gives the files of an installed package that show whether the rest matter: those that
// name a sink and, if there are any, those that may serve input.
func (a *analyser) worthParsing(p *pack, front lang.Screener) (files []source.Entry) {
	texts, namesSink := make([]string, len(p.files)), make([]bool, len(p.files))
	for i, file := range p.files {
		text, err := a.files.Read(file.Path)
		texts[i], namesSink[i] = text, err != nil || file.Named || front.NamesSink(text) || a.config.namesRow(text)
	}
	if !slices.Contains(namesSink, true) {
		return nil
	}
	for i, file := range p.files {
		if namesSink[i] || front.MayServe(texts[i]) {
			files = append(files, file)
		}
	}
	return files
}

// analyseFiles runs the engine, and starts over when the files import one that the package must adopt. It reports
// whether the package's other files may matter.
func (a *analyser) analyseFiles(ctx context.Context, p *pack, files []source.Entry, result *packResult) (reachesFurther bool) {
	front := a.frontEnds[p.language]
	job := engineJob{language: p.language, front: front, project: a.config.project, isTest: a.isTest}
	own, guests := map[string]*ir.Module{}, map[string]*lowered{}
	added, adoptedFiles := a.lowerFiles(ctx, files, front), map[string]bool{}
	job.resolve = func(from *ir.Module, specifier string) (*ir.Module, string) {
		path, external := front.Resolve(from.Path, specifier)
		path = a.files.canonical(path)
		if module, isOwn := own[path]; isOwn || path == "" || len(files) < len(p.files) {
			return module, external
		}
		if guests[path] == nil {
			if guests[path] = a.guest(front, path); a.adopts(front, path, adoptedFiles) {
				added = append(added, guests[path])
			}
		}
		return guests[path].module, ""
	}
	job.cancelled = func() bool { return len(added) > 0 || ctx.Err() != nil }
	var failures []lang.Error
	for len(added) > 0 && ctx.Err() == nil {
		for _, l := range added {
			if own[l.path], failures = l.module, append(failures, l.errors...); l.module != nil {
				job.modules = append(job.modules, l.module)
			}
		}
		*result = packResult{errors: failures, adopted: adoptedFiles}
		clear(guests)
		added = nil
		reachesFurther = runEngine(job, result)
		for _, path := range slices.Sorted(maps.Keys(guests)) {
			result.errors = append(result.errors, guests[path].errors...)
		}
	}
	return reachesFurther
}

// adopts reports whether an imported module is to be analysed in full, and if so notes its files.
func (a *analyser) adopts(front lang.FrontEnd, module string, adoptedFiles map[string]bool) bool {
	members := []string{module}
	if front.ModuleOf(module) != module { // a folder
		members = slices.DeleteFunc(a.files.In(module), func(path string) bool { return source.LanguageOf(path) != source.Go })
	}
	if slices.ContainsFunc(members, func(path string) bool { return a.files.standingOf(path) != adopted }) {
		return false
	}
	for _, path := range members {
		adoptedFiles[path] = true
	}
	return true
}

type lowered struct {
	path   string
	files  int
	module *ir.Module
	errors []lang.Error
}

func (a *analyser) lowerFiles(ctx context.Context, files []source.Entry, front lang.FrontEnd) []*lowered {
	var modules []*lowered
	byPath := map[string]*lowered{}
	for _, file := range files {
		path := front.ModuleOf(file.Path)
		if byPath[path] == nil {
			byPath[path] = &lowered{path: path}
			modules = append(modules, byPath[path])
		}
		byPath[path].files++
	}
	inParallel(ctx, len(modules), func(i int) {
		l := modules[i]
		defer a.advance(l.files)
		defer reportPanic(l.path, &l.errors)
		l.module, l.errors = front.Lower(l.path)
	})
	return modules
}

// guest lowers a module for packages other than its own.
func (a *analyser) guest(front lang.FrontEnd, path string) *lowered {
	lower, _ := a.guests.LoadOrStore(path, sync.OnceValue(func() (l *lowered) {
		l = &lowered{path: path}
		defer reportPanic(path, &l.errors)
		l.module, l.errors = front.Lower(path)
		return l
	}))
	return lower.(func() *lowered)()
}
