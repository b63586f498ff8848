package main

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

// process is a daemon that a test can kill and start again.
type process struct {
	*testing.T
	folder, db, arguments string
	cmd                   *exec.Cmd
	logPath, url          string
}

func startDaemon(t *testing.T, folder, db, arguments string) *process {
	t.Helper()
	p := &process{T: t, folder: folder, db: db, arguments: arguments, logPath: filepath.Join(t.TempDir(), "log")}
	t.Cleanup(func() {
		p.stop(syscall.SIGKILL)
		if t.Failed() {
			log := p.log()
			t.Logf("the end of the daemon's log:\n%s", log[max(len(log)-3000, 0):])
		}
	})
	p.start()
	return p
}

func (p *process) start() {
	p.Helper()
	writeFile(p.T, p.logPath, "")
	p.cmd = shell(p.folder, p.db, "exec loader "+p.arguments+" --listen 127.0.0.1:0 >>'"+p.logPath+"' 2>&1")
	if err := p.cmd.Start(); err != nil {
		p.Fatal(err)
	}
	eventually(p.T, "it started", func() bool {
		if strings.HasPrefix(p.log(), "loader: ") {
			p.Fatal("it did not start")
		}
		return strings.Contains(p.log(), "console=")
	})
	p.url = regexp.MustCompile(`http://[0-9.:]+`).FindString(p.log())
}

// stop returns the exit code.
func (p *process) stop(signal syscall.Signal) int {
	_ = p.cmd.Process.Signal(signal)
	_ = p.cmd.Wait()
	return p.cmd.ProcessState.ExitCode()
}

func (p *process) log() string { return readFile(p.T, p.logPath) }

func (p *process) awaitLog(text string) {
	p.Helper()
	eventually(p.T, "the log has "+text, func() bool { return strings.Contains(p.log(), text) })
}

func (p *process) get(path string) (status int, body string) {
	p.Helper()
	response, err := http.Get(p.url + path)
	if err != nil {
		p.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func (p *process) awaitPage(path, text string) {
	p.Helper()
	eventually(p.T, path+" has "+text, func() bool {
		_, body := p.get(path)
		return strings.Contains(body, text)
	})
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(90 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never happened that %s", what)
		}
	}
}

func makeFolder(t *testing.T, parts ...string) string {
	t.Helper()
	path := filepath.Join(parts...)
	if err := os.MkdirAll(path, 0o777); err != nil {
		t.Fatal(err)
	}
	return path
}

func matches(parts ...string) []string {
	paths, _ := filepath.Glob(filepath.Join(parts...))
	return paths
}
