package sqlite

import (
	"context"
	"slices"
	"strings"

	"github.com/mattn/go-sqlite3"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
)

func (d *database) Read(ctx context.Context, table string, use func(sink.Snapshot) error) error {
	c, err := d.connectReader()
	if err != nil {
		return err
	}
	defer c.close()
	if err := c.exec(ctx, "BEGIN"); err != nil {
		return err
	}
	if table != "" {
		if _, err := sink.FindRelation(ctx, c, table); err != nil {
			return err
		}
	}
	return use(&transaction{connection: c, db: d, name: table})
}

// harmlessPragmas only describe the schema. Some others act on the whole process, and do so while they are compiled.
var harmlessPragmas = []string{"table_info", "table_xinfo", "table_list", "index_list", "index_info", "index_xinfo", "foreign_key_list"}

func (d *database) Confined(ctx context.Context, statement string, visit func(*batcher.Batch) error) error {
	c, err := d.connectReader()
	if err != nil {
		return err
	}
	defer c.close()
	c.SetLimit(sqlite3.SQLITE_LIMIT_LENGTH, sink.MaxConfinedRow)
	c.RegisterAuthorizer(func(action int, name, function, _ string) int {
		if action == sqlite3.SQLITE_PRAGMA && !slices.Contains(harmlessPragmas, strings.ToLower(name)) ||
			action == sqlite3.SQLITE_FUNCTION && (function == "load_extension" || function == "fts3_tokenizer") {
			return sqlite3.SQLITE_DENY
		}
		return sqlite3.SQLITE_OK
	})
	return c.Query(ctx, statement, nil, visit)
}
