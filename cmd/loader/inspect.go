package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/internal/tool/inspect"
	"github.com/loader/loader/internal/tool/render"
)

func (a *app) inspectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "inspect FILE",
		Short: "Show a file's dialect, columns and candidate keys",
		Long: `Read a whole file as a first load would, and show its dialect, each column's
type, nulls, distinct values and range, its candidate keys, and the command
that would load it. No database is opened.`,
		Example: "  loader inspect catalogue.csv",
		Args:    cobra.MaximumNArgs(1),
		RunE:    a.action(a.inspect),
	}
	cmd.Flags().StringSlice("key", nil, "try these `COLUMNS` as the key")
	a.reportFlags(cmd)
	a.inputFlags(cmd)
	tuningFlags(cmd)
	return cmd
}

func (a *app) inspect(cmd *cobra.Command, args []string) error {
	if err := a.useFiles(args); err != nil {
		return err
	}
	if len(a.settings.Files) > 1 {
		return fault.Usage("the job has several files: name the one to inspect")
	}
	report, err := inspect.Run(cmd.Context(), inspect.Job{
		Runtime: a.runtime, Spec: a.spec(), Key: a.settings.Key,
		Reserved: a.db.Dialect().Traits().Reserved, DecimalColumn: a.db.Dialect().NewColumn("", batcher.TypeDecimal),
		Samples: a.samples,
	})
	if err != nil {
		return err
	}
	command := a.loadLine(cmd.Flags(), report.Key)
	if a.json {
		return printJSON(a.stdout, struct {
			*inspect.Report
			Command string `json:"command"`
		}{report, command})
	}
	var p page
	p.file(report)
	if err := columnGrid(report.Columns).Flush(&p); err != nil {
		return err
	}
	p.keys(report.Keys)
	p.line("Load it with: %s", command)
	err = p.print(a.stdout)
	for _, note := range report.Notes {
		a.tell("note", note)
	}
	a.tellRejects(report.Rejects)
	return err
}

func (p *page) file(r *inspect.Report) {
	p.line("%s: %s, %s, and %s that cannot be read", r.File, strings.ToUpper(string(r.Format)), english.Plural(int(r.Rows), "row", ""), humanize.Comma(r.Rejected))
	if d := r.Dialect; d != nil {
		parts := []string{}
		for _, part := range [][2]string{{"delimiter", d.Delimiter}, {"quote", d.Quote}, {"escape", d.Escape}, {"decimal mark", d.Decimal}} {
			if part[1] != "" {
				parts = append(parts, fmt.Sprintf("%s %q", part[0], part[1][0]))
			}
		}
		header := "no header"
		if d.Header {
			header = fmt.Sprint("header on line ", d.Skip+1)
		}
		p.line("Dialect: %s, %s", strings.Join(parts, ", "), header)
	}
	p.line("")
}

func columnGrid(list []inspect.Column) *render.Grid {
	const most = 24
	short := func(value *string) string {
		switch {
		case value == nil:
			return ""
		case len([]rune(*value)) > most+1:
			return string([]rune(*value)[:most]) + "…"
		default:
			return *value
		}
	}
	grid := &render.Grid{Right: map[int]bool{2: true, 3: true}}
	grid.Add("column", "type", "nulls", "~distinct", "min", "max")
	for _, c := range list {
		if c.Type == batcher.TypeUnknown {
			c.Type = "(empty)"
		}
		grid.Add(c.Name, string(c.Type), humanize.Comma(c.Nulls), humanize.Comma(c.Distinct), short(c.Min), short(c.Max))
	}
	return grid
}

func (p *page) keys(keys []inspect.Key) {
	var parts []string
	for _, key := range keys {
		verdict := "unique"
		if key.Duplicates > 0 {
			verdict = humanize.Comma(key.Duplicates) + " repeated"
		}
		parts = append(parts, fmt.Sprintf("%s (%s)", strings.Join(key.Columns, ","), verdict))
	}
	if p.line(""); parts == nil {
		parts = []string{"none found"}
	}
	p.line("Candidate keys: %s", strings.Join(parts, "; "))
}

// loadLine returns the command that loads the file as it was inspected.
func (a *app) loadLine(flags *pflag.FlagSet, key []string) string {
	file := a.settings.Files[0]
	if file != "-" && strings.HasPrefix(file, "-") {
		file = "./" + file
	}
	words := []string{"loader", "load", shellWord(file)}
	if file == "-" && a.settings.Table == "" {
		words = append(words, "--table NAME")
	}
	switch {
	case key == nil:
		words = append(words, "--mode append")
	case len(a.settings.Key) == 0 && !slices.Equal(key, []string{columns.DefaultKey}):
		words = append(words, "--key "+shellWord(strings.Join(key, ",")))
	}
	flags.Visit(func(f *pflag.Flag) {
		values := []string{fault.Redact(f.Value.String())}
		if list, ok := f.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			switch {
			case f.Name == "json" || f.Name == "samples" || isStageFlag(f):
			case f.NoOptDefVal != "":
				words = append(words, strings.TrimSuffix("--"+f.Name+"="+value, "=true"))
			default:
				words = append(words, "--"+f.Name, shellWord(value))
			}
		}
	})
	return strings.Join(append(words, a.stages.words...), " ")
}

var plainWord = regexp.MustCompile(`^[\pL\pN_./,:@+-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
