// Feedgen writes a synthetic product feed to standard output.
//
//	go run ./bench/feedgen -rows 2000000 > day1.csv
//	go run ./bench/feedgen -rows 2000000 -day 2 > day2.csv
//
// The feed is shaped like a supplier's catalogue: keys in no order, about 6.7%
// of rows repeating an earlier SKU, descriptions with commas, quotes and line
// breaks. Day 2 changes the price on 1% of the rows and adds 0.1% new SKUs.
// Day 3 has day 2's rows, each with a new price.
package main

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"flag"
	"fmt"
	"hash/fnv"
	"iter"
	"log"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	rows    = flag.Int("rows", 500_000, "rows on day 1")
	day     = flag.Int("day", 1, "1, 2 or 3")
	seed    = flag.Uint64("seed", 1, "random seed")
	extra   = flag.Int("extra", 0, "more columns, mostly empty: x0 has dates, x1 integers, x2 words, and so on")
	asJSON  = flag.Bool("json", false, "write JSON Lines, with no extra columns")
	reorder = flag.Bool("reorder", false, "write the SKUs in another order")
)

var (
	words = strings.Fields(`steel oak cotton linen glass copper matte bright heavy light compact
		folding outdoor kitchen garden travel office studio lamp chair table shelf basket kettle
		blanket mirror cable handle frame cover spare with for and fits most sizes easy clean café`)
	brands = strings.Fields("Alder Birch Cedar Dune Ember Fjord Grove Heath Isle Juniper Kelp Larch")
)

type product struct {
	Name        string      `json:"name"`
	SKU         string      `json:"sku"`
	Description string      `json:"description"`
	Price       json.Number `json:"price"`
	Stock       int         `json:"stock"`
}

func main() {
	flag.Parse()
	products := iter.Seq[product](generate)
	if *reorder { // The lines of one SKU keep their order, so the same one wins.
		byHash := func(a, b product) int { return cmp.Compare(hash(a.SKU), hash(b.SKU)) }
		products = slices.Values(slices.SortedStableFunc(products, byHash))
	}

	write := writeCSV
	if *asJSON {
		write = writeJSON
	}
	out := bufio.NewWriterSize(os.Stdout, 1<<20)
	if err := cmp.Or(write(out, products), out.Flush()); err != nil {
		log.Fatal(err)
	}
}

func generate(yield func(product) bool) {
	total := *rows
	if *day > 1 {
		total += *rows / 1000
	}
	r := rand.New(rand.NewPCG(*seed, 0))
	for i := range total {
		id := i
		if r.IntN(15) == 0 && i > 0 && i < *rows {
			id = r.IntN(i)
		}
		cents := 99 + r.IntN(99_900)
		if r.IntN(100) == 0 && *day == 2 {
			cents += 100
		}
		if *day == 3 {
			cents += 7
		}
		p := product{
			Name:        fmt.Sprintf("%s %s %d", pick(r, brands), pick(r, words), r.IntN(400)),
			SKU:         sku(id),
			Description: description(r),
			Price:       json.Number(fmt.Sprintf("%d.%02d", cents/100, cents%100)),
			Stock:       r.IntN(5000),
		}
		if !yield(p) {
			return
		}
	}
}

func writeJSON(out *bufio.Writer, products iter.Seq[product]) error {
	encoder := json.NewEncoder(out)
	for p := range products {
		if err := encoder.Encode(p); err != nil {
			return err
		}
	}
	return nil
}

func writeCSV(out *bufio.Writer, products iter.Seq[product]) error {
	w := csv.NewWriter(out)
	record := []string{"name", "sku", "description", "price", "stock"}
	for column := range *extra {
		record = append(record, fmt.Sprint("x", column))
	}
	_ = w.Write(record) // Errors surface in w.Error.
	for p := range products {
		record = append(record[:0], p.Name, p.SKU, p.Description, string(p.Price), strconv.Itoa(p.Stock))
		r := rand.New(rand.NewPCG(hash(p.SKU), 0))
		for column := range *extra {
			record = append(record, extraCell(r, column))
		}
		_ = w.Write(record)
	}
	w.Flush()
	return w.Error()
}

// extraCell is empty three times in five.
func extraCell(r *rand.Rand, column int) string {
	switch {
	case r.IntN(5) < 3:
		return ""
	case column%3 == 0:
		return time.Date(2020, 1, 1+r.IntN(2000), 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
	case column%3 == 1:
		return strconv.Itoa(r.IntN(100_000))
	default:
		return pick(r, words)
	}
}

func hash(sku string) uint64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(sku)) // A hash never fails.
	return h.Sum64()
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
