package configfile

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// reference matches ${NAME}, its escape $${, and a ${ that starts neither.
var reference = regexp.MustCompile(`\$\$\{|\$\{([A-Za-z_][A-Za-z0-9_]*\})?`)

// codePath matches the keys that hold expressions or SQL, in which ${ may mean something else,
// and in which a variable's value would be run as code.
var codePath = regexp.MustCompile(
	`(^|\.)(stages(\[\d+\])?\.(filter|map)|views(\[\d+\])?\.(sql|columns))$|` +
		`^(jobs\..*\.)?(check|on-missing|after-sql)$`)

// expander replaces ${NAME} in a config file's values. It works on what YAML has parsed,
// so a variable can hold any character.
type expander struct {
	// written maps each expanded value to what the file has in its place.
	written map[string]string
}

// replaceFunc returns what is to stand in the place of a text that has "${" in it.
type replaceFunc func(text string) (any, error)

// replaceReferences returns a copy of the value at a path, in which each text that has "${" in it is replaced.
func replaceReferences(path string, value any, replace replaceFunc) (any, error) {
	if codePath.MatchString(path) {
		return value, nil
	}
	switch v := value.(type) {
	case map[string]any:
		return replaceInMapping(path+".", v, replace)
	case []any:
		return replaceInList(path, v, replace)
	case string:
		if !strings.Contains(v, "${") {
			return v, nil
		}
		replaced, err := replace(v)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		return replaced, nil
	default:
		return value, nil
	}
}

func replaceInMapping(prefix string, mapping map[string]any, replace replaceFunc) (map[string]any, error) {
	result := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(mapping)) {
		value, err := replaceReferences(prefix+key, mapping[key], replace)
		if err != nil {
			return nil, err
		}
		result[key] = value
	}
	return result, nil
}

func replaceInList(path string, list []any, replace replaceFunc) ([]any, error) {
	result := make([]any, len(list))
	for i, item := range list {
		value, err := replaceReferences(fmt.Sprintf("%s[%d]", path, i+1), item, replace)
		if err != nil {
			return nil, err
		}
		result[i] = value
	}
	return result, nil
}

// leaveUnset is the replaceFunc for a job that is not used, whose variables need not be set.
func leaveUnset(string) (any, error) { return nil, nil }

// expand is the replaceFunc that reads the environment.
func (e *expander) expand(text string) (any, error) {
	var firstErr error
	expanded := reference.ReplaceAllStringFunc(text, func(match string) string {
		value, err := lookUp(match)
		if firstErr == nil {
			firstErr = err
		}
		return value
	})
	if firstErr != nil {
		return nil, firstErr
	}
	if expanded == "" { // An empty setting means the default, such as loader.db, or no token.
		return nil, fmt.Errorf("%s is empty (give the variable a value, or leave the setting out)", text)
	}
	e.written[expanded] = text
	return expanded, nil
}

// lookUp returns the text that a match of reference stands for.
func lookUp(match string) (string, error) {
	switch match {
	case "$${":
		return "${", nil
	case "${":
		return "", errors.New("${ must start a variable's name, as in ${DB_URL} (write $${ for the text itself)")
	}
	name := strings.Trim(match, "${}")
	value, isSet := os.LookupEnv(name)
	if !isSet {
		return "", fmt.Errorf("the variable %s is not set (set it, or write $%s for the text itself)", name, match)
	}
	return value, nil
}

// conceal makes an error quote values as the file has them, since a variable may hold a secret.
func (e *expander) conceal(err error) error {
	if err == nil || len(e.written) == 0 {
		return err
	}
	var pairs []string
	for expanded, written := range e.written {
		pairs = append(pairs, strconv.Quote(expanded), strconv.Quote(written))
	}
	return errors.New(strings.NewReplacer(pairs...).Replace(err.Error()))
}
