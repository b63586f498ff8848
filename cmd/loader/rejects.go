package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/tool/render"
)

func (a *app) rejectsCommand() *cobra.Command {
	var file string
	cmd := &cobra.Command{
		Use:   "rejects N",
		Short: "List a run's bad rows, or write them out for mending",
		Long: `List the rows that run N rejected, with file, line, reason and text.

--to csv writes the file's header and the rows exactly as they were, so that
they can be mended and loaded again. Rows from JSON come out as JSON. The other
formats give the list.`,
		Example: "  loader rejects 7\n  loader rejects 7 --to csv > mend.csv",
		Args:    oneArg("a run's number"), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.action(func(cmd *cobra.Command, args []string) error { return a.rejects(cmd.Context(), args[0], file) }),
	}
	a.formatFlags(cmd, "table")
	cmd.Flags().StringVar(&file, "file", "", "only the rejects from the file of this `NAME`")
	return cmd
}

// eachReject visits the rejects that were asked for.
type eachReject func(visit func(pipeline.Reject) error) error

func (a *app) rejects(ctx context.Context, arg, file string) error {
	r, err := a.findRun(ctx, arg)
	switch {
	case err != nil:
		return err
	case !r.KeepsRejects() && r.Rejected > 0:
		return fmt.Errorf("the rejects of run %d are no longer kept (see --keep-runs)", r.Number)
	case file != "" && !slices.ContainsFunc(r.Files, func(f catalog.File) bool { return f.Name == file }):
		return fault.Usage("run %d read no file %q (see loader runs %[1]d)", r.Number, file)
	}
	var kept int64
	each := func(visit func(pipeline.Reject) error) error {
		kept = 0
		return catalog.EachReject(ctx, a.db, r.Number, func(reject pipeline.Reject) error {
			if kept++; file != "" && reject.File != file {
				return nil
			}
			return visit(reject)
		})
	}
	if a.format() == render.CSV {
		err = a.writeForMending(r, each)
	} else {
		err = a.listRejects(each)
	}
	if err == nil && kept < r.Rejected {
		a.tell("note", fmt.Sprintf("run %d was not committed, and kept %d of its %d rejects", r.Number, kept, r.Rejected))
	}
	return err
}

func (a *app) listRejects(each eachReject) error {
	return a.printRows(func(write func(*batcher.Batch) error) error {
		schema := &batcher.Schema{Names: []string{"file", "line", "reason", "raw"}}
		if err := write(&batcher.Batch{Schema: schema}); err != nil {
			return err
		}
		return each(func(r pipeline.Reject) error {
			b := batcher.New(schema)
			defer b.Release()
			b.Add(0, nil, batcher.TextValue(r.File), batcher.IntegerValue(r.Line), batcher.TextValue(r.Reason), batcher.TextValue(r.Raw))
			return write(b)
		})
	})
}

func (a *app) writeForMending(r *catalog.Run, each eachReject) error {
	source, err := soleLayout(r, each)
	if err != nil {
		return err
	}
	out, formulas := bufio.NewWriter(a.stdout), false
	// An error in writing sticks, and Flush returns it.
	if source.Encoding != "" {
		_, _ = out.WriteString("\ufeff") // the text is UTF-8 now, whatever the job says
	}
	if source.Header != "" {
		_, _ = fmt.Fprintln(out, source.Header)
	}
	err = each(func(reject pipeline.Reject) error {
		for cell := range strings.FieldsFuncSeq(reject.Raw, func(c rune) bool { return strings.ContainsRune(",;\t|\"", c) }) {
			formulas = formulas || render.IsFormula([]byte(cell))
		}
		_, err := fmt.Fprintln(out, reject.Raw)
		return err
	})
	if source.Format != "csv" && r.Rejected > 0 {
		a.tell("note", "these rows are JSON, as their file was: save them as .jsonl")
	} else if formulas {
		a.tell("note", "a spreadsheet would run some of these cells as formulas: mend them in a text editor")
	}
	return cmp.Or(err, out.Flush())
}

// soleLayout returns a file whose header fits all the rejects.
func soleLayout(r *catalog.Run, each eachReject) (source catalog.File, err error) {
	if len(r.Files) > 0 {
		source = r.Files[0]
	}
	first := true
	err = each(func(reject pipeline.Reject) error {
		for _, f := range r.Files {
			switch {
			case f.Name != reject.File:
			case first:
				source, first = f, false
			case f.Header != source.Header:
				return fault.Usage("%s and %s have different headers (choose one with --file)", source.Name, f.Name)
			}
		}
		return nil
	})
	return source, err
}
