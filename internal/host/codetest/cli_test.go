//go:build e2e && linux

package codetest

import (
	"strings"
	"testing"

	"formwork/internal/cli"
)

func commandLine(t *testing.T) func(status int, line string) string {
	state := t.TempDir()
	return func(status int, line string) string {
		t.Helper()
		var out strings.Builder
		process := cli.Process{Args: strings.Fields(line), Environ: []string{"FORMWORK_STATE=" + state}, Stdout: &out, Stderr: &out}
		if got := cli.Run(t.Context(), process); got != status {
			t.Fatalf("%s ended with %d:\n%s", line, got, &out)
		}
		return out.String()
	}
}

func TestBootFromTheCommandLine(t *testing.T) {
	t.Parallel()
	w, formwork := &world{TB: t}, commandLine(t)
	const deploy = "deploy testdata/metadata-update.yaml --stack app --boot"
	formwork(2, deploy+" --no-sandbox")
	formwork(0, deploy)
	formwork(0, deploy+" -p Company=Other")
	w.equal(formwork(0, "instance cat app Server /etc/site/company.conf"), "company=Other\n")
	w.contains(formwork(0, "instance log app Server"), "Running the action of reload for post.update")
	w.contains(formwork(1, "instance cat app Server /none"), "has no file /none")
	w.contains(formwork(1, "instance log app Other"), "no booted instance")
}

func TestSecretsOfABootAreMasked(t *testing.T) {
	t.Parallel()
	w, formwork := &world{TB: t}, commandLine(t)
	shown := formwork(0, "deploy testdata/secret.yaml --boot -p Token=swordfish") + formwork(0, "show secret --json") +
		formwork(0, "instance log secret Server") + formwork(0, "instance cat secret Server /etc/token")
	if w.contains(shown, "--token ****", "token=****"); strings.Contains(shown, "swordfish") {
		t.Error(shown)
	}
}

func TestDoctor(t *testing.T) {
	w, formwork := &world{TB: t}, commandLine(t)
	if report := formwork(0, "doctor"); strings.Contains(report, "missing") {
		t.Errorf("these tests need everything:\n%s", report)
	}
	t.Setenv("PATH", t.TempDir())
	t.Setenv("FORMWORK_CACHE", "/cache")
	w.contains(formwork(0, "doctor"), "bubblewrap (bwrap) is not on PATH", "npm install --prefix /cache/node aws-sdk", "--target /cache/python boto3")
}

func TestCheckListsWhatItCannotRun(t *testing.T) {
	w, formwork := &world{TB: t}, commandLine(t)
	const check = "check testdata/terminate-on-delete-node.yaml"
	if report := formwork(0, check); strings.Contains(report, "was not run") {
		t.Error(report)
	}
	t.Setenv("PATH", t.TempDir())
	w.contains(formwork(0, check), "Terminator was not run", "Node.js (node) is not on PATH")
}
