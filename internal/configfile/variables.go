package configfile

import (
	"strings"

	"github.com/knadh/koanf/providers/env/v2"
	"github.com/knadh/koanf/v2"

	"github.com/loader/loader/config"
)

const variablePrefix = "LOADER_"

// applyVariables applies the LOADER_* variables. It ignores those that are empty or name no setting.
func applyVariables(s *config.Settings) error {
	provider := env.Provider(delimiter, env.Opt{Prefix: variablePrefix, TransformFunc: variableToSetting})
	variables := koanf.New(delimiter)
	if err := variables.Load(provider, nil); err != nil {
		return err
	}
	_, err := apply(s, variables.Raw(), variableName)
	return err
}

// variableToSetting returns a variable's key and value. The key "" makes koanf skip it.
func variableToSetting(name, value string) (string, any) {
	if value == "" {
		return "", nil
	}
	key := strings.ToLower(strings.TrimPrefix(name, variablePrefix))
	return strings.ReplaceAll(key, "_", "-"), value
}

func variableName(key string) string {
	return variablePrefix + strings.ToUpper(strings.ReplaceAll(key, "-", "_"))
}
