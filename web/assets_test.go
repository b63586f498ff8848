package web

import (
	"io/fs"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestAssetsFitIn120Columns(t *testing.T) {
	err := fs.WalkDir(assets, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := assets.ReadFile(path)
		for i, line := range strings.Split(string(text), "\n") {
			if width := utf8.RuneCountInString(line); width > 120 {
				t.Errorf("%s:%d has %d columns (format it with: prettier --print-width 120)", path, i+1, width)
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
