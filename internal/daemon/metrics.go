package daemon

import (
	"context"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/stream"
	"github.com/loader/loader/sink"
)

// Metrics are labelled by job and never by table or file, whose number has no bound.
type Metrics struct {
	*prometheus.Registry
	db sink.DB

	runs, rows, readRows, readBytes, spilled, late *prometheus.CounterVec
	runSeconds, taskSeconds                        *prometheus.HistogramVec
	lastSuccess, waiting                           *prometheus.GaugeVec
}

// jobLabel is not "job", which Prometheus gives to the target.
const jobLabel = "loader_job"

func newMetrics(d *Daemon) *Metrics {
	m := &Metrics{Registry: prometheus.NewRegistry(), db: d.DB}
	m.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(m)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, append(labels, jobLabel))
	}
	gauge := func(name, help string) *prometheus.GaugeVec {
		return add.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, []string{jobLabel})
	}
	seconds := func(name, help, label string, least float64) *prometheus.HistogramVec {
		return add.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(least, 4, 10)}, []string{label})
	}
	m.runs = counter("loader_runs_total", "Runs, by how they ended.", "status")
	m.rows = counter("loader_rows_total", "Rows of the runs that were done, by what became of them.", "outcome")
	m.readRows = counter("loader_read_rows_total", "Rows read, by any run.")
	m.readBytes = counter("loader_read_bytes_total", "Bytes read, before they are unpacked.")
	m.spilled = counter("loader_spilled_bytes_total", "Bytes spilled to temporary files.")
	m.late = counter("loader_late_events_total", "Events that came after their windows had closed.")
	m.runSeconds = seconds("loader_run_duration_seconds", "How long runs took.", jobLabel, 0.01)
	m.taskSeconds = seconds("loader_task_duration_seconds", "How long tasks took, by stage.", "stage", 0.00001)
	m.lastSuccess = gauge("loader_job_last_success_timestamp_seconds", "When the job last had a run that was done, or 0.")
	m.waiting = gauge("loader_watched_files_waiting", "Complete files that have yet to be loaded.")
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "loader_queue_depth", Help: "Runs that wait for their turn."}, func() float64 {
		_, depth := d.Queue.Active()
		return float64(depth)
	})
	m.start("")
	for name := range d.Jobs.Named {
		m.start(name)
		m.lastSuccess.WithLabelValues(name)
	}
	return m
}

// start shows a job's counters at 0, so that their first rise has something to rise from.
func (m *Metrics) start(job string) {
	for _, status := range []catalog.Status{catalog.Committed, catalog.Failed, catalog.Refused} {
		m.runs.WithLabelValues(string(status), job)
	}
	for outcome := range new(catalog.Counts).Outcomes() {
		m.rows.WithLabelValues(outcome, job)
	}
	for _, counter := range []*prometheus.CounterVec{m.readRows, m.readBytes, m.spilled, m.late} {
		counter.WithLabelValues(job)
	}
}

func (m *Metrics) watchStream(job string, meter *stream.Meter) {
	add := promauto.With(prometheus.WrapRegistererWith(prometheus.Labels{jobLabel: job}, m))
	add.NewCounterFunc(prometheus.CounterOpts{Name: "loader_topic_messages_total", Help: "Messages that this daemon has stored."},
		func() float64 { return float64(meter.Now().Messages) })
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "loader_topic_messages_per_second", Help: "Their rate, over the last few seconds."},
		func() float64 { return meter.Now().Rate })
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "loader_topic_lag", Help: "Offsets of the whole topic that have yet to be stored."},
		func() float64 { return float64(meter.Now().Lag) })
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "loader_topic_failing", Help: "1 while reading or storing fails, and is tried again."},
		func() float64 { return float64(min(len(meter.Now().Error), 1)) })
}

func (m *Metrics) observeTask(task engine.Task) {
	stage := task.Stage
	if kind, _, _ := strings.Cut(stage, " "); kind == "read" || kind == "drop" { // the rest can come from a request
		stage = kind
	}
	m.taskSeconds.WithLabelValues(stage).Observe(task.Duration.Seconds())
}

func (m *Metrics) observeRun(about About, r *catalog.Report) {
	m.runs.WithLabelValues(string(r.Status), about.Job).Inc()
	m.runSeconds.WithLabelValues(about.Job).Observe(float64(r.DurationMS) / 1000)
	m.readRows.WithLabelValues(about.Job).Add(float64(r.Read))
	m.readBytes.WithLabelValues(about.Job).Add(float64(r.ReadBytes))
	m.spilled.WithLabelValues(about.Job).Add(float64(r.SpilledBytes))
	m.late.WithLabelValues(about.Job).Add(float64(r.Late))
	for outcome, count := range r.Outcomes() {
		if r.Status == catalog.Committed || r.Status == catalog.Skipped {
			m.rows.WithLabelValues(outcome, about.Job).Add(float64(count))
		}
	}
}

// Refresh reads the jobs' last successes from the database, where they outlast a restart. If that is away, they stay as they were.
func (m *Metrics) Refresh(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	_ = m.db.Read(ctx, "", func(s sink.Snapshot) error {
		memories, err := catalog.AllMetadata(ctx, s)
		latest := map[string]int64{}
		for _, memory := range memories {
			for job, at := range memory.Succeeded {
				latest[job] = max(latest[job], at.UnixMilli())
			}
		}
		for job, at := range latest {
			m.lastSuccess.WithLabelValues(job).Set(float64(at) / 1000)
		}
		return err
	})
}
