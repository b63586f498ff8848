package config

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
)

// Assignment is written NAME=VALUE, or in YAML as one entry of a mapping.
type Assignment struct {
	Name  string `koanf:"name" json:",omitzero"`
	Value string `koanf:"value" json:",omitzero"`
}

func (a Assignment) isComplete() bool { return a.Name != "" && a.Value != "" }

func parseAssignment(text string) Assignment {
	name, value, _ := strings.Cut(text, "=")
	return Assignment{Name: strings.TrimSpace(name), Value: strings.TrimSpace(value)}
}

// MarshalText implements encoding.TextMarshaler. It fails if NAME=VALUE would be read back as something else:
// when the name has an "=", or either part is empty or has space around it.
func (a Assignment) MarshalText() ([]byte, error) {
	text := a.Name + "=" + a.Value
	if !a.isComplete() || parseAssignment(text) != a {
		return nil, fmt.Errorf("name %q and value %q cannot be written as NAME=VALUE", a.Name, a.Value)
	}
	return []byte(text), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (a *Assignment) UnmarshalText(text []byte) error {
	*a = parseAssignment(string(text))
	if !a.isComplete() {
		return fmt.Errorf("%q is not of the form NAME=VALUE", text)
	}
	return nil
}

// assignmentObject has none of Assignment's methods, so encoding/json treats it as a plain struct.
type assignmentObject Assignment

// MarshalJSON implements json.Marshaler. It writes "NAME=VALUE" where MarshalText can, and otherwise an object.
func (a Assignment) MarshalJSON() ([]byte, error) {
	text, err := a.MarshalText()
	if err != nil {
		return json.Marshal(assignmentObject(a))
	}
	return json.Marshal(string(text))
}

// UnmarshalJSON implements json.Unmarshaler. It reads both forms that MarshalJSON writes.
func (a *Assignment) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte(`"`)) {
		return json.Unmarshal(data, (*assignmentObject)(a))
	}
	var text string
	if err := json.Unmarshal(data, &text); err != nil {
		return err
	}
	return a.UnmarshalText([]byte(text))
}
