package main

import (
	"cmp"
	"io"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/spf13/cobra"

	"github.com/loader/loader/internal/platform/atomicfile"
	"github.com/loader/loader/internal/tool/sorting"
)

func (a *app) sortCommand() *cobra.Command {
	var job sorting.Job
	var output string
	cmd := &cobra.Command{
		Use:   "sort FILE...",
		Short: "Sort CSV, JSON Lines or plain lines of any size",
		Long: `Sort the records of the files within --memory, and write each as it was. Equal
records keep their order. Text compares byte by byte, and blanks come first.

With no --by, whole lines are compared, or all the columns of a .csv or .tsv file.`,
		Example: `  loader sort numbers.txt --numeric -o numbers.txt
  loader sort feed.csv --by brand,price:numeric:desc
  loader sort events.jsonl --by user --unique`,
		RunE: a.action(func(cmd *cobra.Command, args []string) error {
			if err := a.useFiles(args); err != nil {
				return err
			}
			job.Runtime = a.runtime
			job.Spec = a.spec()
			write := func(out io.Writer) error {
				notes, err := sorting.Run(cmd.Context(), job, out)
				for _, note := range notes {
					a.tell("note", note)
				}
				return err
			}
			if output == "" || output == "-" {
				return write(a.stdout)
			}
			return atomicfile.Write(output, compressed(output, write))
		}),
	}
	f := cmd.Flags()
	f.StringSliceVar(&job.By, "by", nil, "sort by `COLUMNS`, each NAME[:numeric|:date][:desc]; a plain line is called line")
	f.BoolVarP(&job.Numeric, "numeric", "n", false, "compare every column as a number")
	f.BoolVarP(&job.Unique, "unique", "u", false, "keep only the first record of each key")
	f.StringVarP(&output, "output", "o", "", "write `FILE`, which may be an input, whole or not at all")
	dialectFlags(cmd)
	tuningFlags(cmd)
	return cmd
}

// compressed packs what write writes as the file's name says.
func compressed(path string, write func(io.Writer) error) func(io.Writer) error {
	return func(out io.Writer) (err error) {
		var packer io.WriteCloser
		switch strings.ToLower(filepath.Ext(path)) {
		case ".gz":
			packer = gzip.NewWriter(out)
		case ".zst":
			if packer, err = zstd.NewWriter(out); err != nil {
				return err
			}
		default:
			return write(out)
		}
		return cmp.Or(write(packer), packer.Close())
	}
}
