// Formwork is AWS CloudFormation that you run yourself.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"formwork/internal/cli"
	"formwork/internal/sandbox/guest"
)

func main() {
	guest.Main()
	// Collect garbage when it reaches 24 MB and half of the live heap. By default the collector
	// would run many times in one small deployment, and let a server's heap double.
	// The ballast's pages are never touched, so they take no memory.
	ballast := make([]byte, 48<<20)
	debug.SetGCPercent(50)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
	// A reader that leaves early must not stop an operation halfway. Ignoring the signal would pass on to children.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	status := cli.Run(ctx, cli.Process{Args: os.Args[1:], Environ: os.Environ(), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr})
	runtime.KeepAlive(ballast)
	os.Exit(status)
}
