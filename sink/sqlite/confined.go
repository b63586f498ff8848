package sqlite

import (
	"context"
	"slices"
	"strings"

	"github.com/mattn/go-sqlite3"

	"github.com/loader/loader/sink"
)

func (db *database) Confined(ctx context.Context, statement string, visit visitor) error {
	c, err := db.connectReader()
	if err != nil {
		return err
	}
	defer c.close()

	c.native.SetLimit(sqlite3.SQLITE_LIMIT_LENGTH, sink.MaxConfinedRow)
	c.native.RegisterAuthorizer(authorize)
	return c.Query(ctx, statement, nil, visit)
}

var (
	// harmlessPragmas only describe the schema. Some others act on the whole process, as soon as they are compiled.
	harmlessPragmas = []string{
		"table_info", "table_xinfo", "table_list", "index_list", "index_info", "index_xinfo", "foreign_key_list",
	}
	// unsafeFunctions can run native code.
	unsafeFunctions = []string{"load_extension", "fts3_tokenizer"}
)

// authorize is asked about each thing that a statement would do. The action decides which argument names that thing.
func authorize(action int, pragma, function, _ string) int {
	switch {
	case action == sqlite3.SQLITE_PRAGMA && !slices.Contains(harmlessPragmas, strings.ToLower(pragma)):
		return sqlite3.SQLITE_DENY
	case action == sqlite3.SQLITE_FUNCTION && slices.Contains(unsafeFunctions, function):
		return sqlite3.SQLITE_DENY
	default:
		return sqlite3.SQLITE_OK
	}
}
