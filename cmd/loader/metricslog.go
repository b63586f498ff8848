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

// taskLine is one line of the log. Its times are in microseconds.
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
	return &metricsLog{file: file, out: bufio.NewWriter(file)}, nil
}

func (m *metricsLog) write(task engine.Task) {
	// A bufio.Writer keeps its first error, so close returns it.
	_ = printJSON(m.out, taskLine{
		Stage:       task.Stage,
		Partition:   task.Partition,
		Batch:       task.Batch,
		CreatedUS:   task.Created.UnixMicro(),
		ScheduledUS: task.Scheduled.UnixMicro(),
		DurationUS:  task.Duration.Microseconds(),
		RowsIn:      task.RowsIn,
		RowsOut:     task.RowsOut,
	})
}

func (m *metricsLog) close() error {
	flushErr := m.out.Flush()
	closeErr := m.file.Close()
	return errors.Join(flushErr, closeErr)
}
