package sql_test

import (
	"fmt"

	"github.com/loader/loader/sql"
)

// A dialect's own statement is found first, and otherwise the common one.
func Example() {
	fmt.Println(sql.Query("sqlite", "has records"))
	fmt.Println(sql.Query("postgres", "has records"))
	fmt.Println(sql.Query("postgres", "version"))
	// Output:
	// SELECT count(*) FROM sqlite_schema WHERE name = '_loader_version'
	// SELECT count(to_regclass('_loader_version'))
	// SELECT version FROM _loader_version
}

func ExampleMigrations() {
	first := sql.Migrations("postgres")[0]
	fmt.Println(first[0])
	// Output: CREATE TABLE _loader_version (version bigint NOT NULL)
}
