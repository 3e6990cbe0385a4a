//go:build unix

package cli_test

import (
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"

	"formwork/internal/cli"
)

// onTerminal runs a command on a narrow terminal, and types an answer when it is asked.
func onTerminal(t *testing.T, dir string, environ []string, answer string, args ...string) (shown string, status int) {
	t.Helper()
	keyboard, terminal, err := pty.Open()
	if err == nil {
		err = pty.Setsize(terminal, &pty.Winsize{Rows: 24, Cols: 30})
	}
	if err != nil {
		t.Fatal(err)
	}
	defer keyboard.Close()
	screen, copied := &watcher{await: "[y/N]", act: func() { _, _ = keyboard.WriteString(answer) }}, make(chan struct{})
	go func() {
		_, _ = io.Copy(screen, keyboard) // it ends with an error when the terminal closes
		close(copied)
	}()
	status = cli.Run(t.Context(), cli.Process{Args: args, Environ: environ, Dir: dir, Stdin: terminal, Stdout: terminal, Stderr: terminal})
	terminal.Close()
	<-copied
	return screen.text.String(), status
}

func TestQuestionOnATerminal(t *testing.T) {
	dir := t.TempDir()
	succeed(t, dir, "deploy", example(t, "quickstart.yaml"))
	if shown, status := onTerminal(t, dir, nil, "\n", "delete", "quickstart"); status != 1 || !strings.Contains(shown, "declined") || !strings.Contains(shown, "\x1b[31m") {
		t.Errorf("Enter gave exit status %d and %q", status, shown)
	}
	succeed(t, dir, "show", "quickstart")
	shown, status := onTerminal(t, dir, []string{"NO_COLOR=1"}, "y\n", "delete", "quickstart")
	if status != 0 || !strings.Contains(shown, "quickstart: DELETE_COMPLETE") || strings.Contains(shown, "\x1b[0m") {
		t.Errorf("y under NO_COLOR gave exit status %d and %q", status, shown)
	}
}

func TestLiveProgressFitsAndIsErased(t *testing.T) {
	dir := t.TempDir()
	_, stop := startServer(t, dir, "--pace", "200ms")
	defer stop()
	shown, _ := onTerminal(t, dir, []string{"NO_COLOR=1"}, "", "deploy", example(t, "quickstart.yaml"))
	var lines []string
	for i, chunk := range strings.Split(shown, "\r\x1b[") {
		if i > 0 {
			lines, chunk = lines[:len(lines)-int(chunk[0]-'0')], strings.TrimPrefix(chunk[1:], "A\x1b[J")
		}
		for line := range strings.Lines(chunk) {
			if lines = append(lines, line); strings.Contains(line, "IN_PROGRESS") && len([]rune(strings.TrimSpace(line))) >= 30 {
				t.Errorf("%q would wrap", line)
			}
		}
	}
	if left := strings.Join(lines, ""); strings.Contains(left, "IN_PROGRESS") || strings.Count(left, "CREATE_COMPLETE") != 4 {
		t.Errorf("the screen ends as:\n%s", left)
	}
}
