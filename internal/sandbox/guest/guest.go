// Package guest is what the binary does inside a sandbox, where it goes by other
// names: the first process of an instance, cfn-init and its kin, and stand-ins for
// the programs that need a real machine.
package guest

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"formwork/internal/sandbox"
)

// program runs under a name, with its arguments.
type program func(name string, arguments []string) error

func programs() map[string]program {
	all := map[string]program{
		AgentName: agent, "cfn-init": cfnInit, "cfn-signal": cfnSignal, "cfn-get-metadata": cfnGetMetadata, "cfn-hup": cfnHup,
		"cloud-init": cloudInit, "ec2-metadata": ec2Metadata,
		"useradd": addAccount, "adduser": addAccount, "groupadd": addAccount, "addgroup": addAccount,
		"logger": logger, "sudo": sudo, "su": su, "runuser": su, "systemctl": manageService, "service": manageService,
	}
	for name := range strings.FieldsSeq(recordedPrograms) {
		all[name] = recordOnly
	}
	return all
}

// Programs returns the names that an instance's disk must link to the binary.
func Programs() []string { return slices.Sorted(maps.Keys(programs())) }

// Main runs the program that the binary's name stands for, and exits. Outside a
// sandbox it returns. A binary that runs a template's code must call it first, as
// must a TestMain.
func Main() {
	if _, err := os.Lstat(sandbox.Self); err != nil {
		return
	}
	name := filepath.Base(os.Args[0])
	run := programs()[name]
	if run == nil {
		run = func(string, []string) error { return sandbox.Enter() }
	}
	err := run(name, os.Args[1:])
	if err == nil || errors.Is(err, pflag.ErrHelp) {
		os.Exit(0)
	}
	if exit, passedOn := err.(*exec.ExitError); passedOn { //nolint:errorlint // a wrapped one has more to say
		os.Exit(exit.ExitCode())
	}
	fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
	os.Exit(1)
}

// command returns a command that shares this program's input and output.
func command(name string, arguments ...string) *exec.Cmd {
	c := exec.Command(name, arguments...)
	c.Stdin, c.Stdout, c.Stderr = os.Stdin, os.Stdout, os.Stderr
	return c
}

func appendFile(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

func writeFile(path string, data []byte, mode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	// What is there may be a link to one of the host's files, which are read-only.
	if target, _ := os.Readlink(path); strings.HasPrefix(target, sandbox.Home) {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	return errors.Join(os.WriteFile(path, data, mode), os.Chmod(path, mode))
}
