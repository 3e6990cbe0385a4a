//go:build !unix

package sandbox

import "os/exec"

func ownGroup(*exec.Cmd) {}

func killGroup(command *exec.Cmd) error { return command.Process.Kill() }
