package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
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

// daemon is a running "loader serve".
type daemon struct {
	url    string
	client *http.Client
	stop   func()
}

func (b *bench) serve(flags ...string) *daemon {
	port, err := testdb.FreePort()
	cmd := exec.Command(*loader, append([]string{"serve", "--db", b.url, "--listen", "127.0.0.1:" + port}, flags...)...)
	d := &daemon{"http://127.0.0.1:" + port, &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}, func() {}}
	if b.fail(errors.Join(err, cmd.Start())); cmd.Process != nil {
		d.stop = func() { b.fail(errors.Join(cmd.Process.Signal(os.Interrupt), cmd.Wait())) }
	}
	b.until(func() bool {
		_, err := d.call("GET", "/healthz", nil)
		return err == nil
	})
	return d
}

func (b *bench) until(holds func() bool) {
	for deadline := time.Now().Add(10 * time.Minute); b.err == nil && !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.fail(errors.New("waited for ten minutes"))
		}
	}
}

func (d *daemon) call(method, path string, body io.Reader) ([]byte, error) {
	request, err := http.NewRequest(method, d.url+path, body)
	if err != nil {
		return nil, err
	}
	response, err := d.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	if response.StatusCode >= 300 {
		err = fmt.Errorf("%s: %s: %s", path, response.Status, text)
	}
	return text, err
}

func (d *daemon) metric(name string) float64 {
	text, _ := d.call("GET", "/metrics", nil)
	var figure float64
	for _, match := range regexp.MustCompile(`(?m)^`+name+` (.*)`).FindAllSubmatch(text, -1) {
		figure, _ = strconv.ParseFloat(string(match[1]), 64)
	}
	return figure
}

type page struct {
	LastRun int64 `json:"last_run"`
	Rows    [][]string
	Next    string
}

func (d *daemon) page(table string, params url.Values) (p page, milliseconds float64, err error) {
	start := time.Now()
	text, err := d.call("GET", "/api/v1/tables/"+table+"/rows?"+params.Encode(), nil)
	if milliseconds = time.Since(start).Seconds() * 1000; err == nil {
		err = json.Unmarshal(text, &p)
	}
	return p, milliseconds, err
}

func quantile(figures []float64, q float64) float64 {
	if len(figures) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(figures))[int(q*float64(len(figures)))]
}

// pages times the ends of a large table beside a small one, then browses it during a reload.
func (b *bench) pages() {
	b.repeat(func(s *series) {
		b.reset()
		b.load(b.feed(1000, 1), 0, "--table", "small")
		b.load(b.feed(*rows, 1), 0)
		next := b.feed(*rows, 2)
		b.measure(exec.Command("true"), 0) // which brings the database to rest
		d := b.serve()
		defer d.stop()
		for _, end := range [][2]string{{"first", ""}, {"last", "last"}} {
			times := map[string][]float64{}
			for range 200 {
				for _, table := range []string{"small", "products"} {
					_, took, err := d.page(table, url.Values{"cursor": {end[1]}})
					times[table] = append(times[table], took)
					b.fail(err)
				}
			}
			s.add(end[0]+" page, ms", quantile(times["products"], 0.5))
			s.add(end[0]+" page / a small table's", quantile(times["products"], 0.5)/quantile(times["small"], 0.5))
		}
		b.browseDuring(s, d, next)
	})
}

// sighting is the run that a row had, on a page that was of this run.
type sighting struct {
	key         string
	run, ofPage int64
}

// browse pages on and searches, in turns, until stop is set.
func (d *daemon) browse(seed uint64, stop *atomic.Bool) (seen map[sighting]bool, times []float64, err error) {
	random, seen := rand.New(rand.NewPCG(seed, 0)), map[sighting]bool{}
	var paged page
	for turn := 0; !stop.Load(); turn++ {
		params := url.Values{"cursor": {paged.Next}, "desc": {strconv.FormatBool(seed%2 == 0)}}
		if turn%2 == 1 {
			key := paged.Rows[random.IntN(len(paged.Rows))][skuColumn]
			params = url.Values{"key": {key[:len(key)-random.IntN(3)]}}
		}
		p, took, err := d.page("products", params)
		if err != nil || len(p.Rows) == 0 {
			return nil, nil, cmp.Or(err, fmt.Errorf("no rows for %v", params))
		}
		if times = append(times, took); turn%2 == 0 {
			paged = p
		}
		for _, row := range p.Rows {
			run, _ := strconv.ParseInt(row[len(row)-1], 10, 64)
			seen[sighting{row[skuColumn], run, p.LastRun}] = true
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
	file, err := os.Open(feed)
	if err == nil {
		_, err = d.call("POST", "/api/v1/runs?table=products", file)
	}
	b.fail(err)
	b.until(func() bool {
		time.Sleep(200 * time.Millisecond)
		return d.metric(`loader_run_duration_seconds_count\{.*\}`) > 0
	})
	s.add("upload and reload among clients, seconds", time.Since(start).Seconds())
	time.Sleep(time.Second)
	stop.Store(true)
	browsing.Wait()
	b.fail(errors.Join(errs[:]...))

	const before, after = 2, 3
	keys, err := testdb.Run(b.url, fmt.Sprint("SELECT sku FROM products WHERE _run = ", after))
	b.fail(err)
	slices.Sort(keys)
	checked := map[int64]float64{}
	for _, sightings := range seen {
		for row := range sightings {
			want := int64(before)
			if _, changed := slices.BinarySearch(keys, strconv.Quote(row.key)); changed {
				want = row.ofPage
				checked[want]++
			}
			if row.run != want {
				b.fail(fmt.Errorf("a page showed part of a run: %+v", row))
			}
		}
	}
	all := slices.Concat(times[:]...)
	s.add("requests", float64(len(all)))
	s.add("changed rows seen before the commit", checked[before])
	s.add("changed rows seen after it", checked[after])
	s.add("median, ms", quantile(all, 0.5))
	s.add("99th percentile, ms", quantile(all, 0.99))
}

// watch gives one daemon files in waves, restarting PostgreSQL in each, to see whether it grows.
func (b *bench) watch() {
	const waves, files = 5, 200
	b.repeat(func(s *series) {
		b.reset()
		folder, err := os.MkdirTemp(b.folder, "")
		b.fail(err)
		text, err := os.ReadFile(b.feed(1000, 1))
		b.fail(err)
		d := b.serve("--watch", filepath.Join(folder, "*.csv"), "--table", "products", "--mode", "append", "--settle", "100ms")
		defer d.stop()
		awaitDone := func(count int) {
			b.until(func() bool {
				time.Sleep(100 * time.Millisecond)
				done, _ := filepath.Glob(filepath.Join(folder, "done", "*.csv"))
				return len(done) >= count
			})
		}
		for wave := range waves {
			for i := range files {
				b.fail(os.WriteFile(filepath.Join(folder, fmt.Sprint(i, ".csv")), text, 0o600))
			}
			if awaitDone(wave*files + files/2); b.restart != nil {
				b.fail(b.restart(true))
			}
			awaitDone((wave + 1) * files)
			s.add(fmt.Sprint((wave+1)*files, " files: resident MB"), d.metric("process_resident_memory_bytes")/(1<<20))
			s.add(fmt.Sprint((wave+1)*files, " files: open files"), d.metric("process_open_fds"))
		}
		if got := b.sql("SELECT count(*) FROM products"); got != fmt.Sprint([]int{waves * files * 1000}) {
			b.fail(fmt.Errorf("the table has %s rows", got))
		}
	})
}
