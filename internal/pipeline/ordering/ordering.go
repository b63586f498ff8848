// Package ordering turns values into keys whose bytes sort as the values do.
package ordering

import (
	"strings"
)

// Column is one column to sort by.
type Column struct {
	Name                      string
	Numeric, Date, Descending bool
}

// parseColumn reads COLUMN[:numeric|:date][:desc], in which the column's name may have colons of its own.
func parseColumn(text string) Column {
	c := Column{Name: text}
	for {
		colon := strings.LastIndexByte(c.Name, ':')
		if colon < 0 {
			return c
		}
		switch strings.ToLower(c.Name[colon+1:]) {
		case "desc":
			c.Descending = true
		case "numeric":
			c.Numeric = true
		case "date":
			c.Date = true
		case "asc": // the default
		default:
			return c
		}
		c.Name = c.Name[:colon]
	}
}
