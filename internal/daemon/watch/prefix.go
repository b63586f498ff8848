package watch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/resource/bucket"
	"github.com/loader/loader/reader"
	"github.com/loader/loader/sink"
)

// Prefix is the Inbox of a watched prefix in a bucket.
//
// An object cannot be moved in one step, so it is claimed by a record in the database.
// Any number of daemons can watch one prefix, and the records give them one order.
type Prefix struct {
	job, table   string
	db           sink.DB
	bucket       *bucket.Bucket
	dir, pattern string
	done, failed string
	settle       time.Duration

	seen map[string]time.Time // when each ID was first listed; zero once it has been recorded
}

// NewPrefix does not connect.
func NewPrefix(job string, s config.Settings, db sink.DB) (*Prefix, error) {
	b, key, err := bucket.Open(s.Watch, s.S3Endpoint)
	if err != nil {
		return nil, err
	}
	// Some stores tell the time in seconds, and all the objects of one second must be seen before they are put in order.
	p := &Prefix{job: job, table: s.Table, db: db, bucket: b, settle: max(s.Settle.Or(DefaultSettle), time.Second)}
	if p.dir, p.pattern = path.Split(key); s.Marker != "" {
		return nil, errors.New("an object is complete when it appears, so a bucket takes no marker")
	}
	folder := func(given, usual string) string {
		key, inBucket := strings.CutPrefix(strings.TrimSuffix(cmp.Or(given, b.URL(p.dir+usual)), "/")+"/", b.URL(""))
		if !inBucket || key == p.dir {
			err = fmt.Errorf("%s must be another prefix in the same bucket, as in %s", given, b.URL(usual))
		}
		return key
	}
	p.done, p.failed = folder(s.DoneDir, "done"), folder(s.FailedDir, "failed")
	return p, err
}

// Interval implements Inbox. Each listing has a price, so they are fewer than a folder's.
func (p *Prefix) Interval() time.Duration { return p.settle * 11 / 20 }

// Close implements Inbox.
func (*Prefix) Close() {}

// idOf is the same for every daemon, and differs for the same content sent again.
func (p *Prefix) idOf(o bucket.Object) string {
	return fmt.Sprintf("%s-%016x", o.Modified.UTC().Format(idTime), xxh3.HashString(p.bucket.URL(o.Key)+"\x00"+o.ETag))
}

// Claim implements Inbox.
func (p *Prefix) Claim(ctx context.Context) ([]Arrival, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	trouble := p.record(ctx)
	waiting, err := p.Waiting(ctx)
	return waiting, cmp.Or(trouble, err)
}

func (p *Prefix) record(ctx context.Context) error {
	listedAt := time.Now()
	objects, err := p.bucket.List(ctx, p.dir)
	if err != nil {
		return fmt.Errorf("%s: %w", p.bucket.URL(p.dir), err)
	}
	objects = slices.DeleteFunc(objects, func(o bucket.Object) bool { return !matches(p.pattern, path.Base(o.Key)) })
	slices.SortStableFunc(objects, func(a, b bucket.Object) int { return a.Modified.Compare(b.Modified) })
	var ready []catalog.Object
	seen, inTurn := map[string]time.Time{}, true
	for _, o := range objects {
		id := p.idOf(o)
		since, known := p.seen[id]
		if !known {
			since = time.Now()
		}
		if seen[id], inTurn = since, inTurn && listedAt.Sub(since) >= p.settle; inTurn && !since.IsZero() {
			table, _ := catalog.TableName(p.table, ownName(path.Base(o.Key))) // a name that will not do fails its run
			stored, _ := json.Marshal(o)
			ready = append(ready, catalog.Object{ID: id, Job: p.job, Table: strings.ToLower(table), Stored: stored})
		}
	}
	if p.seen = seen; len(ready) == 0 {
		return nil
	}
	if err := catalog.AddObjects(ctx, p.db, ready); err != nil {
		return err
	}
	for _, o := range ready {
		p.seen[o.ID] = time.Time{}
	}
	return nil
}

// Waiting is what Claim returns, without looking for more. It is safe for concurrent use.
func (p *Prefix) Waiting(ctx context.Context) (arrivals []Arrival, err error) {
	objects, err := catalog.WaitingObjects(ctx, p.db)
	behind := map[string]bool{} // the tables that have an earlier file, of any job
	for _, o := range objects {
		if c := (claimedObject{prefix: p, id: o.ID}); o.Job == p.job {
			if err := json.Unmarshal(o.Stored, &c.Object); err != nil {
				return nil, fmt.Errorf("the record of arrival %s is damaged: %w", o.ID, err)
			}
			arrivals = append(arrivals, Arrival{ID: o.ID, Name: c.name(), Next: !behind[o.Table], Claimed: c})
		}
		behind[o.Table] = true
	}
	return arrivals, err
}

type claimedObject struct {
	bucket.Object
	prefix *Prefix
	id     string
}

func (c claimedObject) name() string { return ownName(path.Base(c.Key)) }

// Source needs no check afterwards: the download fails if the object has been replaced.
func (c claimedObject) Source() (_ reader.Source, intact func() bool, err error) {
	return c.prefix.bucket.Source(c.name(), c.Key, c.ETag, c.Size), func() bool { return true }, nil
}

func (c claimedObject) Waits(ctx context.Context, q sink.Querier) (bool, error) {
	return catalog.ObjectWaits(ctx, q, c.id)
}

func (c claimedObject) File(ctx context.Context, report []byte, done bool) (string, error) {
	p, to := c.prefix, c.prefix.failed
	if done {
		to = p.done
	}
	to += filedName(c.id, c.name())
	err := p.bucket.Put(ctx, to+reportEnding, report)
	if err == nil {
		err = p.bucket.Move(ctx, c.Object, to)
	}
	if err == nil {
		err = catalog.FileObject(ctx, p.db, c.id)
	}
	return p.bucket.URL(to), err
}
