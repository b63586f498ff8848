// Package lookup is the stage that sets a column from the matching row of another table, which it reads in the run's
// own transaction.
//
// A row with no match gets a refusal in place of its value. It is rejected once its key is known, so that a sync keeps
// its stored row and still deletes the others.
package lookup

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/dustin/go-humanize/english"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/sink"
)

// Stage is one lookup of one pipeline. It must be opened before the rows are computed.
type Stage struct {
	settings config.Lookup
	name     string
	// ours and theirs are the columns that must agree.
	ours, theirs []string
	pipe         *pipeline.Pipeline
	// ask is index.fill under the run's context and connection.
	ask   func(keys []key) error
	index *index
	// emptied counts the rows that have had NULL for want of a match.
	emptied atomic.Int64
}

// New returns the stage that some valid settings describe.
func New(settings config.Lookup) *Stage {
	s := &Stage{settings: settings, name: pipeline.Label("lookup", settings.Name+" = "+settings.From)}
	s.ours, s.theirs = pipeline.SplitPairs(settings.On)
	return s
}

// Table returns the name of the table that it reads.
func (s *Stage) Table() string { return s.settings.From[:strings.LastIndex(s.settings.From, ".")] }

// Opened returns that table's name as the records have it, once the stage is open.
func (s *Stage) Opened() string { return s.index.table.Name() }

// Creates reports whether it adds the rows that it does not find.
func (s *Stage) Creates() bool { return s.settings.Unmatched == config.UnmatchedCreate }

// Access is how a lookup reaches its table.
type Access struct {
	Tx sink.Tx
	// Connection is held while the transaction is used, since other stages use it too.
	Connection *sync.Mutex
	// IsDoomed reports whether the run is waiting to delete a table's row, which must then not be found.
	IsDoomed func(table string, locator []batcher.Value) bool
	// Adder is set if the lookup Creates.
	Adder *Adder
	// Memory is the bytes in which it may keep rows.
	Memory int
}

// Open checks the lookup against its table. The stage uses ctx for as long as it runs.
func (s *Stage) Open(ctx context.Context, access Access) error {
	x, err := openIndex(ctx, s, access)
	if err != nil {
		return fmt.Errorf("%s: %w", s.name, err)
	}
	s.index = x
	s.ask = func(keys []key) error {
		access.Connection.Lock()
		defer access.Connection.Unlock()
		if err := x.fill(ctx, keys); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		return nil
	}
	return nil
}

// layout is where one schema's rows have the columns to match, and the schema that the stage gives them.
type layout struct {
	places []columns.Place
	output *batcher.Schema
	target columns.Place
}

// AddTo adds a step that asks the database, in order, and one that sets the values, on many workers.
func (s *Stage) AddTo(p *pipeline.Pipeline) error {
	s.pipe = p
	use := p.Use(s.name, s.ours)
	p.Computed(s.settings.Name)
	p.AddNotes(s.notes)
	layoutFor := pipeline.PerSchema(func(schema *batcher.Schema) (layout, error) {
		places, err := use.Places(schema)
		output := pipeline.CloneSchema(schema)
		return layout{places: places, output: output, target: pipeline.ComputedColumn(output, s.settings.Name)}, err
	})

	p.Rows = p.Rows.Call("read "+s.Table(), func(b *batcher.Batch) (*batcher.Batch, error) {
		l, err := layoutFor(b.Schema)
		if err != nil || s.index.isFinal() {
			return b, err
		}
		return b, s.answer(b, l)
	})
	p.Map(s.name, func(b *batcher.Batch) (*batcher.Batch, error) {
		l, err := layoutFor(b.Schema)
		if err != nil {
			return nil, err
		}
		return s.set(b, l), nil
	})
	return nil
}

func (s *Stage) notes() []string {
	if emptied := s.emptied.Load(); emptied > 0 {
		return []string{fmt.Sprintf("%s: %s had no match, and got NULL", s.name, english.Plural(int(emptied), "row", ""))}
	}
	return nil
}

// answers is the payload that has the value for each of a batch's rows. A batch needs it while the index still changes.
type answers []batcher.Value

// Len is 0, since the batch's rows are counted already.
func (answers) Len() int { return 0 }

func (answers) Release() {}

// answer gives a batch its answers.
func (s *Stage) answer(b *batcher.Batch, l layout) error {
	s.index.makeRoom()
	reader := s.newKeyReader(b.Schema, l)
	values := make(answers, len(b.Rows))
	var unknown []key
	var waiting []int
	isListed := map[string]bool{}
	for i, row := range b.Rows {
		var isKnown bool
		values[i], isKnown = reader.find(row)
		if isKnown {
			continue
		}
		waiting = append(waiting, i)
		if !isListed[string(reader.text)] {
			isListed[string(reader.text)] = true
			unknown = append(unknown, reader.key())
		}
	}

	if unknown != nil {
		if err := s.ask(unknown); err != nil {
			return err
		}
	}
	for _, i := range waiting {
		values[i], _ = reader.find(b.Rows[i])
	}
	b.Payload = values
	return nil
}

func (s *Stage) set(b *batcher.Batch, l layout) *batcher.Batch {
	values, hasAnswers := b.Payload.(answers)
	reader := s.newKeyReader(b.Schema, l)
	out := batcher.New(l.output)
	out.Grow(b.Size())
	for i, row := range b.Rows {
		var v batcher.Value
		if hasAnswers {
			v = values[i]
		} else {
			v, _ = reader.find(row)
		}
		out.BeginCopy(row, len(l.output.Names))
		l.target.Set(out, v)
		out.End()
	}
	return out
}
