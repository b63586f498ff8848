package engine

import (
	"slices"
	"time"
)

// Task is one stage's work on one batch, or on one partition of a sort.
type Task struct {
	Stage string
	// Partition counts the stream's lanes, and Batch the batches in one.
	Partition, Batch int
	// Created is when its input was ready, and Scheduled when a worker took it up.
	Created, Scheduled time.Time
	Duration           time.Duration
	RowsIn, RowsOut    int
}

func newTask(stage string, at position, created, start time.Time) Task {
	return Task{Stage: stage, Partition: at.lane, Batch: at.batch, Created: created, Scheduled: start, Duration: time.Since(start)}
}

// Total sums up the tasks of one stage.
type Total struct {
	Stage                  string
	Inputs                 []string // the stages that fed it
	Tasks, RowsIn, RowsOut int64
	Waited, Worked         time.Duration
}

// Totals returns the sums so far, in the order in which the stages first finished a task.
func (g *Graph) Totals() []Total {
	reply := make(chan []Total)
	g.monitor.queue <- finished{reply: reply}
	totals := <-reply
	for i := range totals {
		totals[i].Inputs = g.inputsOf(totals[i].Stage, totals)
	}
	return totals
}

// finished is a task, or else a request for the totals of all that were queued before it.
type finished struct {
	Task
	reply chan<- []Total
}

// monitor takes the bookkeeping, and any writing of a log, off the workers.
type monitor struct {
	queue chan finished
	done  chan struct{}
}

func startMonitor(onTask func(Task)) *monitor {
	m := &monitor{make(chan finished, 256), make(chan struct{})}
	go func() {
		defer close(m.done)
		var totals []Total
		for task := range m.queue {
			if task.reply != nil {
				task.reply <- slices.Clone(totals)
				continue
			}
			if totals = addTask(totals, task.Task); onTask != nil {
				onTask(task.Task)
			}
		}
	}()
	return m
}

func addTask(totals []Total, task Task) []Total {
	i := slices.IndexFunc(totals, func(t Total) bool { return t.Stage == task.Stage })
	if i < 0 {
		i, totals = len(totals), append(totals, Total{Stage: task.Stage})
	}
	t := &totals[i]
	t.Tasks++
	t.RowsIn += int64(task.RowsIn)
	t.RowsOut += int64(task.RowsOut)
	t.Waited += task.Scheduled.Sub(task.Created)
	t.Worked += task.Duration
	return totals
}

func (m *monitor) stop() {
	close(m.queue)
	<-m.done
}
