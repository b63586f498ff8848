package testdb

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// PoolMode says for how long a pooler lends a session to a client.
type PoolMode string

// The modes of PgBouncer.
const (
	SessionPool     PoolMode = "session"
	TransactionPool PoolMode = "transaction"
	StatementPool   PoolMode = "statement"
)

// poolerConfig resets a session whenever it returns to the pool, so that a client that relies on one fails every
// time, and not only when the pool is busy. Each role that a test makes has the password "test".
const poolerConfig = `[databases]
* = host=%s port=%d auth_user=%s

[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = trust
auth_file = users
auth_query = SELECT usename, 'test' FROM pg_user WHERE usename = $1
pool_mode = %s
server_reset_query_always = 1
`

// poolUntilEOF runs the pooler until its input closes, so that it ends however the tests do.
const poolUntilEOF = `"$1" pgbouncer.ini 2>log & read -r _; kill -KILL $!; wait; rm -rf "$PWD"`

// Pooled returns the database's URL through a PgBouncer that lasts for the test. Settings are lines of its config.
//
// The URL is only for the loader. PgBouncer would refuse its search_path from a plain driver.
func (d DB) Pooled(t testing.TB, mode PoolMode, settings ...string) string {
	t.Helper()
	program := findPooler(t)
	server, err := pgconn.ParseConfig(d.URL)
	check(t, err)
	port, err := FreePort()
	check(t, err)
	folder, err := os.MkdirTemp("/tmp", "loader-pgbouncer-") // a folder that another user can reach
	check(t, err)
	owner, err := serverUser(folder)
	check(t, err)

	config := fmt.Sprintf(poolerConfig, server.Host, server.Port, server.User, port, mode)
	for _, setting := range settings {
		config += setting + "\n"
	}
	users := fmt.Sprintf("%q %q\n", server.User, server.Password)
	check(t, os.WriteFile(filepath.Join(folder, "pgbouncer.ini"), []byte(config), 0o644))
	check(t, os.WriteFile(filepath.Join(folder, "users"), []byte(users), 0o644))
	startPooler(t, owner, program, folder)

	address, err := url.Parse(d.URL)
	check(t, err)
	address.Host = "127.0.0.1:" + port
	query := address.Query()
	query.Set("sslmode", "disable")
	address.RawQuery = query.Encode()
	awaitPooler(t, *address, folder)
	return address.String()
}

func findPooler(t testing.TB) string {
	t.Helper()
	// Debian's is not on the path of users other than root.
	for _, name := range []string{"pgbouncer", "/usr/sbin/pgbouncer"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	missing := errors.New("no PgBouncer was found: install pgbouncer")
	if os.Getenv("CI") == "true" {
		t.Fatal(missing)
	}
	t.Skip(missing)
	return ""
}

func startPooler(t testing.TB, owner *syscall.Credential, program, folder string) {
	t.Helper()
	script := commandAs(owner, "sh", "-c", poolUntilEOF, "sh", program)
	script.Dir = folder
	stdin, err := script.StdinPipe()
	check(t, err)
	check(t, script.Start())
	t.Cleanup(func() {
		_ = stdin.Close()
		_ = script.Wait()
	})
}

func awaitPooler(t testing.TB, address url.URL, folder string) {
	t.Helper()
	address.RawQuery = "sslmode=disable"
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		_, err := Run(address.String(), "SELECT 1")
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			log, _ := os.ReadFile(filepath.Join(folder, "log"))
			t.Fatalf("PgBouncer did not start: %v\n%s", err, log[:min(len(log), 2000)])
		}
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
