// Package sql holds the loader's SQL, in .sql files that are built into the program.
//
// Each dialect has a folder, which its sink names in its traits:
//
//	common/*.sql                statements that every dialect accepts
//	DIALECT/*.sql               the dialect's own, which take precedence
//	DIALECT/migrations/*.sql    the steps that build the loader's own tables, in the order of their names
//
// A statement follows a line "-- name: NAME", and [Query] finds it by that name. Its parameters are $1, $2... in order
// of first use. [Migrations] lists a dialect's migrations. A new folder is found without any change to the code.
package sql
