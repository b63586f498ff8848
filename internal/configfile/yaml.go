package configfile

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

// textYAML is a koanf parser that keeps every scalar as it was written, like a
// flag. YAML's own typing would turn the key null into nothing, and 007 into 7.
type textYAML struct{}

func (textYAML) Unmarshal(text []byte) (values map[string]any, err error) {
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return nil, err
	}
	keepAsText(&document, false)
	err = document.Decode(&values)
	return values, err
}

func (textYAML) Marshal(values map[string]any) ([]byte, error) { return yaml.Marshal(values) }

func keepAsText(node *yaml.Node, inList bool) {
	if node.Kind == yaml.ScalarNode && node.Tag != "!!merge" {
		node.Tag = "!!str"
	}
	for i, child := range node.Content {
		keepAsText(child, node.Kind == yaml.SequenceNode)
		if node.Kind == yaml.MappingNode && i%2 == 1 && child.Kind == yaml.MappingNode && inList && slices.Contains(assignmentKeys, node.Content[i-1].Value) {
			keepOrder(child)
		}
	}
}

// assignmentKeys hold a []Assignment in a stage or a view.
var assignmentKeys = []string{"map", "rename", "columns"}

// keepOrder turns a mapping into a list of names and values, since a Go map would shuffle it.
func keepOrder(mapping *yaml.Node) {
	key := func(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }
	list := yaml.Node{Kind: yaml.SequenceNode}
	for pair := range slices.Chunk(mapping.Content, 2) {
		list.Content = append(list.Content, &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{key("name"), pair[0], key("value"), pair[1]}})
	}
	*mapping = list
}
