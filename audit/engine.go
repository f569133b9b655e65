package audit

import (
	"context"

	"github.com/mcp-shellguard/shellguard/internal/audit/interp"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/lang"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
	"github.com/mcp-shellguard/shellguard/internal/audit/rules"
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
	resolve func(from *ir.Module, specifier string) (*ir.Module, string)
}

// runEngine analyses a package, and reports whether files that it wasn't given may matter.
func runEngine(ctx context.Context, job engineJob, result *packResult) (reachesFurther bool) {
	collector := rules.NewCollector(job.language)
	outcome := interp.Analyse(&interp.Program{
		Library: job.front.Library(), Modules: job.modules, Resolve: job.resolve,
		Observe: collector.Observe, Cancelled: func() bool { return ctx.Err() != nil },
	})
	result.calls, result.handlers = collector.Calls(), outcome.Handlers
	for _, l := range outcome.Limits {
		result.limits = append(result.limits, limit{l.Site.Place(), l.Message})
	}
	return outcome.ReachesFurther
}
