// Formwork is AWS CloudFormation that you run yourself.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"formwork/internal/cli"
	"formwork/internal/sandbox/guest"
)

func main() {
	guest.Main()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
	os.Exit(cli.Run(ctx, cli.Process{Args: os.Args[1:], Environ: os.Environ(), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}))
}
