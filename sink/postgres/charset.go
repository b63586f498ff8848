package postgres

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"strconv"
	"sync"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/loader/loader/batcher"
)

// A connection always speaks UTF-8, and the server refuses a whole statement for one character that its own encoding
// lacks. A user's row is rejected for that. But the loader's records must hold any file's name and any reason, so
// there such a character is stored as in <U+20AC>, and read back as itself.

// codeUntranslatable is the SQLSTATE code for a character that an encoding lacks.
const codeUntranslatable = "22P05"

// isNarrow reports whether a server's encoding lacks some characters. SQL_ASCII stores any bytes as they come.
func isNarrow(encoding string) bool { return encoding != "UTF8" && encoding != "SQL_ASCII" }

// charset remembers which characters a database has. It is safe for concurrent use.
type charset struct {
	mu    sync.Mutex
	known map[rune]bool
}

func (s *charset) lookUp(r rune) (has, known bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	has, known = s.known[r]
	return has, known
}

func (s *charset) remember(r rune, has bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.known[r] = has
}

// canStore asks the server about each character once, since only it has the tables of all its encodings.
func (c *connection) canStore(ctx context.Context, r rune) (bool, error) {
	if r < utf8.RuneSelf {
		return true, nil
	}
	if has, known := c.charset.lookUp(r); known {
		return has, nil
	}

	const probe = "SAVEPOINT probe; SELECT convert_from(decode('%x', 'hex'), 'UTF8') IS NULL; RELEASE probe"
	err := c.exec(ctx, fmt.Sprintf(probe, string(r)))
	has := err == nil
	if hasCode(err, codeUntranslatable) {
		err = c.exec(ctx, "ROLLBACK TO probe; RELEASE probe")
	}
	if err != nil {
		return false, err
	}
	c.charset.remember(r, has)
	return has, nil
}

const escapeStart = "<U+"

// escape spells out the characters of a text that the server lacks, and a < that would be taken for the start of one.
func (c *connection) escape(ctx context.Context, v batcher.Value) (batcher.Value, error) {
	if v.Kind != batcher.Text {
		return v, nil
	}
	text := v.Data()
	escaped := []byte{}
	for i, r := range string(text) {
		has, err := c.canStore(ctx, r)
		if err != nil {
			return v, err
		}
		if has && !bytes.HasPrefix(text[i:], []byte(escapeStart)) {
			escaped = utf8.AppendRune(escaped, r)
		} else {
			escaped = fmt.Appendf(escaped, escapeStart+"%04X>", r)
		}
	}
	return batcher.DataValue(batcher.Text, escaped), nil
}

// escapeAll escapes copies of a statement's arguments.
func (c *connection) escapeAll(ctx context.Context, args []batcher.Value) ([]batcher.Value, error) {
	escaped := make([]batcher.Value, len(args))
	for i, arg := range args {
		var err error
		if escaped[i], err = c.escape(ctx, arg); err != nil {
			return nil, err
		}
	}
	return escaped, nil
}

// escapeRows escapes copies of rows for one of the loader's own tables, but for the values that it stores as bytes.
func (c *connection) escapeRows(ctx context.Context, quoted string, rows []batcher.Row) ([]batcher.Row, error) {
	if c.charset == nil {
		return rows, nil
	}
	table, err := c.pg.Prepare(ctx, "", "TABLE "+quoted, nil)
	if err != nil {
		return nil, explain(ctx, err)
	}
	escaped := batcher.New(nil)
	var values []batcher.Value
	for _, row := range rows {
		values = row.AppendValues(values[:0], len(table.Fields))
		for i, field := range table.Fields {
			if field.DataTypeOID != pgtype.TextOID {
				continue
			}
			if values[i], err = c.escape(ctx, values[i]); err != nil {
				return nil, err
			}
		}
		escaped.Add(0, nil, values...)
	}
	return escaped.Rows, nil
}

var escapedCharacter = regexp.MustCompile(`<U\+[0-9A-F]{4,6}>`)

// decodeEscaped is decodeText for the loader's own tables, and undoes escape.
func decodeEscaped(oid uint32, text []byte) batcher.Value {
	if oid == pgtype.TextOID && bytes.Contains(text, []byte(escapeStart)) {
		text = escapedCharacter.ReplaceAllFunc(text, unescapeCharacter)
	}
	return decodeText(oid, text)
}

func unescapeCharacter(escaped []byte) []byte {
	code, _ := strconv.ParseInt(string(escaped[len(escapeStart):len(escaped)-1]), 16, 32)
	return utf8.AppendRune(nil, rune(code))
}
