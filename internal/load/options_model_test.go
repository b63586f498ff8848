package load_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/catalog"
)

// offer is a row of a table that suppliers share, as the simplest program would keep it.
type offer struct {
	supplier, sku string
	n             int
	// category is "" for NULL.
	category string
	active   int
}

// shop is that table, with the one that its categories are looked up in.
type shop struct {
	offers     map[string]offer
	categories map[string]bool
}

func (s shop) clone() shop {
	return shop{offers: maps.Clone(s.offers), categories: maps.Clone(s.categories)}
}

func (s shop) rows() []string {
	var rows []string
	for _, o := range s.offers {
		category := "NULL"
		if o.category != "" {
			category = strconv.Quote(o.category)
		}
		rows = append(rows, fmt.Sprintf("%q %q %d %s %d", o.supplier, o.sku, o.n, category, o.active))
	}
	slices.Sort(rows)
	return rows
}

// offerLine is a line of a supplier's file. Its number is n and a half if isHalf is set.
type offerLine struct {
	sku, category string
	n             int
	isHalf        bool
}

// delivery is a supplier's file, and the options that it is loaded with.
type delivery struct {
	supplier string
	lines    []offerLine

	syncs, retires, rounds, checks bool
	unmatched                      config.Unmatched
	// maxUpdates is -1 for no limit.
	maxUpdates int64
}

// shopRun is what a delivery should do.
type shopRun struct {
	counts catalog.Counts
	// written has the keys of the rows that it inserts, updates or retires.
	written   []string
	isRefused bool
}

// take applies a delivery. If suppliers share their SKUs, the first to have one keeps it.
func (s shop) take(d delivery, sharesSKUs bool) shopRun {
	keyOf := func(sku string) string {
		if sharesSKUs {
			return sku
		}
		return d.supplier + " " + sku
	}
	run := shopRun{counts: catalog.Counts{Read: int64(len(d.lines))}}
	named := map[string]bool{}
	last := map[string]offer{}
	for _, line := range d.lines {
		key := keyOf(line.sku)
		named[key] = true
		o, isGood := s.read(d, line, key)
		if _, isRepeat := last[key]; isGood && isRepeat {
			run.counts.Duplicates++
		}
		if isGood {
			last[key] = o
		} else {
			run.counts.Rejected++
		}
	}

	for key, o := range last {
		switch old, isStored := s.offers[key]; {
		case !isStored:
			run.counts.Inserted++
		case old != o:
			run.counts.Updated++
		default:
			run.counts.Unchanged++
			continue
		}
		s.offers[key] = o
		run.written = append(run.written, key)
	}
	if d.syncs {
		s.dropMissing(d, named, &run)
	}
	run.isRefused = d.maxUpdates >= 0 && run.counts.Updated > d.maxUpdates
	return run
}

// read returns the row that a line makes, and reports whether it is a good one.
func (s shop) read(d delivery, line offerLine, key string) (offer, bool) {
	o := offer{supplier: d.supplier, sku: line.sku, n: line.n, category: line.category, active: 1}
	if o.category != "" && !s.categories[o.category] {
		switch d.unmatched {
		case config.UnmatchedCreate:
			s.categories[o.category] = true
		case config.UnmatchedNull:
			o.category = ""
		default:
			return o, false
		}
	}
	if line.isHalf && !d.rounds {
		return o, false
	}
	if line.isHalf {
		o.n++
	}
	old, isStored := s.offers[key]
	if isStored && old.supplier != d.supplier {
		return o, false
	}
	return o, !d.checks || o.n > 0 && (!isStored || o.n <= old.n+1)
}

func (s shop) dropMissing(d delivery, named map[string]bool, run *shopRun) {
	for key, o := range s.offers {
		switch {
		case named[key] || o.supplier != d.supplier:
		case !d.retires:
			delete(s.offers, key)
			run.counts.Deleted++
		case o.active == 1:
			o.active = 0
			s.offers[key] = o
			run.counts.Retired++
			run.written = append(run.written, key)
		}
	}
}
