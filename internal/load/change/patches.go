package change

import (
	"encoding/binary"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/schema/image"
	"github.com/loader/loader/sink"
)

// A patch is an update of Passive columns. The row that it leaves is known beforehand, so it is recorded without
// reading the row before the write or after it. It is held as no more than that record and its row's address: the
// version if the database has those, and otherwise the locator.

// patchOp marks a patch among Packed rows. Its other values are its address, and its source text is its record.
const patchOp = 0

// PackPatch adds a patch to a batch of Packed rows.
func PackPatch(out *batcher.Batch, address []batcher.Value, record catalog.Encoded) {
	out.Begin(0, record, opSlot+1+len(address))
	out.Set(opSlot, batcher.IntegerValue(patchOp))
	for i, v := range address {
		out.Set(opSlot+1+i, v)
	}
	out.End()
}

// PatchOptions describes the patches of a run.
type PatchOptions struct {
	Definition *sink.Definition
	Codec      *catalog.Codec
	// ByVersion is set if their addresses are versions.
	ByVersion bool
}

// Patches holds a run's patches, in the order in which their rows are stored.
type Patches struct {
	options PatchOptions
	records engine.Records
	count   atomic.Int64
}

// SetPatchesAside moves the patches in a stream of Packed rows to a Patches, and returns the stream of the rest.
func SetPatchesAside(g *engine.Graph, packed engine.Stream, options PatchOptions) (engine.Stream, *Patches) {
	p := &Patches{options: options, records: g.CollectRecords("order patches")}
	rest := packed.Map("set patches aside", p.take)
	p.records.FilledBy(rest)
	return rest, p
}

// Len returns the number of patches. A nil Patches has none.
func (p *Patches) Len() int64 {
	if p == nil {
		return 0
	}
	return p.count.Load()
}

// Close frees the patches of any Patches but a nil one.
func (p *Patches) Close() {
	if p != nil {
		p.records.Close()
	}
}

func (p *Patches) take(b *batcher.Batch) (*batcher.Batch, error) {
	isPatch := func(row batcher.Row) bool { return Packed(row).Op() == patchOp }
	patches := batcher.New(nil)
	defer patches.Release()
	for _, row := range b.Rows {
		if isPatch(row) {
			patches.Rows = append(patches.Rows, row)
		}
	}
	b.Rows = slices.DeleteFunc(b.Rows, isPatch)
	p.count.Add(int64(len(patches.Rows)))

	var values []batcher.Value
	return b, p.records.Add(patches, func(keys, payloads []byte, row batcher.Row) ([]byte, []byte, error) {
		values = row.AppendValues(values[:0], row.Width())
		address := values[opSlot+1:]
		if p.options.ByVersion {
			keys = appendVersion(keys, address[0].Data())
		} else {
			keys = AppendLocator(keys, 0, address)
		}
		return keys, append(image.Append(payloads, address), row.Raw()...), nil
	})
}

// Visit returns an action that calls visit with one chunk of the patches after another. Workers make the chunks ready,
// so that the goroutine which writes them has little else to do. Where they end cannot change a result.
func (p *Patches) Visit(visit func(*PatchChunk) error) engine.Action {
	frame := func(dst, _, payload []byte) []byte {
		return append(binary.AppendUvarint(dst, uint64(len(payload))), payload...)
	}
	return p.records.Encode("read patches", engine.EncodeOptions{Expands: true}, frame).
		Map("unpack patches", p.unpack).
		Visit("patch", func(b *batcher.Batch) error { return visit(b.Payload.(*PatchChunk)) })
}

// PatchChunk is some patches, ready to be written. It is the payload of a batch.
type PatchChunk struct {
	// Changes have only the values that differ.
	Changes []sink.Change
	records []catalog.Encoded
	// blocks has all the records.
	blocks catalog.Blocks
	// rows backs the changes.
	rows *batcher.Batch
}

var patchChunks = sync.Pool{New: func() any { return new(PatchChunk) }}

// Len implements batcher.Payload.
func (c *PatchChunk) Len() int { return len(c.Changes) }

// Release implements batcher.Payload.
func (c *PatchChunk) Release() {
	c.rows.Release()
	c.blocks.Reset()
	clear(c.Changes)
	clear(c.records)
	*c = PatchChunk{Changes: c.Changes[:0], records: c.records[:0], blocks: c.blocks}
	patchChunks.Put(c)
}

func (p *Patches) unpack(b *batcher.Batch) (*batcher.Batch, error) {
	chunk := patchChunks.Get().(*PatchChunk)
	chunk.rows = batcher.New(nil)
	b.Payload = chunk
	parts := len(p.options.Definition.Locator)
	if p.options.ByVersion {
		parts = 1
	}

	var address []batcher.Value
	var recorded catalog.Change
	for rest := b.Encoded; len(rest) > 0; {
		length, size := binary.Uvarint(rest)
		payload := rest[size:][:length]
		rest = rest[size+len(payload):]

		var record catalog.Encoded
		address, record = image.Read(address[:0], payload, parts)
		p.options.Codec.Decode(&recorded, record)
		c := sink.Change{Op: sink.Update, Values: addDiffering(chunk.rows, &recorded)}
		if p.options.ByVersion {
			c.Version = address[0]
		} else {
			chunk.rows.Add(0, nil, address...)
			c.Locator = chunk.rows.Rows[len(chunk.rows.Rows)-1]
		}

		chunk.Changes = append(chunk.Changes, c)
		chunk.records = append(chunk.records, record)
		chunk.blocks.Add(sink.Update, record)
	}
	chunk.blocks.Compress()
	return b, nil
}

// addDiffering adds a row of the values that an update has replaced others with, and returns it.
func addDiffering(rows *batcher.Batch, update *catalog.Change) batcher.Row {
	rows.Begin(update.Line, nil, len(update.New))
	for i := range update.New {
		if update.Old[i].Kind != batcher.Absent {
			rows.Set(i, update.New[i])
		}
	}
	rows.End()
	return rows.Rows[len(rows.Rows)-1]
}
