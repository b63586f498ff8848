package resource

import (
	"cmp"
	"strings"

	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/sink"
	"github.com/loader/loader/sink/postgres"
	"github.com/loader/loader/sink/sqlite"
)

// OpenDB opens a path, a sqlite:// URL or a postgres:// URL. Errors never repeat a URL, which may hold a password.
func OpenDB(url string, budget pipeline.Budget, waiting func()) (sink.DB, error) {
	options := sink.Options{Memory: budget.DatabaseCache(), BatchBytes: budget.BatchBytes(), TempDir: budget.TempDir, Waiting: waiting}
	scheme, path, isURL := strings.Cut(cmp.Or(url, "loader.db"), "://")
	switch {
	case isURL && (scheme == "postgres" || scheme == "postgresql"):
		db, err := postgres.Open(url, options)
		if err != nil {
			return nil, fault.Usage("--db: %w", err)
		}
		return db, nil
	case isURL && scheme == "sqlite" && path != "":
		return sqlite.Open(path, options), nil
	case isURL || looksLikeConnection(scheme):
		return nil, fault.Usage("--db must be a file's path, sqlite://PATH or postgres://USER@HOST/DATABASE")
	default:
		return sqlite.Open(scheme, options), nil
	}
}

// looksLikeConnection keeps a mistyped URL, and its password, from becoming the name of a file.
func looksLikeConnection(path string) bool {
	for _, sign := range []string{"postgres:", "postgresql:", "password=", "dbname=", "host=", ":memory:"} {
		if strings.Contains(path, sign) {
			return true
		}
	}
	user, _, hasHost := strings.Cut(path, "@")
	return hasHost && strings.Contains(user, ":")
}
