package pipeline

import (
	"io"

	"github.com/loader/loader/config"
	"github.com/loader/loader/reader"
)

// Spec says what a job reads, and which stages its rows go through.
type Spec struct {
	config.Input
	// GoStages follow the Input's stages. They are for what a config cannot express, such as a Go function.
	GoStages []Stage
	// Stdin is read for the file "-". The default is the process's own.
	Stdin io.Reader
	// Sources stand in for the files of these names.
	Sources map[string]reader.Source
}

// HasStages reports whether the rows go through any stage.
func (s Spec) HasStages() bool { return len(s.Stages) > 0 || len(s.GoStages) > 0 }

func (s Spec) allStages(runtime Runtime) ([]Stage, error) {
	var stages []Stage
	for _, settings := range s.Stages {
		stage, err := runtime.StageOf(settings)
		if err != nil {
			return nil, err
		}
		stages = append(stages, stage)
	}
	stages = append(stages, s.GoStages...)
	if len(s.Select) > 0 {
		stages = append(stages, selection{names: s.Select})
	}
	return stages, nil
}
