// Package guest is what the binary does inside a sandbox, where it goes by other names.
package guest

import (
	"fmt"
	"os"
	"path/filepath"

	"formwork/internal/sandbox"
)

// Main runs the program that the binary's name stands for, and exits. Under any other
// name it returns. A binary that runs a template's code must call it first, as must a
// TestMain.
func Main() {
	if filepath.Base(os.Args[0]) == sandbox.EnterName {
		fmt.Fprintln(os.Stderr, sandbox.Enter())
		os.Exit(126)
	}
}
