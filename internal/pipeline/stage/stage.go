// Package stage lists the kinds of stage that a config can name. Each is a package below this one, and
// implements pipeline.Stage. Package filter is the shortest example.
package stage

import (
	"errors"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/pipeline/stage/compute"
	"github.com/loader/loader/internal/pipeline/stage/filter"
	"github.com/loader/loader/internal/pipeline/stage/join"
	"github.com/loader/loader/internal/pipeline/stage/reorder"
	"github.com/loader/loader/internal/pipeline/stage/reshape"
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
}

// FromConfig returns the stage that some valid settings describe.
func FromConfig(settings config.Stage) (pipeline.Stage, error) {
	for _, kind := range kinds {
		if stage := kind(settings); stage != nil {
			return stage, nil
		}
	}
	return nil, errors.New("a stage is empty, or its kind is not registered")
}
