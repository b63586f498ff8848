package main

import (
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/loader/loader/internal/testenv/testdb"
	"github.com/loader/loader/internal/testenv/testkafka"
)

// wantRun runs a script, which must end with this code and print all the texts.
func wantRun(t *testing.T, folder, db, script string, code int, texts ...string) {
	t.Helper()
	cmd := shell(folder, db, script)
	out, _ := cmd.CombinedOutput()
	for _, text := range append(texts, "") {
		if !strings.Contains(string(out), text) || cmd.ProcessState.ExitCode() != code {
			t.Fatalf("%s: exit code %d, want %d and %q:\n%s", script, cmd.ProcessState.ExitCode(), code, text, out)
		}
	}
}

func numberedMessages(from, to int) (values []string) {
	for n := from; n < to; n++ {
		values = append(values, fmt.Sprintf(`{"n":%d}`, n))
	}
	return values
}

func TestNoMessageCanStallATopic(t *testing.T) {
	t.Parallel()
	topic := testkafka.New(t, 1)
	var manyKeys []string
	for n := range 1600 {
		manyKeys = append(manyKeys, fmt.Sprintf(`"k%d":1`, n))
	}
	topic.Send(0,
		"{\"n\":1,\"s\":\"\xff\"}",
		`{"n":2,"s":`+strings.Repeat("[", 200),
		"{"+strings.Join(manyKeys, ",")+"}",
		`{"n":3,"s":"`+strings.Repeat("x", 40_000)+`"}`,
		"[1]",
		`{"n":1,"n":2}`,
	)
	topic.Produce(&kgo.Record{Key: []byte("tombstone")})
	topic.Send(0, "{\n  \"n\": 4\n}")
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		load := "loader " + topic.URL + " --table t --key n --column n:integer --max-record 32KB --samples 9"
		wantRun(t, t.TempDir(), db.URL, load, exitRejected,
			"/0:0: is not valid UTF-8",
			"/0:1: the JSON nests",
			"/0:2: has too many",
			"/0:3: is longer",
			"/0:4: is not a JSON object",
			"/0:5: has the key",
			"/0:6: has no value",
		)
		wantRows(t, db, "SELECT n, _partition, _offset FROM t", "4 0 7")
	})
}

func TestOnlyCommittedMessagesAreRead(t *testing.T) {
	t.Parallel()
	topic := testkafka.New(t, 1)
	db := testdb.New(t, testdb.SQLite)
	client := topic.Client(kgo.TransactionalID(topic.Name))
	for n, commit := range []kgo.TransactionEndTry{kgo.TryAbort, kgo.TryCommit, kgo.TryAbort} {
		if err := client.BeginTransaction(); err != nil {
			t.Fatal(err)
		}
		record := kgo.StringRecord(fmt.Sprintf(`{"n":%d}`, n))
		if err := client.ProduceSync(t.Context(), record).FirstErr(); err != nil {
			t.Fatal(err)
		}
		if err := client.EndTransaction(t.Context(), commit); err != nil {
			t.Fatal(err)
		}
		eventually(t, "the transaction had ended", func() bool {
			ends, _ := topic.Admin.ListCommittedOffsets(t.Context(), topic.Name)
			return ends[topic.Name][0].Offset == int64(2*n+2)
		})
		wantRun(t, t.TempDir(), db.URL, "loader "+topic.URL+" --table t --column n:integer", exitDone)
	}
	wantRows(t, db, "SELECT n, next_offset FROM t, _loader_offsets", "1 6")
}

func TestAGapIsNeverPassedOverInSilence(t *testing.T) {
	t.Parallel()
	topic := testkafka.New(t, 1)
	db := testdb.New(t, testdb.SQLite)
	folder := t.TempDir()
	load := "loader " + topic.URL + " --table t --column n:integer"
	topic.Send(0, numberedMessages(0, 2)...)
	wantRun(t, folder, db.URL, load, exitDone)
	topic.Send(0, numberedMessages(2, 6)...)
	topic.Expire(0, 4)
	wantRun(t, folder, db.URL, load, exitFailed, "offsets 2 to 3 expired", "--allow-gaps")
	wantRun(t, folder, db.URL, load+" --allow-gaps", exitDone, "offsets 2 to 3 expired")
	wantRows(t, db, "SELECT group_concat(n) FROM t", `"0,1,4,5"`)

	if _, err := topic.Admin.DeleteTopic(t.Context(), topic.Name); err != nil {
		t.Fatal(err)
	}
	wantRun(t, folder, db.URL, load, exitFailed, "no such topic")
	topic.Create(1)
	topic.Send(0, numberedMessages(10, 20)...)
	wantRun(t, folder, db.URL, load, exitFailed, "another topic of this name")
}

