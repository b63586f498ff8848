package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/loader/loader/internal/testenv/testdb"
	"github.com/loader/loader/internal/testenv/testkafka"
)

// eachTopicJob runs a test with a job that loads rows and one that counts, on both databases.
// The test gets a topic of two partitions, a function that runs the job, and one that checks how many messages it has.
func eachTopicJob(
	t *testing.T, test func(topic *testkafka.Topic, run func(flags string, code int, texts ...string), want func(int)),
) {
	jobs := []struct{ command, flags, count string }{
		{command: "load", flags: "--column n:integer", count: "SELECT count(*) FROM t"},
		{command: "distinct", flags: "--field n --time n", count: "SELECT CAST(sum(events) AS integer) FROM t"},
	}
	for _, job := range jobs {
		t.Run(job.command, func(t *testing.T) {
			t.Parallel()
			testdb.Each(t, func(t *testing.T, db testdb.DB) {
				topic := testkafka.New(t, 2)
				command := fmt.Sprintf("loader %s %s --table t %s ", job.command, topic.URL, job.flags)
				run := func(flags string, code int, texts ...string) {
					t.Helper()
					wantRun(t, t.TempDir(), db.URL, command+flags, code, texts...)
				}
				test(topic, run, func(messages int) { wantRows(t, db, job.count, fmt.Sprint(messages)) })
			})
		})
	}
}

func TestAGapInAPartitionThatWasEmptyIsReported(t *testing.T) {
	t.Parallel()
	eachTopicJob(t, func(topic *testkafka.Topic, run func(string, int, ...string), want func(int)) {
		// What expired before the first read was never due.
		topic.Send(1, numberedMessages(0, 2)...)
		topic.Expire(1, 2)
		topic.Send(0, numberedMessages(2, 3)...)
		run("", exitDone)
		run("", exitDone)

		topic.Send(1, numberedMessages(3, 6)...)
		topic.Expire(1, 4)
		run("", exitFailed, "partition 1: offsets 2 to 3 expired")
		want(1)
		run("--allow-gaps", exitDone, "partition 1: offsets 2 to 3 expired")
		want(2)

		// A gap that has been allowed is behind the table, even if no message follows it.
		topic.AddPartition()
		topic.Send(2, numberedMessages(6, 9)...)
		topic.Expire(2, 3)
		run("", exitFailed, "partition 2: offsets 0 to 2 expired")
		run("--allow-gaps", exitDone, "partition 2: offsets 0 to 2 expired")
		run("", exitDone)
		want(2)
	})
}

func TestAGapBeforeTheTableIsMadeIsReported(t *testing.T) {
	t.Parallel()
	eachTopicJob(t, func(topic *testkafka.Topic, run func(string, int, ...string), want func(int)) {
		run("", exitDone)
		topic.Send(0, numberedMessages(0, 3)...)
		topic.Expire(0, 2)
		run("", exitFailed, "partition 0: offsets 0 to 1 expired")
		run("--allow-gaps", exitDone)
		want(1)
	})
}

func TestATableThatHasHadNoMessageIsNotCalledEmptied(t *testing.T) {
	t.Parallel()
	topic := testkafka.New(t, 1)
	topic.Send(0, "{}")
	topic.Expire(0, 1)
	db := testdb.New(t, testdb.SQLite)
	db.Exec(t, "CREATE TABLE t (n integer)")
	load := "loader " + topic.URL + " --table t"
	wantRun(t, t.TempDir(), db.URL, load+" && "+load+" 2>notes && ! grep . notes", exitDone)
}

func TestACompactedTopicIsReadToItsEnd(t *testing.T) {
	t.Parallel()
	topic := testkafka.NewCompacted(t, numberedMessages(0, 2), 3)
	db := testdb.New(t, testdb.SQLite)
	folder := t.TempDir()
	wantRun(t, folder, "", "loader print "+topic.URL, exitDone, "{\"n\":0}\n{\"n\":1}\n")
	wantRun(t, folder, db.URL, "loader "+topic.URL+" --table t --column n:integer", exitDone)
	wantRows(t, db, "SELECT count(*), max(next_offset) FROM t, _loader_offsets", "2 5")

	// A follower that stopped short of the end would show a lag, and close no window.
	startDaemon(t, folder, db.URL, topic.URL+" --serve --table u --column n:integer --batch-time 50ms")
	const next = "SELECT next_offset FROM _loader_offsets WHERE table_name = 'u'"
	eventually(t, "the follower reached the end", func() bool { return number(db, next) == 5 })
	topic.Send(0, `{"n":5}`)
	eventually(t, "the next message was stored", func() bool { return number(db, next) == 6 })
	wantRows(t, db, "SELECT group_concat(n) FROM u", `"0,1,5"`)
}

