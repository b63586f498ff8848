package browse

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/loader/loader/batcher"
)

// Page is some rows. Next and Previous are cursors, or "" at either end.
type Page struct {
	*Table
	Rows [][]*string `json:"rows"`
	// IDs has what Table.Row takes for each row. A view's rows have none.
	IDs      []string `json:"ids,omitempty"`
	Next     string   `json:"next,omitempty"`
	Previous string   `json:"previous,omitempty"`
}

// LastPage is the cursor of the last page. That of the first is "".
const LastPage = "last"

// pageBytes ends a page of huge rows early.
const pageBytes = 8 << 20

// Page returns up to limit rows. In the order of a key, any page costs as little as the first.
func (t *Table) Page(ctx context.Context, s Selection, o Order, from string, limit int) (*Page, error) {
	q, err := t.where(s)
	if err != nil {
		return nil, err
	}
	terms, indexed, err := t.terms(o)
	if err != nil {
		return nil, err
	}
	at := cursor{Back: from == LastPage}
	if from != "" && from != LastPage {
		if at, err = parseCursor(from); err != nil || indexed != (at.Values != nil) || indexed && len(at.Values) != len(terms) {
			return nil, errBadCursor
		}
	}
	p := &pager{query: q, terms: terms, descending: o.Descending, limit: limit, page: &Page{Table: t, Rows: [][]*string{}}}
	switch {
	case indexed:
		err = p.seek(ctx, at)
	case at.Back:
		if at.Offset, err = t.Count(ctx, s); err == nil {
			err = p.skip(ctx, max(at.Offset-1, 0)/int64(limit)*int64(limit))
		}
	default:
		err = p.skip(ctx, at.Offset)
	}
	for _, row := range p.rows {
		if p.page.Rows = append(p.page.Rows, t.cells(row)); !t.View {
			p.page.IDs = append(p.page.IDs, cursorAt(row, t.stored.Locator, false))
		}
	}
	return p.page, err
}

type pager struct {
	query
	terms      []int
	descending bool
	limit      int
	page       *Page

	rows []batcher.Row
	size int
	more bool
}

// fetch asks for one row more than the page needs, to learn whether there is another page.
func (p *pager) fetch(ctx context.Context, q query, descending bool, offset int64) error {
	rest := fmt.Sprint(p.orderBy(p.terms, descending), " LIMIT ", p.limit+1-len(p.rows), " OFFSET ", offset)
	return q.run(ctx, p.list(p.stored.All()), rest, func(b *batcher.Batch) error {
		for _, row := range b.Rows {
			if p.more = p.more || len(p.rows) == p.limit || p.size > pageBytes; !p.more {
				p.rows, p.size = append(p.rows, bytes.Clone(row)), p.size+len(row)
			}
		}
		return nil
	})
}

func (p *pager) seek(ctx context.Context, at cursor) error {
	descending := p.descending != at.Back
	for _, stretch := range p.beyond(p.terms, at.values(), descending) {
		if p.more {
			break
		}
		if err := p.fetch(ctx, stretch, descending, 0); err != nil {
			return err
		}
	}
	if len(p.rows) == 0 {
		return nil
	}
	hasNext, hasPrevious := p.more, at.Values != nil
	if at.Back {
		slices.Reverse(p.rows)
		hasNext, hasPrevious = hasPrevious, hasNext
	}
	if hasNext {
		p.page.Next = cursorAt(p.rows[len(p.rows)-1], p.terms, false)
	}
	if hasPrevious {
		p.page.Previous = cursorAt(p.rows[0], p.terms, true)
	}
	return nil
}

// skip pages by offset, which adds little where every row must be read and sorted anyway.
func (p *pager) skip(ctx context.Context, offset int64) error {
	err := p.fetch(ctx, p.query, p.descending, offset)
	if p.more {
		p.page.Next = cursor{Offset: offset + int64(len(p.rows))}.String()
	}
	if offset > 0 {
		p.page.Previous = cursor{Offset: max(offset-int64(p.limit), 0)}.String()
	}
	return err
}
