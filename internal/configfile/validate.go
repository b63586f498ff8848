package configfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/loader/loader/config"
	"github.com/loader/loader/reader/formats"
)

// Validate is Settings.Validate, plus a check of the formats, which package config cannot know.
func Validate(s *config.Settings) error {
	// The mode is checked on its own, since its mistake is listed before those of the formats.
	mode := config.Settings{Target: config.Target{Mode: s.Mode}}
	rest := *s
	rest.Mode = ""
	return errors.Join(mode.Validate(), validateFormats(s.Input), rest.Validate())
}

// validateFormats checks the format of an input, and those of the files that it joins.
func validateFormats(in config.Input) error {
	return errors.Join(validateFormat(in.Format), validateJoinFormats(in.Stages))
}

func validateFormat(format config.Format) error {
	names := formats.Names()
	if format == "" || slices.Contains(names, string(format)) {
		return nil
	}
	return fmt.Errorf("--format cannot be %q (use %s)", format, strings.Join(names, ", "))
}

func validateJoinFormats(stages []config.Stage) error {
	for i, stage := range stages {
		if stage.Join == nil {
			continue
		}
		if err := validateFormats(stage.Join.Input); err != nil {
			return fmt.Errorf("stage %d: %w", i+1, err)
		}
	}
	return nil
}
