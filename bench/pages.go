package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/loader/loader/internal/testenv/testdb"
)

const (
	clients   = 20
	skuColumn = 1
)

type page struct {
	LastRun int64 `json:"last_run"`
	Rows    [][]string
	Next    string
}

func (d *daemon) page(table string, params url.Values) (p page, milliseconds float64, err error) {
	start := time.Now()
	text, err := d.call("GET", "/api/v1/tables/"+table+"/rows?"+params.Encode(), nil)
	milliseconds = time.Since(start).Seconds() * 1000
	if err != nil {
		return page{}, milliseconds, err
	}
	err = json.Unmarshal(text, &p)
	return p, milliseconds, err
}

// pages times the ends of a large table beside a small one, then browses it during a reload.
func (b *bench) pages() {
	b.repeat(func(s *series) {
		b.reset()
		b.load(b.feed(1000, 1), 0, "--table", "small")
		b.load(b.feed(*rows, 1), 0)
		next := b.feed(*rows, 2)
		b.quiesce()

		d := b.serve()
		defer d.stop()
		b.timePage(s, d, "first page", "")
		b.timePage(s, d, "last page", "last")
		b.browseDuring(s, d, next)
	})
}

// timePage times the page at a cursor, in the large table and the small one by turns.
func (b *bench) timePage(s *series, d *daemon, name, cursor string) {
	times := map[string][]float64{}
	for range 200 {
		for _, table := range []string{"small", "products"} {
			_, took, err := d.page(table, url.Values{"cursor": {cursor}})
			times[table] = append(times[table], took)
			b.fail(err)
		}
	}
	median := quantile(times["products"], 0.5)
	s.add(name+", ms", median)
	s.add(name+" / a small table's", median/quantile(times["small"], 0.5))
}

// sighting is a row as a client saw it.
type sighting struct {
	key     string
	rowRun  int64 // the run that last wrote the row
	pageRun int64 // the table's last run, according to the row's page
}

// browse fetches the next page and searches for a key, by turns, until stop is set.
func (d *daemon) browse(seed uint64, stop *atomic.Bool) (seen map[sighting]bool, times []float64, err error) {
	random := rand.New(rand.NewPCG(seed, 0))
	seen = map[sighting]bool{}
	var paged page
	for turn := 0; !stop.Load(); turn++ {
		params := url.Values{"cursor": {paged.Next}, "desc": {strconv.FormatBool(seed%2 == 0)}}
		if turn%2 == 1 {
			key := paged.Rows[random.IntN(len(paged.Rows))][skuColumn]
			params = url.Values{"key": {key[:len(key)-random.IntN(3)]}}
		}

		p, took, err := d.page("products", params)
		if err != nil {
			return nil, nil, err
		}
		if len(p.Rows) == 0 {
			return nil, nil, fmt.Errorf("no rows for %v", params)
		}

		times = append(times, took)
		if turn%2 == 0 {
			paged = p
		}
		for _, row := range p.Rows {
			run, _ := strconv.ParseInt(row[len(row)-1], 10, 64)
			seen[sighting{key: row[skuColumn], rowRun: run, pageRun: p.LastRun}] = true
		}
	}
	return seen, times, nil
}

// browseDuring fails unless each page showed all of the reload's changes to its rows, or none.
func (b *bench) browseDuring(s *series, d *daemon, feed string) {
	var browsing sync.WaitGroup
	var stop atomic.Bool
	var seen [clients]map[sighting]bool
	var times [clients][]float64
	var errs [clients]error
	for i := range clients {
		browsing.Go(func() { seen[i], times[i], errs[i] = d.browse(uint64(i), &stop) })
	}

	start := time.Now()
	b.fail(d.upload(feed))
	b.until(func() bool {
		time.Sleep(200 * time.Millisecond)
		return d.metric(`loader_run_duration_seconds_count\{.*\}`) > 0
	})
	s.add("upload and reload among clients, seconds", time.Since(start).Seconds())
	time.Sleep(time.Second)
	stop.Store(true)
	browsing.Wait()
	b.fail(errors.Join(errs[:]...))

	all := slices.Concat(times[:]...)
	s.add("requests", float64(len(all)))
	b.checkSightings(s, seen[:])
	s.add("median, ms", quantile(all, 0.5))
	s.add("99th percentile, ms", quantile(all, 0.99))
}

func (d *daemon) upload(feed string) error {
	file, err := os.Open(feed)
	if err != nil {
		return err
	}
	_, err = d.call("POST", "/api/v1/runs?table=products", file) // the client closes the file
	return err
}

// checkSightings checks that a row which the reload changed always had the run of its page, and that no other row did
// change. It counts the changed rows that were seen on each side of the commit.
func (b *bench) checkSightings(s *series, seen []map[sighting]bool) {
	const before, after = 2, 3 // the runs of the large table's first load, and of its reload
	keys, err := testdb.Run(b.url, fmt.Sprint("SELECT sku FROM products WHERE _run = ", after))
	b.fail(err)
	slices.Sort(keys)
	checked := map[int64]float64{}
	for _, sightings := range seen {
		for row := range sightings {
			want := int64(before)
			if _, changed := slices.BinarySearch(keys, strconv.Quote(row.key)); changed {
				want = row.pageRun
				checked[want]++
			}
			if row.rowRun != want {
				b.fail(fmt.Errorf("a page showed part of a run: %+v", row))
			}
		}
	}
	s.add("changed rows seen before the commit", checked[before])
	s.add("changed rows seen after it", checked[after])
}
