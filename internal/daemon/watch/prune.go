package watch

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/resource/bucket"
)

// Prune implements Location. A record goes once its file is known to have been claimed in this folder, and to be
// claimed no longer. Any other may be that of a daemon which died before it could archive the file.
func (f *Folder) Prune(ctx context.Context, before time.Time) error {
	doneIDs := sync.OnceValue(f.doneIDs)
	obsolete := func(records []catalog.OldRecord) ([]string, error) {
		claimed, err := f.claimedIDs()
		if err != nil {
			return nil, err
		}
		var ids []string
		for _, record := range records {
			wasClaimedHere := strings.Contains(record.ID, "-"+f.token) || doneIDs()[record.ID]
			if wasClaimedHere && !claimed[record.ID] {
				ids = append(ids, record.ID)
			}
		}
		// A power cut must not bring a file back once its record has gone.
		return ids, syncFolders(f.claimedDir)
	}
	return catalog.PruneArrivals(ctx, f.db, before.UTC().Format(idTime), obsolete)
}

// claimedIDs returns the IDs that any job has claimed in the folder, since one job can adopt another's files.
func (f *Folder) claimedIDs() (map[string]bool, error) {
	parent := filepath.Dir(f.claimedDir)
	owners, err := os.ReadDir(parent)
	if err != nil {
		return nil, err
	}

	ids := map[string]bool{}
	for _, owner := range owners {
		if !owner.IsDir() {
			continue
		}
		entries, err := os.ReadDir(filepath.Join(parent, owner.Name()))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			ids[entry.Name()] = true
		}
	}
	return ids, nil
}

// doneIDs finds the arrivals that lack the token, as those of an earlier release or a renamed job do.
// It ignores --done-dir, which other folders may share.
func (f *Folder) doneIDs() map[string]bool {
	entries, _ := os.ReadDir(filepath.Join(f.dir, defaultDoneDir)) // If this fails, their records only stay longer.
	ids := map[string]bool{}
	for _, entry := range entries {
		id, _, _ := strings.Cut(entry.Name(), "_")
		ids[id] = true
	}
	return ids
}

// Prune implements Location. An object that is still listed keeps its record, or it would be claimed again.
func (p *Prefix) Prune(ctx context.Context, before time.Time) error {
	obsolete := func(records []catalog.OldRecord) ([]string, error) {
		// The listing must be newer than the records, or it could lack an object that had yet to arrive.
		objects, err := p.bucket.List(ctx, p.dir)
		if err != nil {
			return nil, err
		}
		listed := map[string]bool{}
		for _, o := range objects {
			listed[p.idOf(o)] = true
		}

		var ids []string
		for _, record := range records {
			if p.owns(record) && !listed[record.ID] {
				ids = append(ids, record.ID)
			}
		}
		return ids, nil
	}
	return catalog.PruneObjects(ctx, p.db, before.UTC().Format(idTime), obsolete)
}

// owns reports whether a record is that of an object which this job watches for. An ID depends on the bucket's name.
func (p *Prefix) owns(record catalog.OldRecord) bool {
	var o bucket.Object
	if err := json.Unmarshal(record.Stored, &o); err != nil {
		return false
	}
	return p.matches(o.Key) && p.idOf(o) == record.ID
}
