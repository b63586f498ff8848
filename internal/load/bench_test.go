package load_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/load"
	"github.com/loader/loader/internal/testenv/testdb"
)

const benchRows = 200_000

// priceList returns a feed in which every so many rows have this price, and the others the same one each day.
func priceList(every, price int) string {
	var text strings.Builder
	text.WriteString("sku,description,price,stock\n")
	for i := range benchRows {
		cents := 0
		if i%every == 0 {
			cents = price
		}
		fmt.Fprintf(&text, "k%d,item %0150d,%d.%02d,%d\n", i, i, i%900, cents, i%5000)
	}
	return text.String()
}

// benchmarkReloads loads two feeds in turns, which differ in one of every so many rows.
func benchmarkReloads(b *testing.B, every int) {
	for _, kind := range []string{testdb.SQLite, testdb.Postgres} {
		b.Run(kind, func(b *testing.B) {
			job := newJob(b, testdb.New(b, kind), config.Tuning{})
			days := []load.Job{withFile(b, job, priceList(every, 25)), withFile(b, job, priceList(every, 75))}
			run(b, days[0])
			for day := 1; b.Loop(); day++ {
				if report := run(b, days[day%2]); report.Updated != int64(benchRows/every) {
					b.Fatalf("got %+v", report.Counts)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*benchRows), "ns/row")
		})
	}
}

func BenchmarkReloadWithFewChanges(b *testing.B) { benchmarkReloads(b, 100) }

func BenchmarkReloadWithEveryPriceChanged(b *testing.B) { benchmarkReloads(b, 1) }
