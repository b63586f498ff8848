// Feedgen writes a synthetic product feed to standard output.
//
//	go run ./bench/feedgen -rows 2000000 > day1.csv
//	go run ./bench/feedgen -rows 2000000 -day 2 > day2.csv
//
// The feed is shaped like a supplier's catalogue: keys in no order, about 6.7%
// of rows repeating an earlier SKU, descriptions with commas, quotes and line
// breaks. Day 2 changes the price on 1% of the rows and adds 0.1% new SKUs.
package main

import (
	"bufio"
	"encoding/csv"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
)

var (
	words = strings.Fields(`steel oak cotton linen glass copper matte bright heavy light compact
		folding outdoor kitchen garden travel office studio lamp chair table shelf basket kettle
		blanket mirror cable handle frame cover spare with for and fits most sizes easy clean café`)
	brands = strings.Fields("Alder Birch Cedar Dune Ember Fjord Grove Heath Isle Juniper Kelp Larch")
)

func main() {
	rows := flag.Int("rows", 500_000, "rows on day 1")
	day := flag.Int("day", 1, "1, or 2 for the next day's feed")
	seed := flag.Uint64("seed", 1, "random seed")
	flag.Parse()

	total := *rows
	if *day == 2 {
		total += *rows / 1000
	}
	w := csv.NewWriter(bufio.NewWriterSize(os.Stdout, 1<<20))
	r := rand.New(rand.NewPCG(*seed, 0))
	_ = w.Write([]string{"name", "sku", "description", "price", "stock"}) // errors surface in w.Error
	for i := range total {
		id := i
		if r.IntN(15) == 0 && i > 0 && i < *rows {
			id = r.IntN(i)
		}
		cents := 99 + r.IntN(99_900)
		if r.IntN(100) == 0 && *day == 2 {
			cents += 100
		}
		name := fmt.Sprintf("%s %s %d", pick(r, brands), pick(r, words), r.IntN(400))
		price := fmt.Sprintf("%d.%02d", cents/100, cents%100)
		_ = w.Write([]string{name, sku(id), description(r), price, strconv.Itoa(r.IntN(5000))})
	}

	w.Flush()
	if err := w.Error(); err != nil {
		log.Fatal(err)
	}
}

func pick(r *rand.Rand, from []string) string { return from[r.IntN(len(from))] }

// sku scrambles id with an odd multiplier, so SKUs are distinct but unordered.
func sku(id int) string {
	n := uint64(id) * 0x9E3779B97F4A7C15 & (1<<48 - 1)
	return words[n%30] + "-" + strconv.FormatUint(n, 36)
}

func description(r *rand.Rand) string {
	var b strings.Builder
	for range 10 + r.IntN(25) {
		b.WriteString(pick(r, words))
		switch n := r.IntN(200); {
		case n < 8:
			b.WriteString(", ")
		case n < 13:
			b.WriteString(".\n")
		case n < 14:
			b.WriteString(` 12" `)
		default:
			b.WriteByte(' ')
		}
	}
	return b.String() + "each."
}
