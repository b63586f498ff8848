package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Flags that are settings have no variable and no default here: package config
// reads those that were given, by name, over the other sources.

func (a *app) loadFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.String("table", "", "the table's `NAME`, or schema.table (default: from the first file's name)")
	f.StringSlice("key", nil, "the `COLUMNS` that identify a row (default: the table's key, else sku)")
	choice(cmd, "mode", "`MODE`: merge, sync, append or replace (default: merge with a key, else append)", "merge", "sync", "append", "replace")
	f.Bool("dry-run", false, "do the run, show what it changes, and roll it back")
	choice(cmd, "blank", "`WHAT` an empty cell means: null, or keep the stored value (default null)", "null", "keep")
	f.String("max-rejects", "", "refuse a run that rejects more than `N` or N% of its rows")
	f.String("max-deletes", "", "refuse a run that deletes more than `N` or N% of the table")
	cascadeFlag(cmd)
	f.Bool("force", false, "append content that was appended before, or start on a topic whose first messages lack a named column")
	f.Int("keep-runs", 0, "keep undo data and rejects for the table's last `N` runs (default 30)")
	f.String("id-column", "", "a new table's `NAME` for _id")
	f.String("line-column", "", "a new table's `NAME` for _line")
	f.String("run-column", "", "a new table's `NAME` for _run")
	a.reportFlags(cmd)
	a.explainFlag(cmd)
	a.inputFlags(cmd)
	followFlags(cmd)
	groupFlags(cmd)
	tuningFlags(cmd)
}

func followFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.BoolP("follow", "f", false, "go on reading a topic until Ctrl-C, and not only to its present end")
	f.Int("batch-messages", 0, "end a topic's batch at `N` messages (default 50000)")
	f.String("batch-time", "", "or after this `TIME` (default 1s)")
	f.Bool("allow-gaps", false, "go on although messages expired before they were read")
}

func groupFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.String("group", "", "the `NAME` of the consumer group that shares a followed topic (default: the table's own)")
	f.String("session-timeout", "", "the group gives up on a silent member after this `TIME` (default 15s)")
}

func remoteFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.Bool("kafka-tls", false, "reach Kafka by TLS")
	f.String("kafka-ca", "", "and trust the certificates in this `FILE`, in place of the system's")
	f.String("kafka-cert", "", "and show the certificate in this `FILE`")
	f.String("kafka-key", "", "whose key is in this `FILE`")
	choice(cmd, "kafka-sasl", "log in by this `MECHANISM`: plain, scram-sha-256 or scram-sha-512", "plain", "scram-sha-256", "scram-sha-512")
	f.String("kafka-user", "", "as the user of this `NAME`, with the password in LOADER_KAFKA_PASSWORD")
	f.String("s3-endpoint", "", "the `URL` of an S3 server (default: AWS_ENDPOINT_URL, else Amazon's)")
}

func cascadeFlag(cmd *cobra.Command) {
	cmd.Flags().Bool("cascade", false, "allow deletes that reach other tables, which undo cannot restore")
}

func (a *app) reportFlags(cmd *cobra.Command) {
	a.jsonFlag(cmd)
	cmd.Flags().IntVar(&a.samples, "samples", 5, "show up to `N` rejects, and any changes of each kind")
}

func (a *app) jsonFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.json, "json", false, "print JSON")
}

func (a *app) explainFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.explain, "explain", false, "print the stages, and run nothing")
}

func (a *app) inputFlags(cmd *cobra.Command) {
	a.stageFlags(cmd)
	f := cmd.Flags()
	f.StringArray("column", nil, "declare a column as `NAME:TYPE`: text, integer, decimal, boolean, date, timestamp, timestamptz or json")
	f.StringSlice("drop", nil, "leave these `COLUMNS` out, after all the stages")
	f.Int("footer", 0, "leave out the last `N` lines that are not blank, such as totals")
	dialectFlags(cmd)
}

func dialectFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.String("date-format", "", "the order of dates, as a `PATTERN` such as DD/MM/YYYY (default: what the file proves)")
	f.StringArray("null", nil, "read this `TEXT` as NULL too")
	choice(cmd, "decimal", "the decimal `MARK`: . or , (default: what the file proves)", "point", "comma")
	choice(cmd, "format", "`FORMAT` of the files: csv, jsonl, json or lines (default: detected)", "csv", "jsonl", "json", "lines")
	f.String("encoding", "", "the text's `ENCODING`, such as windows-1252 (default UTF-8)")
	f.String("delimiter", "", "the `CHAR` between cells, or tab (default: detected)")
	f.String("quote", "", "the `CHAR` around cells, or none (default: detected)")
	f.String("escape", "", "the `CHAR` that escapes a quote, or none (default: detected)")
	f.Int("skip", 0, "skip `N` lines above the header (default: detected)")
	f.Bool("no-header", false, "the first row is data: name the columns column_1, column_2...")
	f.String("max-record", "", "the `SIZE` of the longest record (default 16MB)")
	remoteFlags(cmd)
}

func tuningFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.String("memory", "", "hold this `SIZE` of rows, then spill to disk (default 1GB, less in a small container)")
	f.String("temp-dir", "", "spill to this `FOLDER` (default: the system's)")
	f.Int("workers", 0, "run `N` tasks at once (default: the CPUs available)")
	f.Int("batch-size", 0, "put at most `N` rows in a batch (default 8192)")
	f.Int("max-batches", 0, "keep at most `N` batches in flight (default: 4 a worker)")
	f.Int("fan-in", 0, "merge at most `N` spilled runs at once (default 256)")
	f.Bool("plain-sql", false, "use only SQL, and never read or write the pages of a SQLite file directly")
	f.String("metrics-log", "", "write a line of JSON to this `FILE` for each task")
}

func servingFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.String("listen", "", "serve at this `ADDRESS`; any but loopback needs a token (default "+defaultListen+")")
	f.String("token", "", "the `SECRET` that requests must have, of 12 characters or more; prefer LOADER_TOKEN (default: none on loopback, else a new one)")
	f.StringSlice("allow-host", nil, "answer to these host `NAMES`, besides localhost and addresses")
	f.String("watch", "", "load the files that arrive under this `PATTERN`, such as 'incoming/*.csv' or 's3://BUCKET/in/*.csv'")
	f.String("settle", "", "a watched file is complete after this `TIME` with no change (default 5s)")
	f.String("marker", "", "and only once there is a file of its name plus this `SUFFIX`, such as .ready")
	f.String("done-dir", "", "move loaded files to this `FOLDER` (default: done, in the watched one)")
	f.String("failed-dir", "", "move files that failed to this `FOLDER` (default: failed, in the watched one)")
	f.String("max-upload", "", "the `SIZE` of the largest upload (default 1GB)")
	f.Int("max-queue", 0, "let at most `N` submitted runs wait (default 16)")
	f.String("query-db", "", "the `URL` that the SQL console uses, for a role of its own (default: --db)")
	f.Int("query-rows", 0, "the SQL console shows at most `N` rows (default 1000)")
	f.String("query-timeout", "", "stop a query or a page after this `TIME` (default 30s)")
	f.String("grace", "", "on SIGTERM, give a run this `TIME` to finish before it is rolled back (default 20s)")
	choice(cmd, "log-format", "log in this `FORMAT`: text or json (default text)", "text", "json")
}

// hideFlags keeps the flags so far out of the help, where another command lists them.
func hideFlags(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(f *pflag.Flag) { f.Hidden = true })
}

// serveFlag adds --serve, and unlisted the flags of the daemon.
func (a *app) serveFlag(cmd *cobra.Command) {
	servingFlags(cmd)
	hideFlags(cmd)
	cmd.Flags().BoolVar(&a.thenServe, "serve", false, `also run the daemon, during the load and after it; takes the flags of "loader serve"`)
}

// choice adds a flag whose values the shell can complete.
func choice(cmd *cobra.Command, name, usage string, values ...string) {
	cmd.Flags().String(name, "", usage)
	complete(cmd, name, values...)
}

func complete(cmd *cobra.Command, flag string, values ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}
