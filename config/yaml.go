package config

import "go.yaml.in/yaml/v3"

// textYAML is a koanf parser that keeps every scalar as it was written, like a
// flag. YAML's own typing would turn the key null into nothing, and 007 into 7.
type textYAML struct{}

func (textYAML) Unmarshal(text []byte) (values map[string]any, err error) {
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return nil, err
	}
	keepAsText(&document)
	err = document.Decode(&values)
	return values, err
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
