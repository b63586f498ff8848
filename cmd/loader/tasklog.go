package main

import (
	"bufio"
	"errors"
	"os"

	"github.com/loader/loader/engine"
)

// metricsLog writes a line of JSON for each task.
type metricsLog struct {
	file *os.File
	out  *bufio.Writer
}

type taskLine struct {
	Stage       string `json:"stage"`
	Partition   int    `json:"partition"`
	Batch       int    `json:"batch"`
	CreatedUS   int64  `json:"created_us"`
	ScheduledUS int64  `json:"scheduled_us"`
	DurationUS  int64  `json:"duration_us"`
	RowsIn      int    `json:"rows_in"`
	RowsOut     int    `json:"rows_out"`
}

func openMetricsLog(path string) (*metricsLog, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	return &metricsLog{file, bufio.NewWriter(file)}, nil
}

func (m *metricsLog) write(t engine.Task) {
	// An error sticks, and close returns it.
	_ = printJSON(m.out, taskLine{t.Stage, t.Partition, t.Batch, t.Created.UnixMicro(), t.Scheduled.UnixMicro(), t.Duration.Microseconds(), t.RowsIn, t.RowsOut})
}

func (m *metricsLog) close() error { return errors.Join(m.out.Flush(), m.file.Close()) }
