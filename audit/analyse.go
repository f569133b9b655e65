package audit

import (
	"cmp"
	"context"
	"fmt"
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
	frontEnds map[source.Language]lang.FrontEnd
	// guests holds a func() (*ir.Module, []lang.Error) for each module that was imported from outside its package.
	guests sync.Map

	progress     func(done, total int)
	progressLock sync.Mutex
	done         int
}

// packResult is what was found in one package.
type packResult struct {
	calls  map[ir.Place]*rules.Call
	errors []lang.Error
	limits []limit
	// failed counts the files that could not be read or parsed.
	failed, skipped, handlers int
	// hasNamedFile is set where a file was scanned by name, so that what it imports matters too.
	hasNamedFile bool
}

type limit struct {
	place   ir.Place
	message string
}

func analyse(ctx context.Context, tree *source.Tree, opts Options) (analysis, error) {
	files := newFiles(tree)
	a := &analyser{files: files, progress: opts.Progress, frontEnds: map[source.Language]lang.FrontEnd{
		source.JavaScript: js.New(files), source.Python: python.New(files), source.Go: golang.New(files),
	}}
	packs := packsOf(tree)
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
	return a.combine(results, opts), nil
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
		texts[i], namesSink[i] = text, err != nil || file.Named || front.NamesSink(text)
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

func (a *analyser) analyseFiles(ctx context.Context, p *pack, files []source.Entry, result *packResult) (reachesFurther bool) {
	front := a.frontEnds[p.language]
	own := a.lowerFiles(ctx, files, front, result)
	result.hasNamedFile = slices.ContainsFunc(files, func(file source.Entry) bool { return file.Named })
	var modules []*ir.Module
	byPath := map[string]*ir.Module{}
	for _, lowered := range own {
		if byPath[lowered.path] = lowered.module; lowered.module != nil {
			modules = append(modules, lowered.module)
		}
	}
	resolve := func(from *ir.Module, specifier string) (*ir.Module, string) {
		path, external := front.Resolve(from.Path, specifier)
		if module, isOwn := byPath[path]; isOwn || path == "" || len(files) < len(p.files) {
			return module, external
		}
		module, errors := a.guest(front, path)
		if result.hasNamedFile {
			result.errors = append(result.errors, errors...)
		}
		return module, ""
	}
	return runEngine(ctx, engineJob{language: p.language, front: front, modules: modules, resolve: resolve}, result)
}

type lowered struct {
	path   string
	files  int
	module *ir.Module
	errors []lang.Error
}

func (a *analyser) lowerFiles(ctx context.Context, files []source.Entry, front lang.FrontEnd, result *packResult) []*lowered {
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
	for _, l := range modules {
		for _, failure := range l.errors {
			if _, scanned := a.files.entries[failure.File]; scanned || failure.File == l.path {
				result.errors = append(result.errors, failure)
				result.failed++
			}
		}
	}
	return modules
}

// guest lowers a module for packages other than its own.
func (a *analyser) guest(front lang.FrontEnd, path string) (*ir.Module, []lang.Error) {
	lower, _ := a.guests.LoadOrStore(path, sync.OnceValues(func() (*ir.Module, []lang.Error) { return front.Lower(path) }))
	return lower.(func() (*ir.Module, []lang.Error))()
}
