//go:build e2e && linux

package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// topicProject has the template app.yaml.
func topicProject(t *testing.T) *project {
	p := newProject(t, t.TempDir())
	if err := os.WriteFile(filepath.Join(p.dir, "app.yaml"), []byte("Resources: {A: {Type: AWS::SNS::Topic}, B: {Type: AWS::SNS::Topic, DependsOn: A}}"), 0o644); err != nil {
		t.Fatal(err)
	}
	return p
}

func TestADeploymentOutlivesItsReader(t *testing.T) {
	p := topicProject(t)
	reader, writer, err := os.Pipe()
	if err != nil || reader.Close() != nil {
		t.Fatal(err)
	}
	deploy := p.command("formwork deploy app.yaml")
	deploy.Stdout, deploy.Stderr = writer, writer
	if err := deploy.Run(); deploy.ProcessState.ExitCode() != 141 {
		t.Fatalf("deploy ended with %v", err)
	}
	p.expect(0, "formwork ls", "CREATE_COMPLETE")
}

func TestParametersMayComeFromAPipe(t *testing.T) {
	p := topicProject(t)
	deploy := p.command("formwork deploy app.yaml --parameters /dev/stdin")
	deploy.Stdin = strings.NewReader(`{"Tags": {"team": "web"}}`)
	if output, err := deploy.CombinedOutput(); err != nil {
		t.Fatalf("deploy ended with %v:\n%s", err, output)
	}
	p.expect(0, "formwork show app", "web")
}

func TestAReadOnlyStateCanBeRead(t *testing.T) {
	p := topicProject(t)
	// Root may write anywhere, so the reader is another user, who must be able to reach all of this.
	public, err := os.MkdirTemp("", "formwork-read-only-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = errors.Join(exec.Command("chmod", "-R", "u+w", public).Run(), os.RemoveAll(public)) })
	p.setenv("FORMWORK_STATE=" + filepath.Join(public, "state"))
	p.expect(0, "formwork deploy app.yaml")
	program := filepath.Join(public, "formwork")
	if err := errors.Join(exec.Command("cp", p.command("formwork").Path, program).Run(), exec.Command("chmod", "-R", "a=rX", public).Run()); err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]string{"ls": "CREATE_COMPLETE", "show app": "AWS::SNS::Topic", "events app": "User Initiated", "delete app": "is read-only"} {
		command := exec.Command(program, strings.Fields(line)...)
		if command.Env, command.Dir = p.environ, public; os.Getuid() == 0 {
			const nobody = 65534
			command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		}
		if output, err := command.CombinedOutput(); !strings.Contains(string(output), want) {
			t.Errorf("%s ended with %v:\n%s", line, err, output)
		}
	}
}