func TestReadersOutsideAGroupRepeatNothing(t *testing.T) {
	t.Parallel()
	topic := testkafka.New(t, 2)
	topic.Send(0, numberedMessages(0, 200)...)
	topic.Send(1, numberedMessages(200, 400)...)
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		load := "loader " + topic.URL + " --table t --column n:integer --batch-messages 25"
		wantRun(t, t.TempDir(), db.URL, load+" & a=$!; "+load+" & b=$!; "+load+" && wait $a && wait $b", exitDone)
		wantRows(t, db, "SELECT count(*), count(DISTINCT n) FROM t", "400 400")
	})
}

func TestAStreamLeavesBoundedRecordsAndNeverScans(t *testing.T) {
	t.Parallel()
	topic := testkafka.New(t, 1)
	topic.Send(0, append([]string{"bad"}, numberedMessages(0, 399)...)...)
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		folder := t.TempDir()
		wantRun(t, folder, db.URL, "{ echo n; seq 1000 1050; } | loader - --table t --key n --keep-runs 3", exitDone)
		load := "loader " + topic.URL + " --table t --batch-messages 20 --metrics-log tasks"
		wantRun(t, folder, db.URL, load, exitRejected, "20 batches")
		tasks := readFile(t, filepath.Join(folder, "tasks"))
		if strings.Contains(tasks, `"scan"`) || !strings.Contains(tasks, `"probe"`) {
			t.Error("a batch scanned the table")
		}
		wantRows(t, db, "SELECT run FROM _loader_runs ORDER BY 1", "1, 2, 19, 20, 21")
		wantRows(t, db, "SELECT sum(changes) FROM _loader_undo", "60")
		wantRun(t, folder, db.URL, "loader rejects 2", exitDone, "bad")
	})
}

func TestTLSAndSASL(t *testing.T) {
	t.Parallel()
	// This server is started only for its certificate, which is for 127.0.0.1.
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	folder := t.TempDir()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})
	writeFile(t, filepath.Join(folder, "ca.pem"), string(authority))

	for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} {
		brokers := testkafka.Fake(t,
			kfake.TLS(&tls.Config{Certificates: lender.TLS.Certificates}),
			kfake.EnableSASL(),
			kfake.Superuser(mechanism, "me", "s3cret"),
			kfake.SeedTopics(1, "t"),
		)
		url := "kafka://" + brokers[0] + "/t"
		login := " --kafka-ca ca.pem --kafka-user me --kafka-sasl " + mechanism
		const password = "export LOADER_KAFKA_PASSWORD=s3cret; "
		wantRun(t, folder, "", password+`printf 'a\n1\n' | loader print - --to `+url+login, exitDone)
		wantRun(t, folder, "", password+"loader print "+url+login, exitDone, `{"a":"1"}`)
		if mechanism == "PLAIN" {
			wantRun(t, folder, "", "LOADER_KAFKA_PASSWORD=wrong loader print "+url+login, exitFailed, url)
			wantRun(t, folder, "", "loader print --kafka-tls "+url, exitFailed, "certificate")
		}
	}
}

