package main

import (
	"bufio"
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/loader/loader/internal/testenv/testdb"
)

// eachEvent makes up page views: 60,000 a minute, from about 38,000 of 60,000 users, and up to 5 s out of order.
func eachEvent(visit func(user, event []byte)) {
	const format = `{"ts":%d,"uid":"%s","event":"%s","page":"/products/%d","country":"%s","n":%d,"ok":true}`
	actions := []string{"view", "click", "search"}
	countries := []string{"DE", "US", "JP"}
	random := rand.New(rand.NewPCG(2, 0))

	var event []byte
	for n := range *rows {
		userNumber := n/600_000*10_000 + random.IntN(60_000)
		user := fmt.Appendf(nil, "%016x", mix(int64(userNumber)))
		timestamp := 1_772_352_000 + n/1000 + random.IntN(5)
		action := actions[random.IntN(len(actions))]
		product := random.IntN(100_000)
		country := countries[random.IntN(len(countries))]

		event = fmt.Appendf(event[:0], format, timestamp, user, action, product, country, n)
		visit(user, event)
	}
}

func (b *bench) eventsFile() string {
	path := filepath.Join(b.folder, "events.jsonl")
	file, err := os.Create(path)
	if err != nil {
		b.fail(err)
		return path
	}
	out := bufio.NewWriter(file)
	eachEvent(func(_, event []byte) { _, _ = out.Write(append(event, '\n')) }) // Flush returns any error
	b.fail(out.Flush())
	b.fail(file.Close())
	return path
}

// column returns the numbers in one column of a CSV file.
func (b *bench) column(path string, position int) []float64 {
	file, err := os.Open(path)
	if err != nil {
		b.fail(err)
		return nil
	}
	defer func() { _ = file.Close() }()
	records, err := csv.NewReader(file).ReadAll()
	b.fail(err)

	var numbers []float64
	for _, record := range records {
		if n, err := strconv.ParseFloat(record[position], 64); err == nil {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// distinct times each way of counting beside DuckDB's exact one, and measures its error and its bytes.
func (b *bench) distinct() {
	const (
		countSQL = "SELECT count(DISTINCT uid) FROM read_ndjson('%s', columns = {ts: 'BIGINT', uid: 'VARCHAR'}) " +
			"GROUP BY ts // 60 ORDER BY ts // 60"
		sizeSQL = "SELECT estimate, length(sketch) FROM _loader_windows WHERE every = '1m' ORDER BY starts LIMIT 1 OFFSET 1"
	)
	algos := []string{"hll", "linear", "exact"}
	events := b.eventsFile()
	count := func(algo string, flags ...string) *exec.Cmd {
		args := []string{"distinct", events, "--field", "uid", "--time", "ts", "--algo", algo}
		return loaderCommand(append(args, flags...)...)
	}

	ours, theirs := b.outputs()
	b.repeat(func(s *series) {
		theirCost := b.measureTo(theirs, b.duckdb(fmt.Sprintf(countSQL, events)))
		s.addCost("DuckDB", theirCost)
		want := b.column(theirs, 0)

		for _, algo := range algos {
			ourCost := b.measureTo(ours, count(algo, "--to", "csv"))
			got := b.column(ours, 3)
			mean, worst := percentErrors(got, want)
			if len(got) != len(want) || algo == "exact" && worst > 0 {
				b.fail(fmt.Errorf("%s: got %v, want %v", algo, got, want))
			}
			s.addCost(algo, ourCost)
			s.add(algo+": times as fast", theirCost.seconds/ourCost.seconds)
			s.add(algo+": mean error, %", mean)
			s.add(algo+": worst error, %", worst)
		}
	})

	for _, algo := range algos {
		b.reset()
		b.measure(count(algo, "--db", b.url, "--table", "users"), 0)
		fmt.Printf("  %s: a full minute's users and bytes: %s\n", algo, b.sql(sizeSQL))
	}
}

func percentErrors(got, want []float64) (mean, worst float64) {
	for i := range min(len(got), len(want)) {
		miss := 100 * math.Abs(got[i]/want[i]-1)
		mean += miss / float64(len(want))
		worst = max(worst, miss)
	}
	return mean, worst
}

// topic times a topic of six partitions into tables. The broker runs in this process, and shares the cores.
func (b *bench) topic() {
	const statisticsSQL = "SELECT seq_tup_read, idx_scan FROM pg_stat_user_tables WHERE relname = 'products'"
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(6, "events"))
	if err != nil {
		b.fail(err)
		return
	}
	defer cluster.Close()
	if err := publishEvents(cluster.ListenAddrs()); err != nil {
		b.fail(err)
		return
	}
	url := "kafka://" + cluster.ListenAddrs()[0] + "/events"

	load := func(flags ...string) []string {
		columns := []string{"--column", "ts:integer", "--column", "n:integer", "--column", "ok:boolean"}
		return slices.Concat([]string{"load", "--table", "products"}, columns, flags)
	}
	jobs := []struct {
		name string
		args []string
	}{
		{"distinct", []string{"distinct", "--field", "uid", "--time", "ts", "--table", "products"}},
		{"append", load()},
		{"new keys", load("--key", "n")},
		{"updates", load("--key", "uid")},
	}

	b.repeat(func(s *series) {
		_, report := b.consume(url, "count")
		for _, name := range []string{"messages_per_second", "decoded_messages_per_second"} {
			rate, _ := strconv.ParseFloat(string(report[name]), 64)
			s.add("count: thousand "+name, rate/1000)
		}
		for _, job := range jobs {
			b.reset()
			took, _ := b.consume(url, job.args...)
			s.add(job.name+": thousand messages a second", float64(*rows)/took.seconds/1000)
		}
		if b.kind == testdb.Postgres {
			fmt.Println("  rows scanned and lookups:", b.sql(statisticsSQL))
		}
	})
}

// publishEvents does not check each message's delivery, since consume would notice a loss.
func publishEvents(brokers []string) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(brokers...), kgo.DefaultProduceTopic("events"))
	if err != nil {
		return err
	}
	defer client.Close()
	eachEvent(func(user, event []byte) {
		client.Produce(context.Background(), &kgo.Record{Key: user, Value: slices.Clone(event)}, nil)
	})
	return client.Flush(context.Background())
}

// consume measures a command on the topic at url, checks that it read every message, and returns its JSON report.
func (b *bench) consume(url string, args ...string) (cost, map[string]json.RawMessage) {
	output := filepath.Join(b.folder, "report")
	took := b.measureTo(output, loaderCommand(append(args, url, "--json", "--db", b.url)...))

	text, err := os.ReadFile(output)
	b.fail(err)
	var report map[string]json.RawMessage
	b.fail(json.Unmarshal(text, &report))
	if string(report["read"]) != strconv.Itoa(*rows) {
		b.fail(fmt.Errorf("%v read %s messages", args, report["read"]))
	}
	return took, report
}
