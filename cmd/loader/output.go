package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"

	"github.com/spf13/cobra"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/tool/render"
)

func (a *app) formatFlags(cmd *cobra.Command, usual string) {
	cmd.Flags().StringVar(&a.to, "to", "", "print in this `FORMAT`: table, csv, excel, json, jsonl or lines (default "+usual+")")
	complete(cmd, "to", "table", "csv", "excel", "json", "jsonl", "lines")
	a.jsonFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("to", "json")
}

func (a *app) format() render.Format {
	if a.json {
		return render.JSON
	}
	return cmp.Or(render.Format(a.to), render.Table)
}

// printRows prints what produce writes, in the format that was asked for.
func (a *app) printRows(produce func(write func(*batcher.Batch) error) error) error {
	out := bufio.NewWriter(a.stdout)
	w, err := render.New(out, a.format())
	if err != nil {
		return fault.Usage("--to: %w", err)
	}
	if err := produce(w.Write); err != nil {
		return err
	}
	note, err := w.Close()
	if err = cmp.Or(err, out.Flush()); note != "" {
		a.tell("note", note)
	}
	return err
}

func printJSON[T any](out io.Writer, value T) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
