package main

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// topicAnnotation is the key under which a flag has the heading that the help lists it under.
const topicAnnotation = "topic"

// endTopic gives a heading to the flags that have been added since the last one was given.
func endTopic(cmd *cobra.Command, heading string) {
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if f.Annotations[topicAnnotation] == nil {
			cobra.CheckErr(cmd.Flags().SetAnnotation(f.Name, topicAnnotation, []string{heading}))
		}
	})
}

// groupFlagsByTopic makes a command's help list its flags under their headings.
func groupFlagsByTopic(cmd *cobra.Command) {
	cobra.AddTemplateFunc("flagsByTopic", flagsByTopic)
	const plainList = "Flags:\n{{.LocalFlags.FlagUsages | trimTrailingWhitespaces}}"
	cmd.SetUsageTemplate(strings.Replace(cmd.UsageTemplate(), plainList, "{{flagsByTopic .LocalFlags}}", 1))
}

func flagsByTopic(flags *pflag.FlagSet) string {
	var headings []string
	sets := map[string]*pflag.FlagSet{}
	flags.VisitAll(func(f *pflag.Flag) {
		if f.Hidden {
			return
		}
		heading := "Other flags"
		if topic := f.Annotations[topicAnnotation]; topic != nil {
			heading = topic[0]
		}
		if sets[heading] == nil {
			headings = append(headings, heading)
			sets[heading] = &pflag.FlagSet{SortFlags: false}
		}
		sets[heading].AddFlag(f)
	})

	var sections []string
	for _, heading := range headings {
		sections = append(sections, heading+":\n"+strings.TrimRight(sets[heading].FlagUsages(), "\n"))
	}
	return strings.Join(sections, "\n\n")
}
