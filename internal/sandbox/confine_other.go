//go:build !linux

package sandbox

import "context"

// EnterName is the name under which the binary must call [Enter].
const EnterName = "formwork-sandbox"

func noSandbox() error {
	return Unavailablef("there is no sandbox: bubblewrap needs Linux; --no-sandbox runs functions without one")
}

// Probe says that this system has no sandbox.
func Probe() (string, error) { return "", noSandbox() }

// Enter says that this system has no sandbox.
func Enter() error { return noSandbox() }

func (*Sandbox) launchConfined(context.Context, *Process, Spec) (launched, error) {
	return launched{}, noSandbox()
}
