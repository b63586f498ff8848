// Package stage lists the kinds of stage that a config can name. Each is a package below this one, and
// implements pipeline.Stage. Package filter is the shortest example.
package stage

import (
	"errors"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/pipeline/stage/compute"
	"github.com/loader/loader/internal/pipeline/stage/explode"
	"github.com/loader/loader/internal/pipeline/stage/filter"
	"github.com/loader/loader/internal/pipeline/stage/join"
	"github.com/loader/loader/internal/pipeline/stage/reorder"
	"github.com/loader/loader/internal/pipeline/stage/reshape"
	"github.com/loader/loader/internal/platform/fault"
)

// kinds has a function for each field of config.Stage. It returns nil unless that field is set.
var kinds = []func(config.Stage) pipeline.Stage{
	filter.FromConfig,
	compute.FromConfig,
	reshape.RenameFromConfig,
	reshape.DropFromConfig,
	reorder.SortFromConfig,
	reorder.PartitionFromConfig,
	join.FromConfig,
	explode.FromConfig,
}

// FromConfig returns the stage that some valid settings describe.
func FromConfig(settings config.Stage) (pipeline.Stage, error) {
	if settings.Lookup != nil { // It needs a transaction, so package load adds it.
		return nil, fault.Usage("a lookup reads a table as a load sees it, so only a load can have one (try --dry-run)")
	}
	for _, kind := range kinds {
		if stage := kind(settings); stage != nil {
			return stage, nil
		}
	}
	return nil, errors.New("a stage is empty, or its kind is not registered")
}
