package configfile

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// textYAML is a koanf parser that keeps every scalar as it was written, like a
// flag. YAML's own typing would turn the key null into nothing, and 007 into 7.
type textYAML struct{}

func (textYAML) Unmarshal(text []byte) (map[string]any, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return nil, withQuotingHint(err, text)
	}
	keepAsText(&document)
	keepAssignmentsInOrder(&document)
	for _, settings := range document.Content {
		keepSettingsInOrder(settings)
	}

	var values map[string]any
	err := document.Decode(&values)
	return values, err
}

// withQuotingHint explains the error for key: [${NAME}], in which YAML takes the brace for its own.
func withQuotingHint(err error, text []byte) error {
	if strings.Contains(err.Error(), "expected ','") && bytes.Contains(text, []byte("${")) {
		return fmt.Errorf("%w (inside [...] or {...}, put ${NAME} in quotes)", err)
	}
	return err
}

func (textYAML) Marshal(values map[string]any) ([]byte, error) { return yaml.Marshal(values) }

func keepAsText(node *yaml.Node) {
	if node.Kind == yaml.ScalarNode && node.Tag != "!!merge" {
		node.Tag = "!!str"
	}
	for _, child := range node.Content {
		keepAsText(child)
	}
}

// assignmentKeys hold a []config.Assignment in a stage or a view.
var assignmentKeys = []string{"map", "rename", "columns"}

// matchingKeys hold a stage that has columns to match.
var matchingKeys = []string{"join", "lookup"}

// writeOnAsList turns on: {ours: theirs} in such a stage into on: [ours=theirs].
func writeOnAsList(stage *yaml.Node) {
	if stage.Kind != yaml.MappingNode {
		return
	}
	for entry := range slices.Chunk(stage.Content, 2) {
		key, value := entry[0], entry[1]
		if key.Value != "on" || value.Kind != yaml.MappingNode {
			continue
		}
		list := yaml.Node{Kind: yaml.SequenceNode}
		for pair := range slices.Chunk(value.Content, 2) {
			list.Content = append(list.Content, scalar(pair[0].Value+"="+pair[1].Value))
		}
		*value = list
	}
}

// keepAssignmentsInOrder turns each mapping of assignments into a list, since a Go map would shuffle it.
func keepAssignmentsInOrder(node *yaml.Node) {
	for i, child := range node.Content {
		keepAssignmentsInOrder(child)
		if node.Kind == yaml.MappingNode && i%2 == 1 && slices.Contains(matchingKeys, node.Content[i-1].Value) {
			writeOnAsList(child)
		}

		// Stages and views are items of lists. Elsewhere such a key could be the name of a job.
		if node.Kind != yaml.SequenceNode || child.Kind != yaml.MappingNode {
			continue
		}
		for entry := range slices.Chunk(child.Content, 2) {
			key, value := entry[0], entry[1]
			if value.Kind == yaml.MappingNode && slices.Contains(assignmentKeys, key.Value) {
				*value = namedList(value, "value")
			}
		}
	}
}

// namedSettings are the settings that may be written as a mapping, each with the key that takes an entry's value.
var namedSettings = map[string]string{"scope": "value", "on-missing": "value", "check": "rule"}

// keepSettingsInOrder is keepAssignmentsInOrder for the settings at the top of a file, and those of its jobs.
func keepSettingsInOrder(settings *yaml.Node) {
	if settings.Kind != yaml.MappingNode {
		return
	}
	for entry := range slices.Chunk(settings.Content, 2) {
		key, value := entry[0], entry[1]
		if value.Kind != yaml.MappingNode {
			continue
		}
		if valueKey, isNamed := namedSettings[key.Value]; isNamed {
			*value = namedList(value, valueKey)
		}
		if key.Value == "jobs" {
			for _, job := range value.Content {
				keepSettingsInOrder(job)
			}
		}
	}
}

// namedList writes {a: b, c: d} as [{name: a, KEY: b}, {name: c, KEY: d}].
func namedList(mapping *yaml.Node, key string) yaml.Node {
	list := yaml.Node{Kind: yaml.SequenceNode}
	for entry := range slices.Chunk(mapping.Content, 2) {
		fields := []*yaml.Node{scalar("name"), entry[0], scalar(key), entry[1]}
		list.Content = append(list.Content, &yaml.Node{Kind: yaml.MappingNode, Content: fields})
	}
	return list
}

func scalar(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }
