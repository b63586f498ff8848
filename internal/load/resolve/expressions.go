package resolve

import (
	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/load/rowexpr"
	"github.com/loader/loader/internal/pipeline/expr"
	"github.com/loader/loader/internal/platform/fault"
)

// Expressions are those of a job that see typed values. They are not yet bound to columns.
type Expressions struct {
	Checks rowexpr.Checks
	// OnMissing has one for each of the settings' own. It is nil unless the run is a sync.
	OnMissing []rowexpr.Expression
}

func compile(job Job) (Expressions, error) {
	settings := job.Settings
	options := expr.Options{Funcs: job.Funcs, Now: job.Now}
	checks, err := rowexpr.CompileChecks(settings.Check, options)
	if err != nil {
		return Expressions{}, err
	}

	compiled := Expressions{Checks: checks}
	for _, a := range settings.OnMissing {
		// A merge may have the setting from its job, as when it loads that job's mended rejects.
		if settings.Mode == "" || settings.Mode == config.Replace {
			return Expressions{}, fault.Usage("--on-missing needs --mode sync")
		}
		expression, err := rowexpr.Compile(a.Value, options)
		if err != nil {
			return Expressions{}, fault.Usage("--on-missing %s=%s: %w", a.Name, a.Value, err)
		}
		if settings.Mode == config.Sync {
			compiled.OnMissing = append(compiled.OnMissing, expression)
		}
	}
	return compiled, nil
}
