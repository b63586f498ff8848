package testdb

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// findPrograms returns the folder of the server's programs, or "".
func findPrograms() string {
	if path, err := exec.LookPath("initdb"); err == nil {
		return filepath.Dir(path)
	}
	for _, pattern := range []string{"/usr/lib/postgresql/*/bin/initdb", "/usr/pgsql-*/bin/initdb", "/opt/homebrew/opt/postgresql*/bin/initdb"} {
		if paths, _ := filepath.Glob(pattern); len(paths) > 0 {
			return filepath.Dir(paths[len(paths)-1])
		}
	}
	return ""
}

// untilEOF runs the server until its input closes, so that it ends however the tests do. Each line of input is a signal to restart it with.
const untilEOF = `folder=$1; shift
while "$@" 2>>"$folder/log" & read -r signal; do kill -$signal $!; wait; echo; done
kill -QUIT $!; wait; rm -rf "$folder"`

func startLocal(programs string, settings []string) (Server, error) {
	folder, err := os.MkdirTemp("/tmp", "loader-postgres-") // a folder that another user can reach
	if err != nil {
		return Server{}, err
	}
	owner, err := serverUser(folder)
	if err != nil {
		return Server{}, err
	}
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(name, args...)
		cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Credential: owner, Setpgid: true}
		return cmd
	}
	data := filepath.Join(folder, "data")
	out, err := command(filepath.Join(programs, "initdb"), "-D", data, "-A", "trust", "-U", "postgres", "-E", "UTF8", "--no-locale", "--no-sync").CombinedOutput()
	if err != nil {
		return Server{}, fmt.Errorf("initdb: %w: %s", err, out)
	}
	port, err := FreePort()
	if err != nil {
		return Server{}, err
	}
	server := command("sh", "-c", untilEOF, "sh", folder, filepath.Join(programs, "postgres"), "-D", data, "-h", "127.0.0.1", "-p", port, "-k", "")
	for _, setting := range settings {
		server.Args = append(server.Args, "-c", setting)
	}
	leash, errIn := server.StdinPipe()
	stopped, errOut := server.StdoutPipe()
	if err := cmp.Or(errIn, errOut, server.Start()); err != nil {
		return Server{}, err
	}
	s, err := awaited(port, func() {
		_ = leash.Close()
		_ = server.Wait()
	})
	s.Restart = func(crash bool) error {
		_, errIn := fmt.Fprintln(leash, map[bool]string{false: "INT", true: "QUIT"}[crash])
		_, errOut := stopped.Read(make([]byte, 1))
		_, err := awaited(port, func() {})
		return cmp.Or(errIn, errOut, err)
	}
	return s, err
}

// serverUser hands the folder to nobody if this is root, whom the server refuses to run as.
func serverUser(folder string) (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, _ := strconv.Atoi(nobody.Uid)
	gid, _ := strconv.Atoi(nobody.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, os.Chown(folder, uid, gid)
}

// FreePort returns a port of loopback on which nothing listens.
func FreePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), listener.Close()
}
