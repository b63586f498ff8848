package config

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Char is one ASCII character, or 0 for none. It cannot be a line break.
type Char byte

var charNames = map[string]Char{
	"":          0,
	"none":      0,
	"tab":       '\t',
	`\t`:        '\t',
	"space":     ' ',
	"comma":     ',',
	"point":     '.',
	"semicolon": ';',
	"pipe":      '|',
	"backslash": '\\',
}

func (c Char) isAllowed() bool { return c < utf8.RuneSelf && c != '\n' && c != '\r' }

// MarshalText implements encoding.TextMarshaler.
func (c Char) MarshalText() ([]byte, error) {
	switch {
	case c == 0:
		return []byte("none"), nil
	case c == '\t':
		return []byte("tab"), nil
	case !c.isAllowed():
		return nil, fmt.Errorf("byte %#02x is a line break or not ASCII", byte(c))
	}
	return []byte{byte(c)}, nil
}

// UnmarshalText implements encoding.TextUnmarshaler. It takes the character, or a name such as tab, comma or none.
func (c *Char) UnmarshalText(text []byte) error {
	if len(text) == 1 && Char(text[0]).isAllowed() {
		*c = Char(text[0])
		return nil
	}
	named, ok := charNames[strings.ToLower(string(text))]
	if !ok {
		return fmt.Errorf("%q is not one ASCII character, tab or none", text)
	}
	*c = named
	return nil
}