func TestAFollowerPutsOutItsLastWindowWhenStopped(t *testing.T) {
	t.Parallel()
	topic := testkafka.New(t, 2)
	folder := t.TempDir()
	for partition := range int32(2) {
		for _, at := range []int{1, 2, 3, 100, 101, 102} {
			topic.Send(partition, fmt.Sprintf(`{"u":%d,"t":%d}`, partition, at))
		}
	}
	writeFile(t, filepath.Join(folder, "out"), "")
	cmd := shell(folder, "", "exec loader distinct -f "+topic.URL+" --field u --time t --to csv --batch-time 50ms >>out")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer time.AfterFunc(2*time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
	output := func() string { return readFile(t, filepath.Join(folder, "out")) }
	eventually(t, "a window closed", func() bool { return strings.Contains(output(), ",6,2,false,0,false") })

	_ = cmd.Process.Signal(syscall.SIGINT)
	err := cmd.Wait()
	out := output()
	if err != nil || !strings.HasSuffix(out, "00:02:00Z,6,2,false,0,true\n") || strings.Count(out, "\n") != 3 {
		t.Errorf("%v:\n%s", err, out)
	}
}

func TestTheDaemonFollowsATopicAndPublishesWindows(t *testing.T) {
	t.Parallel()
	events := testkafka.New(t, 1)
	out := testkafka.New(t, 1)
	db := testdb.New(t, testdb.SQLite)
	folder := t.TempDir()
	writeFile(t, filepath.Join(folder, "jobs.yaml"), fmt.Sprintf(`
files: %s
batch-time: 50ms
jobs:
  rows: {table: t, column: t:integer}
  users: {table: v, field: u, time: t, lateness: 57s, to: "%s"}
`, events.URL, out.URL))
	p := startDaemon(t, folder, db.URL, "serve -c jobs.yaml")
	events.Send(0, `{"u":1,"t":1}`, `{"u":2,"t":2}`, `{"u":2,"t":3}`, `{"u":1,"t":60}`, `{"u":1,"t":117}`, "bad")
	p.awaitPage("/metrics", `loader_topic_messages_total{loader_job="users"} 6`)
	events.Send(0, `{"u":3,"t":4}`)
	p.awaitPage("/metrics", `loader_late_events_total{loader_job="users"} 1`)
	p.awaitPage("/metrics", `loader_rows_total{loader_job="rows",outcome="inserted"} 6`)
	p.awaitPage("/metrics", `loader_topic_lag{loader_job="rows"} 0`)
	p.awaitPage("/metrics", "loader_topic_messages_per_second{")
	if code := p.stop(syscall.SIGTERM); code != exitDone {
		t.Errorf("exit code %d", code)
	}
	wantRun(t, folder, "", "loader print "+out.URL+" --drop window_start,window_end", exitDone,
		`{"events":3,"distinct":2}`+"\n"+`{"events":4,"distinct":3,"late":1}`+"\n"+`{"events":2,"distinct":1,"open":true}`)
}

func TestAWatchedJobPublishesWindows(t *testing.T) {
	t.Parallel()
	out := testkafka.New(t, 1)
	db := testdb.New(t, testdb.SQLite)
	folder := t.TempDir()
	writeFile(t, filepath.Join(makeFolder(t, folder, "in"), "a.jsonl"), `{"u":1,"t":5}`)
	config := "{watch: in/*.jsonl, settle: 50ms, table: v, field: u, time: t, to: '" + out.URL + "'}"
	writeFile(t, filepath.Join(folder, "jobs.yaml"), config)
	startDaemon(t, folder, db.URL, "serve -c jobs.yaml").awaitLog("moved a file")
	wantRun(t, folder, "", "loader print "+out.URL, exitDone, `"events":1`)
}

func TestJobsThatWouldSplitASourceAreRefused(t *testing.T) {
	const topic = "files: kafka://127.0.0.1:1/t\ncolumn: n:integer\n"
	for config, want := range map[string]string{
		topic + "jobs: {a: {table: t}, b: {table: T}}":           "job a reads a topic of that name into table T too",
		topic + "group: g\njobs: {a: {table: a}, b: {table: b}}": "job a has the group g too",
		"watch: '*.csv'\njobs: {a: {table: a}, b: {table: b}}":   "another daemon or job is watching",
	} {
		folder := t.TempDir()
		writeFile(t, filepath.Join(folder, "jobs.yaml"), config)
		wantRun(t, folder, "", "loader serve -c jobs.yaml --listen 127.0.0.1:0", exitUsage, want)
	}
}

func TestAGroupTakesUpANewPartition(t *testing.T) {
	t.Parallel()
	topic := testkafka.New(t, 1)
	db := testdb.New(t, testdb.SQLite)
	topic.Send(0, `{"n":0}`)
	startDaemon(t, t.TempDir(), db.URL, topic.URL+" --serve --table t --column n:integer --batch-time 50ms")
	eventually(t, "the first message was stored", func() bool { return number(db, "SELECT count(*) FROM t") == 1 })
	if _, err := topic.Admin.CreatePartitions(t.Context(), 1, topic.Name); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the partition took a message", func() bool {
		record := &kgo.Record{Partition: 1, Value: []byte(`{"n":1}`)}
		return topic.Client().ProduceSync(t.Context(), record).FirstErr() == nil
	})
	eventually(t, "the second message was stored", func() bool { return number(db, "SELECT count(*) FROM t") == 2 })
}
