package watch

import (
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
)

// Reserved is the files that the daemon itself uses, such as its database. No pattern ever claims them.
type Reserved struct {
	// List returns their paths or URLs, which need not exist. It is called for each listing, since links can change.
	List func() []string
	Log  *slog.Logger

	logged map[string]bool
}

// logOnce says why a file that matches the pattern is not loaded.
func (r *Reserved) logOnce(name string) {
	if r.logged[name] {
		return
	}
	if r.logged == nil {
		r.logged = map[string]bool{}
	}
	r.logged[name] = true
	r.Log.Info("leaving a file alone, since the daemon uses it", "file", name)
}

// reservedFiles tells which of one folder's files are reserved. It opens none of them, since closing a database's file
// would drop the locks that this process holds on it.
type reservedFiles struct {
	// names covers the files that come and go, such as a journal, and those that are replaced.
	names []string
	// identities covers the other names that a file has through links.
	identities []fs.FileInfo
}

func (r *Reserved) inFolder(dir string) (reservedFiles, error) {
	watched, err := os.Stat(dir)
	if err != nil {
		return reservedFiles{}, err
	}

	var files reservedFiles
	for _, path := range r.List() {
		if info, err := os.Stat(path); err == nil {
			files.identities = append(files.identities, info)
		}
		if parent, err := os.Stat(filepath.Dir(path)); err == nil && os.SameFile(parent, watched) {
			files.names = append(files.names, filepath.Base(path))
		}
	}
	return files, nil
}

func (r reservedFiles) has(file fs.FileInfo) bool {
	isFile := func(reserved fs.FileInfo) bool { return os.SameFile(reserved, file) }
	return slices.Contains(r.names, file.Name()) || slices.ContainsFunc(r.identities, isFile)
}
