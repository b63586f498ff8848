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
	"strconv"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/loader/loader/internal/testenv/testdb"
)

// eachEvent makes up page views: 60,000 a minute, from about 38,000 of 60,000 users, and up to 5 s out of order.
func eachEvent(visit func(user, event []byte)) {
	random, event := rand.New(rand.NewPCG(2, 0)), []byte(nil)
	for n := range *rows {
		user := fmt.Appendf(nil, "%016x", mix(int64(n/600_000*10_000+random.IntN(60_000))))
		event = fmt.Appendf(event[:0], `{"ts":%d,"uid":"%s","event":"%s","page":"/products/%d","country":"%s","n":%d,"ok":true}`,
			1_772_352_000+n/1000+random.IntN(5), user, []string{"view", "click", "search"}[random.IntN(3)], random.IntN(100_000), []string{"DE", "US", "JP"}[random.IntN(3)], n)
		visit(user, event)
	}
}

func (b *bench) eventsFile() string {
	path := filepath.Join(b.folder, "events.jsonl")
	file, err := os.Create(path)
	if b.fail(err); err == nil {
		out := bufio.NewWriter(file)
		eachEvent(func(_, event []byte) { _, _ = out.Write(append(event, '\n')) }) // Flush returns any error
		b.fail(out.Flush())
		b.fail(file.Close())
	}
	return path
}

// column returns the numbers in one column of a CSV file.
func (b *bench) column(path string, position int) (numbers []float64) {
	file, err := os.Open(path)
	if b.fail(err); err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	records, err := csv.NewReader(file).ReadAll()
	b.fail(err)
	for _, record := range records {
		if n, err := strconv.ParseFloat(record[position], 64); err == nil {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// distinct times each way of counting beside DuckDB's exact one, and measures its error and its bytes.
func (b *bench) distinct() {
	events := b.eventsFile()
	ours, theirs := b.outputs()
	count := func(algo string, flags ...string) *exec.Cmd {
		return exec.Command(*loader, append([]string{"distinct", events, "--field", "uid", "--time", "ts", "--algo", algo}, flags...)...)
	}
	b.repeat(func(s *series) {
		their := b.into(theirs, b.duckdb(fmt.Sprintf(
			"SELECT count(DISTINCT uid) FROM read_ndjson('%s', columns = {ts: 'BIGINT', uid: 'VARCHAR'}) GROUP BY ts // 60 ORDER BY ts // 60", events)))
		s.addCost("DuckDB", their)
		want := b.column(theirs, 0)
		for _, algo := range []string{"hll", "linear", "exact"} {
			our := b.into(ours, count(algo, "--to", "csv"))
			got, mean, worst := b.column(ours, 3), 0.0, 0.0
			for i := range min(len(got), len(want)) {
				miss := 100 * math.Abs(got[i]/want[i]-1)
				mean, worst = mean+miss/float64(len(want)), max(worst, miss)
			}
			if len(got) != len(want) || algo == "exact" && worst > 0 {
				b.fail(fmt.Errorf("%s: got %v, want %v", algo, got, want))
			}
			s.addCost(algo, our)
			s.add(algo+": times as fast", their.seconds/our.seconds)
			s.add(algo+": mean error, %", mean)
			s.add(algo+": worst error, %", worst)
		}
	})
	for _, algo := range []string{"hll", "linear", "exact"} {
		b.reset()
		b.measure(count(algo, "--db", b.url, "--table", "users"), 0)
		fmt.Printf("  %s: a full minute's users and bytes: %s\n", algo, b.sql("SELECT estimate, length(sketch) FROM _loader_windows WHERE every = '1m' ORDER BY starts LIMIT 1 OFFSET 1"))
	}
}

// topic times a topic of six partitions into tables. The broker runs in this process, and shares the cores.
func (b *bench) topic() {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(6, "events"))
	if b.fail(err); err != nil {
		return
	}
	defer cluster.Close()
	client, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.DefaultProduceTopic("events"))
	if b.fail(err); err != nil {
		return
	}
	defer client.Close()
	eachEvent(func(user, event []byte) {
		client.Produce(context.Background(), &kgo.Record{Key: user, Value: append([]byte(nil), event...)}, nil) // the counts below show any loss
	})
	b.fail(client.Flush(context.Background()))
	url, output := "kafka://"+cluster.ListenAddrs()[0]+"/events", filepath.Join(b.folder, "report")
	run := func(args ...string) (c cost, report map[string]json.RawMessage) {
		c = b.into(output, exec.Command(*loader, append(args, url, "--json", "--db", b.url)...))
		text, _ := os.ReadFile(output)
		if b.fail(json.Unmarshal(text, &report)); string(report["read"]) != strconv.Itoa(*rows) {
			b.fail(fmt.Errorf("%v read %s messages", args, report["read"]))
		}
		return c, report
	}
	load := []string{"load", "--table", "products", "--column", "ts:integer", "--column", "n:integer", "--column", "ok:boolean"}
	b.repeat(func(s *series) {
		_, report := run("count")
		for _, name := range []string{"messages_per_second", "decoded_messages_per_second"} {
			rate, _ := strconv.ParseFloat(string(report[name]), 64)
			s.add("count: thousand "+name, rate/1000)
		}
		for _, c := range []struct {
			name string
			args []string
		}{
			{"distinct", []string{"distinct", "--field", "uid", "--time", "ts", "--table", "products"}},
			{"append", load}, {"new keys", append(load[:len(load):len(load)], "--key", "n")}, {"updates", append(load[:len(load):len(load)], "--key", "uid")},
		} {
			b.reset()
			took, _ := run(c.args...)
			s.add(c.name+": thousand messages a second", float64(*rows)/took.seconds/1000)
		}
		if b.kind == testdb.Postgres {
			fmt.Println("  rows scanned and lookups:", b.sql("SELECT seq_tup_read, idx_scan FROM pg_stat_user_tables WHERE relname = 'products'"))
		}
	})
}