func TestAnOpenTransactionAfterAnAbortedOneEndsATopic(t *testing.T) {
	t.Parallel()
	topic := testkafka.New(t, 1)
	topic.Send(0, `{"n":0}`)
	begin := func(id, value string) *kgo.Client {
		client := topic.Client(kgo.TransactionalID(topic.Name + id))
		if client.BeginTransaction() != nil || client.ProduceSync(t.Context(), kgo.StringRecord(value)).FirstErr() != nil {
			t.Fatal("the transaction failed")
		}
		return client
	}
	end := func(client *kgo.Client, commit kgo.TransactionEndTry, stable int64) {
		if err := client.EndTransaction(t.Context(), commit); err != nil {
			t.Fatal(err)
		}
		eventually(t, "the transaction had ended", func() bool {
			ends, _ := topic.Admin.ListCommittedOffsets(t.Context(), topic.Name)
			return ends[topic.Name][0].Offset == stable
		})
	}
	aborted := begin("a", `{"n":1}`)
	open := begin("b", `{"n":2}`)
	end(aborted, kgo.TryAbort, 2)

	db := testdb.New(t, testdb.SQLite)
	load := "loader " + topic.URL + " --table t --column n:integer"
	wantRun(t, t.TempDir(), db.URL, load, exitDone)
	end(open, kgo.TryCommit, 5)
	wantRun(t, t.TempDir(), db.URL, load, exitDone)
	wantRows(t, db, "SELECT group_concat(n), max(next_offset) FROM t, _loader_offsets", `"0,2" 5`)
}

func TestTheLimitOnAPublishedMessage(t *testing.T) {
	t.Parallel()
	limit := kfake.BrokerConfigs(map[string]string{"message.max.bytes": "3000000"})
	url := "kafka://" + testkafka.Fake(t, limit, kfake.SeedTopics(1, "t"))[0] + "/t"
	folder := t.TempDir()
	writeFile(t, filepath.Join(folder, "large"), strings.Repeat("x", 2_000_000))
	publish := "loader print --format lines --to " + url

	wantRun(t, folder, "", publish+" large", exitFailed, "2,000,000 bytes", "raise --kafka-max-message")
	wantRun(t, folder, "", publish+" large --kafka-max-message 2MB", exitDone, "published 1 message")
	wantRun(t, folder, "", "loader print --format lines "+url+" | tr -cd x | wc -c", exitDone, "2000000")
	wantRun(t, folder, "",
		"head -c 4000000 /dev/urandom | base64 | tr -d '\\n' | LOADER_KAFKA_MAX_MESSAGE=8MB "+publish+" -",
		exitFailed, "the broker takes less than --kafka-max-message", "max.message.bytes")
	wantRun(t, folder, "", publish+" large --kafka-max-message 1GB", exitUsage, "from 1KB to 256MB")
}

func TestSchemaRegistryFramingIsNamed(t *testing.T) {
	t.Parallel()
	topic := testkafka.New(t, 1)
	topic.Send(0, "\x00\x00\x00\x00\x07{\"n\":1}", "\x00\x00\x01\x86\xa1\x02\xff", "\x00\x00", `{"n":2}`)
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		wantRun(t, t.TempDir(), db.URL, "loader "+topic.URL+" --table t --column n:integer", exitRejected,
			"/0:0: starts with a Schema Registry header (schema id 7)",
			"/0:1: starts with a Schema Registry header (schema id 100001)",
			"/0:2: invalid JSON")
		wantRows(t, db, "SELECT n FROM t", "2")
	})
	wantRun(t, t.TempDir(), "", "loader distinct "+topic.URL+" --field n", exitRejected, "Schema Registry")
}

func TestASpentSequenceUsesUpNoMessage(t *testing.T) {
	t.Parallel()
	topic := testkafka.New(t, 1)
	db := testdb.New(t, testdb.Postgres)
	db.Exec(t, "CREATE SEQUENCE ids MAXVALUE 3")
	db.Exec(t, "CREATE TABLE t (id integer DEFAULT nextval('ids'), n integer PRIMARY KEY)")
	load := "loader " + topic.URL + " --table t"
	topic.Send(0, numberedMessages(0, 2)...)
	wantRun(t, t.TempDir(), db.URL, load, exitDone)

	const state = `SELECT next_offset, (SELECT count(*) FROM t), (SELECT count(*) FROM _loader_rejects)
		FROM _loader_offsets`
	topic.Send(0, numberedMessages(2, 6)...)
	wantRun(t, t.TempDir(), db.URL, load, exitFailed, "maximum value of sequence")
	wantRows(t, db, state, "2 2 0")

	db.Exec(t, "ALTER SEQUENCE ids NO MAXVALUE")
	wantRun(t, t.TempDir(), db.URL, load, exitDone)
	wantRows(t, db, state, "6 6 0")
}

func TestATableThatAFileMakesKeepsWhereItsTopicBegan(t *testing.T) {
	t.Parallel()
	topic := testkafka.New(t, 1)
	db := testdb.New(t, testdb.SQLite)
	load := "loader " + topic.URL + " --table t --column n:integer"
	wantRun(t, t.TempDir(), db.URL, load+" && printf 'n\\n1\\n' | loader - --table t", exitDone)
	topic.Send(0, numberedMessages(0, 2)...)
	topic.Expire(0, 1)
	wantRun(t, t.TempDir(), db.URL, load, exitFailed, "offsets 0 to 0 expired")
}
