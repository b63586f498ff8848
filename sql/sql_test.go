package sql

import (
	"crypto/sha256"
	"fmt"
	"testing"
)

// A database that has had a migration never gets it again, so a change to one must be a new one.
func TestMigrationsDoNotChange(t *testing.T) {
	for dialect, sums := range map[string][]string{"postgres": {"79faa291b597", "69fde48309d1"}, "sqlite": {"622493b257d5", "1da34ddb3e6d"}} {
		migrations := Migrations(dialect)
		if len(migrations) != len(sums) {
			t.Fatalf("%s has %d migrations, of which %d are listed here", dialect, len(migrations), len(sums))
		}
		for i, migration := range migrations {
			if got := fmt.Sprintf("%.6x", sha256.Sum256(fmt.Append(nil, migration))); got != sums[i] {
				t.Errorf("%s migration %d has the sum %s, want %s", dialect, i+1, got, sums[i])
			}
		}
	}
}
