//go:build e2e

package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"formwork/internal/sandbox/guest"
)

// TestMain lets the test binary stand in for formwork, signals and exit statuses included.
func TestMain(m *testing.M) {
	guest.Main()
	if os.Getenv("FORMWORK_TEST_MAIN") != "" {
		main()
	}
	os.Exit(m.Run())
}

// project is a copy of a folder, with a state and a home folder of its own.
type project struct {
	*testing.T
	dir     string
	environ []string
}

func newProject(t *testing.T, folder string) *project {
	t.Parallel()
	home, bin := t.TempDir(), t.TempDir()
	p := &project{T: t, dir: t.TempDir(), environ: []string{
		"PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH"), "NODE_PATH=" + os.Getenv("NODE_PATH"), "HOME=" + home, "TMPDIR=" + os.TempDir(),
		"LANG=C.UTF-8", "NO_COLOR=1", "AWS_PAGER=", "AWS_EC2_METADATA_DISABLED=true",
		"FORMWORK_TEST_MAIN=1", "FORMWORK_STATE=" + filepath.Join(home, "state"),
	}}
	self, err := os.Executable()
	if err := errors.Join(err, os.Symlink(self, filepath.Join(bin, "formwork")), os.CopyFS(p.dir, os.DirFS(folder))); err != nil {
		t.Fatal(err)
	}
	return p
}

func (p *project) setenv(variables ...string) { p.environ = append(p.environ, variables...) }

// command splits a line at its spaces. Its program is formwork, or one on PATH.
func (p *project) command(line string) *exec.Cmd {
	p.Helper()
	words := strings.Fields(line)
	program, err := os.Executable()
	if words[0] != "formwork" {
		program, err = exec.LookPath(words[0])
	}
	if err != nil {
		p.Fatalf("%v; docs/clients.md says how to install it", err)
	}
	command := exec.Command(program, words[1:]...)
	command.Dir, command.Env = p.dir, p.environ
	return command
}

// expect runs a command line, and returns what it printed, which must hold each of the texts.
func (p *project) expect(status int, line string, texts ...string) string {
	p.Helper()
	command, start := p.command(line), time.Now()
	output, err := command.CombinedOutput()
	if err != nil && !errors.As(err, new(*exec.ExitError)) {
		p.Fatal(err)
	}
	p.Logf("%5.1fs %s", time.Since(start).Seconds(), line)
	if got := command.ProcessState.ExitCode(); got != status {
		p.Fatalf("exit status %d, want %d:\n%s", got, status, output)
	}
	for _, text := range texts {
		if !strings.Contains(string(output), text) {
			p.Fatalf("%q is missing from:\n%s", text, output)
		}
	}
	return string(output)
}

// outputs returns a stack's outputs.
func (p *project) outputs(stack string) map[string]string {
	p.Helper()
	var shown struct{ Outputs map[string]string }
	if err := json.Unmarshal([]byte(p.expect(0, "formwork show --json "+stack)), &shown); err != nil {
		p.Fatal(err)
	}
	return shown.Outputs
}

// serve starts a server, and points later commands at it with the variables that it suggests.
// It must stop cleanly on SIGTERM when the test ends.
func (p *project) serve(flags ...string) {
	server := p.command("formwork serve --listen 127.0.0.1:0 " + strings.Join(flags, " "))
	stdout, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		p.Fatal(err)
	}
	p.Cleanup(func() {
		if err := errors.Join(server.Process.Signal(syscall.SIGTERM), server.Wait()); err != nil {
			p.Errorf("the server ended with %v", err)
		}
	})
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	url := regexp.MustCompile(`http://127\.0\.0\.1:\d+$`).FindString(strings.TrimSuffix(line, "\n"))
	if url == "" {
		p.Fatalf("the server's first line is %q", line)
	}
	p.setenv("AWS_ENDPOINT_URL="+url, "AWS_REGION=us-east-1", "AWS_ACCESS_KEY_ID=123456789012", "AWS_SECRET_ACCESS_KEY=formwork")
}
