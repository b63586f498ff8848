package batcher

// Type is the type of a column. Its text is stored in databases and must not change.
type Type string

// The comments give the Kind of a value that has been converted to the type.
const (
	TypeUnknown     Type = "unknown"     // the column has only ever been empty
	TypeText        Type = "text"        // Text
	TypeInteger     Type = "integer"     // Integer
	TypeDecimal     Type = "decimal"     // Number with no exponent, or Float where a database has no decimals
	TypeBoolean     Type = "boolean"     // Boolean
	TypeDate        Type = "date"        // Text in ISO 8601
	TypeTimestamp   Type = "timestamp"   // Text in ISO 8601 with no offset
	TypeTimestampTZ Type = "timestamptz" // Text in ISO 8601 with an offset
	TypeJSON        Type = "json"        // JSON
	TypeUUID        Type = "uuid"        // Text in lower case, with hyphens
	TypeOther       Type = "other"       // as the database itself spells it
)
