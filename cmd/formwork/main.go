// Formwork is AWS CloudFormation that you run yourself.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"formwork/internal/cli"
	"formwork/internal/sandbox/guest"
)

func main() {
	guest.Main()
	// The heap is a few megabytes, at which the collector would run many times in one
	// deployment. These pages are never touched, so they cost only the garbage they allow.
	ballast := make([]byte, 16<<20)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
	status := cli.Run(ctx, cli.Process{Args: os.Args[1:], Environ: os.Environ(), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr})
	runtime.KeepAlive(ballast)
	os.Exit(status)
}
