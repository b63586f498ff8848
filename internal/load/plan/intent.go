package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/load/resolve"
	"github.com/loader/loader/internal/load/stage"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/schema/columns"
)

// Intent is what a run means to do with its files.
type Intent struct {
	Mode config.Mode
	// Key names the key's columns. It is nil if there is no key.
	Key     []string
	KeyFrom catalog.KeySource
	// AppendsOnce is set if the files are known by their content, so that each is appended once.
	AppendsOnce bool
	// Skipped marks the files whose content the table has had already.
	Skipped []bool
	Notes   []string
}

// SkipsAll reports whether the run has nothing to do.
func (i Intent) SkipsAll() bool { return len(i.Skipped) > 0 && !slices.Contains(i.Skipped, false) }

// Intend decides the key, the mode, and which files to skip.
func Intend(target *resolve.Target, staged *stage.Result) (Intent, error) {
	intent := Intent{Skipped: make([]bool, len(staged.Input.Files))}
	if err := intent.nameKey(target, staged); err != nil {
		return Intent{}, err
	}
	mode, err := chooseMode(target, staged)
	if err != nil {
		return Intent{}, err
	}
	intent.Mode = mode
	intent.AppendsOnce = intent.Key == nil && target.Policy.AppendsOnce
	if intent.AppendsOnce && mode == config.Append && !target.Settings.Force {
		intent.skipRepeats(staged)
	}
	return intent, nil
}

func (i *Intent) nameKey(target *resolve.Target, staged *stage.Result) error {
	for n, part := range staged.Key.Parts {
		name := staged.Key.Names[n]
		if part.Field >= 0 {
			name = staged.Fields[part.Field].Name
			if err := i.checkKeyIsMeant(target, staged.Fields, part.Field); err != nil {
				return err
			}
		}
		if slices.Contains(i.Key, name) {
			return fault.Usage("--key names column %s twice", name)
		}
		i.Key = append(i.Key, name)
		i.KeyFrom = staged.Key.From
	}
	if len(target.Settings.Key) > 0 {
		i.KeyFrom = catalog.KeyGiven
	}
	return nil
}

// checkKeyIsMeant catches a key that was taken from a look-alike, such as _id for id, before JSON showed the very name.
func (i *Intent) checkKeyIsMeant(target *resolve.Target, fields []stage.Field, keyField int) error {
	taken := fields[keyField]
	if !slices.Contains(target.Settings.Key, taken.Name) {
		return nil
	}
	for field, f := range fields {
		if field == keyField || f.Header != taken.Name || f.Binding.Position >= 0 {
			continue
		}
		doubt := fmt.Sprintf("the key is column %s, which came from another field "+
			"before %[1]q appeared and became column %s", f.Header, f.Name)
		if target.Policy.SeesAllColumns && !target.Exists {
			return fault.Usage("%s (use --key %s, or --key %s)", doubt, f.Name, taken.Header)
		}
		i.Notes = append(i.Notes, doubt)
	}
	return nil
}

func chooseMode(target *resolve.Target, staged *stage.Result) (config.Mode, error) {
	mode := target.Settings.Mode
	if staged.Key.Names != nil {
		return cmp.Or(mode, config.Merge), nil
	}
	if mode == config.Merge || mode == config.Sync {
		return "", fault.Usage("--mode %s needs a key, and table %s has none that the file has (name it with --key)",
			mode, target.Name)
	}
	required := target.Owner.Facts().RequiredKey
	if mode == "" && required != nil && len(staged.Fields) > 0 {
		return "", fault.Usage("the file lacks the key of table %s, which is %s "+
			"(name another with --key, or use --mode append)", target.Name, columns.Quoted(required))
	}
	return cmp.Or(mode, config.Append), nil
}

// skipRepeats marks the files whose content was appended before, or comes earlier in this run.
func (i *Intent) skipRepeats(staged *stage.Result) {
	files := staged.Files()
	for _, repeat := range catalog.Repeats(files, staged.AppendedBy) {
		why := fmt.Sprintf("it has the same content as %s (use --force to append both)", files[repeat.First].Name)
		if repeat.Run > 0 {
			why = fmt.Sprintf("run %d appended the same content (undo that run, or use --force to append it twice)",
				repeat.Run)
		}
		i.Skipped[repeat.File] = true
		i.Notes = append(i.Notes, files[repeat.File].Name+": skipped, because "+why)
	}
}
