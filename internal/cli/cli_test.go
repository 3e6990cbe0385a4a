package cli_test

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"formwork/internal/cli"
	"formwork/internal/server/host"
)

// watcher collects output, and acts once when some text appears in it.
type watcher struct {
	text  bytes.Buffer
	await string
	act   func()
}

func (w *watcher) Write(data []byte) (int, error) {
	if w.text.Write(data); w.act != nil && strings.Contains(w.text.String(), w.await) {
		w.act()
		w.act = nil
	}
	return len(data), nil
}

func runWith(ctx context.Context, dir string, stderr *watcher, args ...string) (stdout string, status int) {
	var out bytes.Buffer
	status = cli.Run(ctx, cli.Process{Args: args, Dir: dir, Stdout: &out, Stderr: stderr})
	return out.String(), status
}

func succeed(t *testing.T, dir string, args ...string) string {
	t.Helper()
	stderr := &watcher{}
	stdout, status := runWith(t.Context(), dir, stderr, args...)
	if status != 0 {
		t.Fatalf("%v exited with %d:\n%s%s", args, status, &stderr.text, stdout)
	}
	return stdout
}

func example(t *testing.T, name string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("..", "..", "examples", name))
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestExamplesDeployWithoutAWarning(t *testing.T) {
	for _, args := range [][]string{
		{example(t, "quickstart.yaml")},
		{example(t, "web-service.yaml")},
		{example(t, "web-service.yaml"), "--parameters", example(t, "web-service.prod.env")},
		{example(t, "nested/template.yaml")},
		{example(t, "function/template.yaml")},
		{example(t, "orders/template.yaml")},
	} {
		dir := t.TempDir()
		for _, unchanged := range []bool{false, true} {
			var result struct {
				Status    string
				Unchanged bool
				Outputs   map[string]string
				Findings  []struct{ Severity, Message string }
			}
			err := json.Unmarshal([]byte(succeed(t, dir, append([]string{"deploy", "--json", "--stack", "example"}, args...)...)), &result)
			if err != nil || result.Status != "CREATE_COMPLETE" || result.Unchanged != unchanged || len(result.Outputs) == 0 {
				t.Errorf("%v: %+v, %v", args, result, err)
			}
			for _, finding := range result.Findings {
				if finding.Severity != "note" {
					t.Errorf("%v: %s", args, finding.Message)
				}
			}
		}
		succeed(t, dir, "delete", "example", "--yes")
	}
}

func TestEveryCommandHasAnExample(t *testing.T) {
	var check func(path ...string)
	check = func(path ...string) {
		help := succeed(t, "", append(path, "--help")...)
		if !strings.Contains(help, "Examples:\n") {
			t.Errorf("%v has no example:\n%s", path, help)
		}
		// With no word to complete, cobra offers the subcommands and their descriptions.
		for line := range strings.Lines(succeed(t, t.TempDir(), append(append([]string{"__complete"}, path...), "")...)) {
			if name, _, isCommand := strings.Cut(line, "\t"); isCommand && name != "help" && (len(path) == 0 || path[0] != "completion") {
				check(append(path[:len(path):len(path)], name)...)
			}
		}
	}
	check()
}

func TestUsersTextCannotDriveTheTerminal(t *testing.T) {
	dir := t.TempDir()
	const text = `{"Description": "\u001b[2J", "Parameters": {"P": {"Type": "String"}},
		"Resources": {"T": {"Type": "AWS::SNS::Topic"}}, "Outputs": {"O": {"Value": {"Ref": "P"}}}}`
	if err := os.WriteFile(filepath.Join(dir, "t.json"), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	const escape = "\x1b]0;title\a\r\u009b"
	for _, args := range [][]string{
		{"deploy", "t.json", "-p", "P=" + escape, "--tag", "k=" + escape},
		{"deploy", "t.json", "-p", escape + "=1"},
		{"deploy", escape},
		{"show", "t"},
		{"show", escape},
		{"ls", "--" + escape},
	} {
		stderr := &watcher{}
		stdout, _ := runWith(t.Context(), dir, stderr, args...)
		if shown := stdout + stderr.text.String(); shown == "" || strings.ContainsAny(shown, "\x1b\a\r\u009b") {
			t.Errorf("%q printed %q", args, shown)
		}
	}
}

func TestInterruptedDeploymentIsResumed(t *testing.T) {
	dir, template := t.TempDir(), example(t, "quickstart.yaml")
	url, stop := startServer(t, dir, "--pace", "1h")
	if url == "" {
		t.Error("the server's first line holds no URL")
	}
	ctx, interrupt := context.WithCancel(t.Context())
	stderr := &watcher{await: "Creating", act: interrupt}
	if _, status := runWith(ctx, dir, stderr, "deploy", template); status != 130 || !strings.Contains(stderr.text.String(), "The server goes on with quickstart") {
		t.Errorf("exit status %d after:\n%s", status, &stderr.text)
	}
	stop()
	if events := succeed(t, dir, "events", "quickstart", "--follow"); !regexp.MustCompile(`quickstart +CREATE_COMPLETE\n$`).MatchString(events) {
		t.Errorf("the events are:\n%s", events)
	}
	if result := succeed(t, dir, "deploy", template); !strings.Contains(result, "no changes") {
		t.Errorf("the next deployment says:\n%s", result)
	}
}

func TestCommandWaitsForAnother(t *testing.T) {
	dir := t.TempDir()
	other, err := host.Open(host.Options{Dir: filepath.Join(dir, ".formwork")})
	if err != nil {
		t.Fatal(err)
	}
	stderr := &watcher{await: "Waiting for another formwork command", act: func() { other.Close() }}
	if _, status := runWith(t.Context(), dir, stderr, "deploy", example(t, "quickstart.yaml")); status != 0 || stderr.act != nil {
		t.Errorf("exit status %d after:\n%s", status, &stderr.text)
	}
}

func TestADeploymentWhoseServerStopsSaysHowToGoOn(t *testing.T) {
	dir := t.TempDir()
	_, stop := startServer(t, dir, "--pace", "1h")
	stderr := &watcher{await: "Creating", act: stop}
	if _, status := runWith(t.Context(), dir, stderr, "deploy", example(t, "quickstart.yaml")); status == 0 ||
		!strings.Contains(stderr.text.String(), "formwork events quickstart --follow") {
		t.Errorf("exited with %d:\n%s", status, &stderr.text)
	}
}
