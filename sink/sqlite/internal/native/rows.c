// Moves whole rows between SQLite and the layout of batcher.Row. Calls from Go
// cost more than SQLite's own work on a value, so these make one do for many.
#include <string.h>

#include "rows.h"

enum { ABSENT, NULL_, CELL, TEXT, NUMBER, JSON, BYTES, INTEGER, FLOAT, BOOLEAN }; // batcher.Kind
enum { HEADER = 20, SLOT = 8, SPAN_BITS = 30, SPAN_MASK = (1 << SPAN_BITS) - 1 };

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "rows are read and written in the machine's byte order");

#define TRANSIENT ((void (*)(void *))(intptr_t)-1)

// bind binds the listed values of a row to count parameters, of which the first has this number.
static int bind(sqlite3_stmt *stmt, int first, const uint8_t *row, const int32_t *values, int count, int copy) {
	uint32_t width = row[6] << 8 | row[7];
	const uint8_t *data = row + HEADER + SLOT * width;
	int status = SQLITE_OK;
	for (int i = 0; i < count && status == SQLITE_OK; i++) {
		uint64_t slot = 0;
		if ((uint32_t)values[i] < width) memcpy(&slot, row + HEADER + SLOT * values[i], SLOT);
		const uint8_t *value = data + (slot >> SPAN_BITS & SPAN_MASK);
		long long integer;
		double real;
		switch (slot >> 2 * SPAN_BITS) {
		case ABSENT:
		case NULL_:
			status = sqlite3_bind_null(stmt, first + i);
			break;
		case INTEGER:
		case BOOLEAN:
			memcpy(&integer, value, 8);
			status = sqlite3_bind_int64(stmt, first + i, integer);
			break;
		case FLOAT:
			memcpy(&real, value, 8);
			status = sqlite3_bind_double(stmt, first + i, real);
			break;
		case BYTES:
			status = sqlite3_bind_blob(stmt, first + i, value, slot & SPAN_MASK, copy ? TRANSIENT : 0);
			break;
		default:
			status = sqlite3_bind_text(stmt, first + i, (const char *)value, slot & SPAN_MASK, copy ? TRANSIENT : 0);
		}
	}
	return status;
}

// loader_bind binds copies of the listed values of a row.
int loader_bind(sqlite3_stmt *stmt, const uint8_t *row, const int32_t *values, int count) {
	return bind(stmt, 1, row, values, count, 1);
}

// run_and_unbind runs a statement if its binding succeeded. Its values were not copied, and C may not keep Go's memory.
static int run_and_unbind(sqlite3_stmt *stmt, int status) {
	if (status == SQLITE_OK) {
		sqlite3_step(stmt);
		status = sqlite3_reset(stmt);
	}
	sqlite3_clear_bindings(stmt);
	return status;
}

// loader_run runs a statement with the listed values of a row.
int loader_run(sqlite3_stmt *stmt, const uint8_t *row, const int32_t *values, int count) {
	return run_and_unbind(stmt, bind(stmt, 1, row, values, count, 0));
}

// loader_run_pair runs a statement with the listed values of one row, and then those of another.
int loader_run_pair(sqlite3_stmt *stmt, const uint8_t *a, const int32_t *a_values, int a_count,
		const uint8_t *b, const int32_t *b_values, int b_count) {
	int status = bind(stmt, 1, a, a_values, a_count, 0);
	if (status == SQLITE_OK) status = bind(stmt, 1 + a_count, b, b_values, b_count, 0);
	return run_and_unbind(stmt, status);
}

// pack writes the current row behind its length if there is room, and returns the room that it needs.
static int64_t pack(sqlite3_stmt *stmt, uint32_t width, int utf8, int64_t line, uint8_t *out, int64_t room) {
	int64_t start = 4 + HEADER + SLOT * width, end = start;
	for (uint32_t i = 0; i < width; i++) {
		sqlite3_value *value = sqlite3_column_value(stmt, i);
		const void *bytes;
		long long integer;
		double real;
		uint64_t kind, length = 8;
		switch (sqlite3_value_type(value)) {
		case SQLITE_INTEGER:
			kind = INTEGER, integer = sqlite3_value_int64(value), bytes = &integer;
			break;
		case SQLITE_FLOAT:
			kind = FLOAT, real = sqlite3_value_double(value), bytes = &real;
			break;
		case SQLITE_TEXT:
			// Asking for text would copy it to add a terminator.
			kind = TEXT, bytes = utf8 ? sqlite3_value_blob(value) : sqlite3_value_text(value), length = sqlite3_value_bytes(value);
			break;
		case SQLITE_BLOB:
			kind = BYTES, bytes = sqlite3_value_blob(value), length = sqlite3_value_bytes(value);
			break;
		default:
			kind = NULL_, bytes = 0, length = 0;
		}
		if (length > 0 && !bytes) return -SQLITE_NOMEM;
		if (end + (int64_t)length <= room) {
			uint64_t slot = kind << 2 * SPAN_BITS | (uint64_t)(end - start) << SPAN_BITS | length;
			memcpy(out + 4 + HEADER + SLOT * i, &slot, SLOT);
			if (length > 0) memcpy(out + end, bytes, length);
		}
		end += length;
	}
	if (end > SPAN_MASK) return -SQLITE_TOOBIG;
	if (end <= room) {
		uint32_t size = end - 4, raw = 0;
		uint64_t big_endian = __builtin_bswap64((uint64_t)line << 16 | width);
		memcpy(out, &size, 4);
		memcpy(out + 4, &big_endian, 8);
		memcpy(out + 12, &line, 8);
		memcpy(out + 20, &raw, 4);
	}
	return end;
}

// loader_fetch packs rows until they or the room run out. With pending, the first has been stepped to already.
fetched loader_fetch(sqlite3_stmt *stmt, int pending, int utf8, int64_t line, uint8_t *buf, int room) {
	fetched result = {pending ? SQLITE_ROW : sqlite3_step(stmt), 0, 0};
	uint32_t width = sqlite3_column_count(stmt);
	for (; result.status == SQLITE_ROW; result.status = sqlite3_step(stmt)) {
		int64_t needed = pack(stmt, width, utf8, line, buf + result.used, room - result.used);
		if (needed < 0) result.status = -needed;
		if (needed < 0 || needed > room - result.used) {
			result.needed = needed;
			break;
		}
		result.used += needed;
	}
	return result;
}

// loader_read reads the main file through the connection's own descriptor.
int loader_read(sqlite3 *db, void *buf, int size, long long offset) {
	sqlite3_file *file;
	int status = sqlite3_file_control(db, "main", SQLITE_FCNTL_FILE_POINTER, &file);
	return status == SQLITE_OK ? file->pMethods->xRead(file, buf, size, offset) : status;
}

// loader_sync syncs the main file through the connection's own descriptor.
int loader_sync(sqlite3 *db) {
	sqlite3_file *file;
	int status = sqlite3_file_control(db, "main", SQLITE_FCNTL_FILE_POINTER, &file);
	return status == SQLITE_OK ? file->pMethods->xSync(file, SQLITE_SYNC_NORMAL) : status;
}
