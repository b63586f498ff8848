package configfile

import (
	"github.com/knadh/koanf/providers/posflag"
	"github.com/knadh/koanf/v2"
	"github.com/spf13/pflag"

	"github.com/loader/loader/config"
)

// applyFlags applies the flags that were set. It ignores those that name no setting.
func applyFlags(s *config.Settings, flags *pflag.FlagSet) error {
	given := koanf.New(delimiter)
	if err := given.Load(posflag.ProviderWithFlag(flags, delimiter, nil, flagToSetting), nil); err != nil {
		return err
	}
	_, err := apply(s, given.Raw(), func(key string) string { return "--" + key })
	return err
}

// NotASetting is the annotation of a flag that only shares its name with a setting.
const NotASetting = "not a setting"

// flagToSetting returns a flag's key and value. The key "" makes koanf skip it.
func flagToSetting(f *pflag.Flag) (string, any) {
	if _, isOther := f.Annotations[NotASetting]; isOther {
		return "", nil
	}
	if list, ok := f.Value.(pflag.SliceValue); ok {
		return f.Name, list.GetSlice()
	}
	return f.Name, f.Value.String()
}

// With returns a copy of s in which the given settings, written as flags are, overrule.
func With(s config.Settings, given map[string][]string) (config.Settings, error) {
	values := map[string]any{}
	for key, list := range given {
		values[key] = list
		// A lone text may be split at its commas, but the commas of a null marker are its own.
		if len(list) == 1 && key != "null" {
			values[key] = list[0]
		}
	}

	// The decoder would write through these pointers, into the original.
	s.Quote = clone(s.Quote)
	s.Escape = clone(s.Escape)
	s.Skip = clone(s.Skip)

	if _, err := apply(&s, values, func(key string) string { return key }); err != nil {
		return s, err
	}
	return s, Validate(&s)
}

func clone[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}
