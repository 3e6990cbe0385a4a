//go:build unix

// Package postgrestest runs a PostgreSQL of a test's own.
package postgrestest

import (
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// Start runs an empty server until the test ends, and returns its URL. The server has
// only a socket in a private folder. initdb and postgres must be on PATH.
func Start(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "formwork-pg-") // t.TempDir is too long for a socket, and closed to another user
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	process := &syscall.SysProcAttr{}
	if os.Geteuid() == 0 {
		const nobody = 65534 // PostgreSQL refuses to run as root
		if err := os.Chown(dir, nobody, nobody); err != nil {
			t.Fatal(err)
		}
		process.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(name, append([]string{"-D", filepath.Join(dir, "data")}, args...)...)
		cmd.Dir, cmd.SysProcAttr, cmd.Env = dir, process, []string{"PATH=" + os.Getenv("PATH")}
		return cmd
	}
	if output, err := command("initdb", "--auth=trust", "--username=test", "--no-sync", "--no-locale", "--encoding=UTF8").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, output)
	}
	server := command("postgres", "-k", dir, "-h", "", "-F")
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = server.Process.Signal(syscall.SIGQUIT)
		_ = server.Wait()
	})
	address := "postgres://test@/postgres?port=5432&host=" + url.QueryEscape(dir)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		connection, err := pgx.Connect(t.Context(), address)
		if err == nil {
			_ = connection.Close(t.Context())
			return address
		}
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}
