package spill

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/loader/loader/batcher"
)

// Options configures a Sorter.
type Options struct {
	Budget  *Budget
	Dir     string
	Workers int // how many tasks may add or read at once
	FanIn   int // the most runs merged at once
	// Compress about halves what rows of text take on disk, which otherwise sets the pace of a large job.
	Compress bool
}

// Sorter takes rows from many tasks, then gives them back in order.
type Sorter struct {
	Options
	shards      []*shard
	idle        chan *shard
	rows, bytes atomic.Int64

	// Finish sets either arena and sorted, or runs and files.
	arena  arena
	sorted [Partitions][]entry
	runs   []run
	files  []*runFile
}

// Parallel runs task(0) to task(n-1), perhaps at once, and returns the first error.
type Parallel func(n int, task func(i int) error) error

const (
	minFanIn      = 2
	minShard      = 8 << 20 // more shards than the budget can feed would make runs short
	prefetchCount = 16      // about as many cache misses as a core has in flight
)

// NewSorter returns an empty sorter, which must be closed.
func NewSorter(options Options) *Sorter {
	count := min(options.Workers, max(options.Budget.limit/minShard, 1))
	s := &Sorter{Options: options, idle: make(chan *shard, count)}
	for range count {
		s.shards = append(s.shards, &shard{budget: options.Budget})
		s.idle <- s.shards[len(s.shards)-1]
	}
	return s
}

// Add copies rows in. It is safe for concurrent use until Finish.
func (s *Sorter) Add(keys *Keys, rows []batcher.Row) error {
	size := len(keys.Text) + recordHeader*len(rows)
	for _, row := range rows {
		size += len(row)
	}
	s.rows.Add(int64(len(rows)))
	s.bytes.Add(int64(size))

	sh := <-s.idle
	defer func() { s.idle <- sh }()
	overBudget := sh.add(keys, rows)

	// Another sorter may hold the whole budget, so each keeps a sixteenth regardless.
	allowance := max(s.Budget.limit/16/len(s.shards), 2*s.Budget.chunkSize)
	if overBudget && sh.held+sh.charged > allowance {
		return sh.spill(&s.Options, s.cacheLines())
	}
	return nil
}

// Len returns the number of rows added.
func (s *Sorter) Len() int64 { return s.rows.Load() }

// Spilled reports whether the rows of a finished sorter are on disk.
func (s *Sorter) Spilled() bool { return len(s.runs) > 0 }

func (s *Sorter) recordSize() int { return int(s.bytes.Load()/max(s.rows.Load(), 1)) + 1 }

// cacheLines is how much of each record to prefetch before it is read.
func (s *Sorter) cacheLines() int { return min(s.recordSize()/64+1, 8) }

// Finish makes the rows ready to read. If any are on disk, all go there, which
// leaves the memory to the stages that follow.
func (s *Sorter) Finish(ctx context.Context, parallel Parallel) error {
	if !slices.ContainsFunc(s.shards, func(sh *shard) bool { return sh.file != nil }) {
		return s.sortInMemory(parallel)
	}

	err := parallel(len(s.shards), func(i int) error { return s.shards[i].spill(&s.Options, s.cacheLines()) })
	for _, sh := range s.shards {
		if sh.file != nil {
			s.runs = append(s.runs, sh.runs...)
			s.files = append(s.files, sh.file)
			sh.file = nil
		}
	}
	if err != nil {
		return err
	}

	for len(s.runs) > s.fanIn() {
		if err := s.mergePass(ctx, parallel); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sorter) sortInMemory(parallel Parallel) error {
	for _, sh := range s.shards {
		s.arena = append(s.arena, sh.arena...)
	}
	sorters := sync.Pool{New: func() any { return &radix{arena: s.arena} }}
	return parallel(Partitions, func(partition int) error {
		count, base := 0, 0
		for _, sh := range s.shards {
			count += sh.count(partition)
		}
		entries := make([]entry, 0, count)
		for _, sh := range s.shards {
			entries = sh.appendEntries(entries, partition, base)
			base += len(sh.arena)
		}

		sorter := sorters.Get().(*radix)
		defer sorters.Put(sorter)
		sorter.sort(entries)
		s.sorted[partition] = entries
		return nil
	})
}

// fanIn returns how many runs may be merged at once. That is fewer than FanIn if their records are very large, since a
// merge holds one of each.
func (s *Sorter) fanIn() int {
	sizes := make([]int, len(s.runs))
	for i, r := range s.runs {
		sizes[i] = r.largest
	}
	slices.Sort(sizes)
	slices.Reverse(sizes)

	room := s.Budget.limit / (2 * s.Workers)
	for count := minFanIn; count < min(len(sizes), s.FanIn); count++ {
		room -= max(sizes[count]-s.Budget.blockSize(), 0)
		if room < 0 {
			return count
		}
	}
	return s.FanIn
}

// mergePass replaces each group of runs with one.
func (s *Sorter) mergePass(ctx context.Context, parallel Parallel) error {
	groups := slices.Collect(slices.Chunk(s.runs, s.fanIn()))
	merged := make([]run, len(groups))
	files := make([]*runFile, min(s.Workers, len(groups)))
	err := parallel(len(files), func(task int) error {
		file, err := createRunFile(&s.Options)
		if err != nil {
			return err
		}
		files[task] = file
		for i := task; i < len(groups); i += len(files) {
			merged[i], err = s.mergeRuns(ctx, file, groups[i])
			if err != nil {
				return err
			}
		}
		return nil
	})
	s.closeFiles()
	s.runs, s.files = merged, files
	return err
}

func (s *Sorter) mergeRuns(ctx context.Context, file *runFile, runs []run) (run, error) {
	m, err := s.openMerger(runs, 0, Partitions)
	if err != nil {
		return run{}, err
	}
	defer m.close()
	return file.writeRun(func(partition int) error {
		for r := m.head(); r != nil && partitionOf(rank(r.key())) == partition; r = m.head() {
			file.write(r)
			if err := m.advance(); err != nil {
				return err
			}
		}
		return context.Cause(ctx)
	})
}

// openMerger sizes buffers so that all open mergers take under half the budget:
// there are up to two for each worker, on each side of a join.
func (s *Sorter) openMerger(runs []run, from, to int) (*merger, error) {
	size := min(max(s.Budget.limit/(8*s.Workers*len(runs)), 2*s.Budget.blockSize()), 64<<10)
	return openMerger(s.Budget, runs, from, to, size)
}

func (s *Sorter) closeFiles() {
	for _, file := range s.files {
		if file != nil {
			file.close()
		}
	}
	s.files = nil
}

// Close frees the sorter's memory and disk. No cursor may be open.
func (s *Sorter) Close() {
	for _, sh := range s.shards {
		sh.release()
		s.files = append(s.files, sh.file)
		sh.file = nil
	}
	s.closeFiles()
	s.arena = nil
	s.sorted = [Partitions][]entry{}
}
