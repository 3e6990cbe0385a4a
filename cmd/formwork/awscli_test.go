//go:build e2e

package main

import (
	"bufio"
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// TestMain lets the test binary stand in for formwork, signals and exit statuses included.
func TestMain(m *testing.M) {
	if os.Getenv("FORMWORK_TEST_MAIN") != "" {
		main()
	}
	os.Exit(m.Run())
}

// project is a copy of the examples, with a state of its own.
type project struct {
	*testing.T
	dir string
}

func newProject(t *testing.T) project {
	t.Parallel()
	if _, err := exec.LookPath("aws"); err != nil {
		t.Fatal("this test needs the AWS CLI on PATH")
	}
	p := project{t, t.TempDir()}
	if err := os.CopyFS(p.dir, os.DirFS(filepath.Join("..", "..", "examples"))); err != nil {
		t.Fatal(err)
	}
	return p
}

func (p project) command(args ...string) *exec.Cmd {
	self, err := os.Executable()
	if err != nil {
		p.Fatal(err)
	}
	command := exec.Command(self, args...)
	command.Dir, command.Env = p.dir, []string{"FORMWORK_TEST_MAIN=1", "PATH=" + os.Getenv("PATH"), "HOME=" + p.dir, "AWS_PAGER="}
	return command
}

// expect runs a command line, and looks for a text in what it prints.
func (p project) expect(status int, want, line string) {
	p.Helper()
	command := p.command(strings.Fields(line)...)
	output, err := command.CombinedOutput()
	if err != nil && !errors.As(err, new(*exec.ExitError)) {
		p.Fatal(err)
	}
	if got := command.ProcessState.ExitCode(); got != status || !bytes.Contains(output, []byte(want)) {
		p.Fatalf("formwork %s: exit status %d, want %d with %q:\n%s", line, got, status, want, output)
	}
}

// serve starts a server, which must stop cleanly on SIGTERM when the test ends.
func (p project) serve() {
	server := p.command("serve", "--listen", "127.0.0.1:0")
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
	if line, _ := bufio.NewReader(stdout).ReadString('\n'); !regexp.MustCompile(`http://127\.0\.0\.1:\d+\n$`).MatchString(line) {
		p.Fatalf("the server's first line is %q", line)
	}
}

const cloudformation = "run -- aws cloudformation "

func TestAWSCLIDeploysThroughAServer(t *testing.T) {
	p := newProject(t)
	p.serve()
	const deploy = cloudformation + "deploy --stack-name jobs --template-file quickstart.yaml"
	p.expect(0, "Successfully created/updated stack", deploy)
	p.expect(0, "jobs: CREATE_COMPLETE", "show jobs")
	p.expect(0, "Successfully created/updated stack", deploy+" --parameter-overrides JobSeconds=90")
	p.expect(0, `"JobSeconds": "90"`, "show jobs --json")
	p.expect(0, "No changes to deploy", deploy)
	p.expect(0, "jobs: no changes", "deploy quickstart.yaml --stack jobs")
	p.expect(0, "", cloudformation+"delete-stack --stack-name jobs")
	p.expect(0, "", cloudformation+"wait stack-delete-complete --stack-name jobs")
	p.expect(254, "Stack with id jobs does not exist", cloudformation+"describe-stacks --stack-name jobs")
}

func TestAWSCLIPackagesNestedStacksWithoutAServer(t *testing.T) {
	p := newProject(t)
	p.expect(0, "make_bucket", "run -- aws s3 mb s3://artifacts")
	for _, name := range []string{"nested", "function"} {
		p.expect(0, "Successfully packaged", cloudformation+"package --s3-bucket artifacts --output-template-file packaged.yaml --template-file "+name+"/template.yaml")
		p.expect(0, "Successfully created/updated stack", cloudformation+"deploy --capabilities CAPABILITY_IAM --template-file packaged.yaml --stack-name "+name)
	}
	p.expect(0, "Shipping/Subscription", "events nested")
	p.expect(0, "AWS::Lambda::Function", "show function")

	p.expect(0, "StackId", cloudformation+"create-stack --stack-name jobs --template-body file://quickstart.yaml")
	p.expect(0, "", cloudformation+"wait stack-create-complete --stack-name jobs")
	p.expect(0, "nested: DELETE_COMPLETE", "delete nested --yes")
}
