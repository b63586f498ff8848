package stage

import (
	"context"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/load/digest"
	"github.com/loader/loader/internal/load/stored"
)

// Digests cost a scan, which is wasted on a day when every row has changed. So the scan waits until a sample of the
// lines shows unchanged ones. Samples go on through the files, since a feed may list its latest changes first.
const (
	sampleRows = 100
	// enoughUnchanged is how many of a sample's rows must be unchanged.
	enoughUnchanged = sampleRows / 10
	// The gap between samples doubles, up to this many batches.
	maxSampleGap = 16
)

// sampling is the state of the search for unchanged lines, which decides when the table is worth scanning.
type sampling struct {
	// batches counts those that had rows, and nextSample is the one from which to take a sample.
	batches, nextSample int
	hasDigests          bool
}

// await reads the digests once they are worth it. It gives each batch the payload that the next stages fill and use.
func (u *Unchanged) await(ctx context.Context, b *batcher.Batch) error {
	if len(b.Rows) == 0 {
		return nil
	}
	number := u.sampling.batches
	u.sampling.batches++
	if !u.sampling.hasDigests && number == u.sampling.nextSample {
		if err := u.readIfWorthIt(ctx, b, number == 0); err != nil {
			return err
		}
		u.sampling.nextSample += min(number+1, maxSampleGap)
	}
	if u.guess != nil {
		b.Payload = newDigestedLines(!u.sampling.hasDigests)
	}
	return nil
}

func (u *Unchanged) readIfWorthIt(ctx context.Context, b *batcher.Batch, isFirst bool) error {
	u.stager.job.Connection.Lock()
	defer u.stager.job.Connection.Unlock()
	if isFirst {
		if err := u.makeGuess(ctx, b); err != nil {
			return err
		}
	}
	if u.guess == nil {
		return nil
	}
	repeatsTable, err := u.repeatsTable(ctx, b.Rows)
	if err != nil || !repeatsTable {
		return err
	}
	u.sampling.hasDigests = true
	return u.Digests.Read(ctx)
}

// makeGuess makes none if the table's keys match only by a collation, or if the files seem so small that looking their
// keys up is faster than any scan.
func (u *Unchanged) makeGuess(ctx context.Context, first *batcher.Batch) error {
	s, target := u.stager, u.stager.job.Target
	g := s.newGuess(first.Schema.Source())
	if g == nil {
		return nil
	}
	if s.collator != nil {
		key, err := s.collator.key(ctx, s.layout.Load())
		if err != nil || key.Collation != nil {
			return err
		}
	}
	if !target.NeedsAllRows() && stored.CanProbe(target.Stored, g.storedKey.Positions) {
		isFaster, err := stored.ProbeIsFaster(ctx, s.job.Table, s.job.Pipeline.EstimateRows(first))
		if err != nil || isFaster {
			return err
		}
	}
	var err error
	g.salt, err = u.Digests.SetColumns(ctx, g.storedKey, g.columns())
	u.guess = g
	return err
}

// repeatsTable reports whether enough of a sample of some rows are unchanged, or true if it cannot tell.
func (u *Unchanged) repeatsTable(ctx context.Context, rows []batcher.Row) (bool, error) {
	g, target := u.guess, u.stager.job.Target
	if len(rows) < sampleRows || target.Stored.KeyOn(g.storedKey.Positions) == nil {
		return true, nil
	}
	sample := rows[len(rows)-sampleRows:]
	lines := newDigestedLines(false)
	defer lines.Release()
	g.digest(lines, sample, target)

	keys := batcher.New(nil)
	defer keys.Release()
	var digests []digest.Digest
	var scratch []byte
	for i, line := range lines.lines {
		if line.CanMatch && g.key.AddConverted(keys, sample[lines.rows[i]], &scratch) == nil {
			digests = append(digests, line.Digest)
		}
	}
	held, err := u.Digests.CountUnchanged(ctx, keys.Rows, digests)
	return held >= enoughUnchanged, err
}
