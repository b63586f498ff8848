package engine

import (
	"slices"
	"time"
)

// Task is one stage's work on one batch, or on one partition of a sort.
type Task struct {
	Stage string
	// Partition numbers the stream's sources, and Batch the batches of one.
	Partition, Batch int
	// Created is when its input was ready, and Scheduled when a worker took it up.
	Created, Scheduled time.Time
	Duration           time.Duration
	RowsIn, RowsOut    int
}

// newTask describes a task that has just finished.
func newTask(stage string, at position, created, scheduled time.Time) Task {
	return Task{
		Stage:     stage,
		Partition: at.lane,
		Batch:     at.batch,
		Created:   created,
		Scheduled: scheduled,
		Duration:  time.Since(scheduled),
	}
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
	totals := g.monitor.totals()

	g.mu.Lock()
	defer g.mu.Unlock()
	for i, total := range totals {
		totals[i].Inputs = appendInputs(nil, g.nodes[total.Stage], totals)
	}
	return totals
}

// appendInputs adds the names of the nearest stages before n that have run.
func appendInputs(names []string, n *node, totals []Total) []string {
	for _, input := range n.inputs {
		switch {
		case indexOfStage(totals, input.name) < 0:
			names = appendInputs(names, input, totals)
		case !slices.Contains(names, input.name):
			names = append(names, input.name)
		}
	}
	return names
}

func indexOfStage(totals []Total, stage string) int {
	return slices.IndexFunc(totals, func(t Total) bool { return t.Stage == stage })
}

// monitor takes the bookkeeping, and any writing of a log, off the workers.
type monitor struct {
	queue chan message
	done  chan struct{}
}

// message is a finished task, or else a request for the totals of all that were queued before it.
type message struct {
	task  Task
	reply chan<- []Total
}

func startMonitor(onTask func(Task)) *monitor {
	m := &monitor{queue: make(chan message, 256), done: make(chan struct{})}
	go m.run(onTask)
	return m
}

func (m *monitor) run(onTask func(Task)) {
	defer close(m.done)
	var totals []Total
	for received := range m.queue {
		if received.reply != nil {
			received.reply <- slices.Clone(totals)
			continue
		}
		totals = addTask(totals, received.task)
		if onTask != nil {
			onTask(received.task)
		}
	}
}

func addTask(totals []Total, task Task) []Total {
	i := indexOfStage(totals, task.Stage)
	if i < 0 {
		i = len(totals)
		totals = append(totals, Total{Stage: task.Stage})
	}
	t := &totals[i]
	t.Tasks++
	t.RowsIn += int64(task.RowsIn)
	t.RowsOut += int64(task.RowsOut)
	t.Waited += task.Scheduled.Sub(task.Created)
	t.Worked += task.Duration
	return totals
}

func (m *monitor) record(task Task) { m.queue <- message{task: task} }

func (m *monitor) totals() []Total {
	reply := make(chan []Total)
	m.queue <- message{reply: reply}
	return <-reply
}

func (m *monitor) stop() {
	close(m.queue)
	<-m.done
}
