package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"formwork/internal/server/control"
	"formwork/internal/server/host"
	"formwork/internal/server/view"
	"formwork/internal/template/project"
)

func (a *app) runCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "run -- COMMAND...",
		GroupID: groupClients,
		Short:   "Run an AWS client against formwork",
		Long: "Run a command with formwork's endpoint and dummy credentials in its environment. Profiles, real\n" +
			"credentials and other endpoints are cleared, so that nothing reaches AWS by accident. If no server\n" +
			"is running, one runs for as long as the command does. The exit status is the command's.",
		Example: "  formwork run -- aws s3 ls\n  formwork run --region eu-west-1 -- cdk deploy",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("run needs a COMMAND")
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			// A client should find what a bare deploy has made here.
			a.within.Region = cmp.Or(a.within.Region, a.environmentRegion(), a.finder(&deployFlags{configEnv: project.DefaultConfigEnv}).Region("."))
			url, err := a.endpoint(command.Context())
			if err != nil {
				return err
			}
			child := exec.Command(args[0], args[1:]...)
			// A script that calls formwork finds the same state, from whichever folder.
			state, err := filepath.Abs(a.path(a.stateName()))
			if err != nil {
				return err
			}
			nodeOptions, err := a.nodeOptions()
			if err != nil {
				return err
			}
			child.Dir, child.Env = a.Dir, append(a.clientEnviron(url), "FORMWORK_STATE="+state, nodeOptions)
			child.Stdin, child.Stdout, child.Stderr = a.Stdin, a.Stdout, a.Stderr
			return a.supervise(child)
		},
	}
	command.Flags().SetInterspersed(false)
	a.addHostFlags(command)
	return command
}

// endpoint returns the URL of the state's server. If there is none it starts one, on the first of some addresses that is free, or on any.
func (a *app) endpoint(ctx context.Context, addresses ...string) (url string, _ error) {
	options, err := a.hostOptions(a.path(a.stateName()))
	if err != nil {
		return "", err
	}
	var listener net.Listener
	for _, address := range append(addresses, "127.0.0.1:0") {
		if listener, url, err = host.Listen(address); err == nil {
			break
		}
	}
	if err != nil {
		return "", err
	}
	options.URL = url
	h, err := a.open(ctx, options)
	if err != nil {
		listener.Close()
		if busy, isBusy := errors.AsType[*host.BusyError](err); isBusy {
			_, err = a.connectToServer(busy.URL)
			return busy.URL, err
		}
		return "", err
	}
	// After Ctrl-C, the command may still need the server to wind up.
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	served := make(chan error, 1)
	go func() { served <- h.Serve(serving, listener) }()
	a.cleanups = append(a.cleanups, func() error {
		const patience = 30 * time.Second
		awaitErr := h.AwaitBorrowers(ctx, func() { a.log.line("Waiting for another formwork command that is using this one's server.") })
		busy, err := control.Call(ctx, control.Local(h), (*view.Service).Settle, patience)
		for _, s := range busy {
			a.log.line("%s is paused in %s. To see it to its end, run: formwork events %s --follow", bold.of(s.Name), statusOf(s.Status), s.Name)
		}
		a.drain(ctx, control.Local(h))
		stop()
		return errors.Join(awaitErr, err, <-served)
	})
	return url, nil
}

// clientEnviron drops the variables that could choose another identity or endpoint.
func (a *app) clientEnviron(url string) []string {
	harmless := []string{"AWS_PAGER=", "AWS_DEFAULT_OUTPUT=", "AWS_CLI_", "AWS_MAX_ATTEMPTS=", "AWS_RETRY_MODE="}
	environ := slices.DeleteFunc(slices.Clone(a.Environ), func(variable string) bool {
		variable = strings.ToUpper(variable) // Windows ignores case
		isAWS := strings.HasPrefix(variable, "AWS_") || strings.HasPrefix(variable, "AMAZON_")
		return strings.HasPrefix(variable, "FORMWORK_SERVER=") || isAWS && !slices.ContainsFunc(harmless, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
	})
	home := a.home()
	direct := strings.Trim(cmp.Or(a.getenv("no_proxy"), a.getenv("NO_PROXY"))+",127.0.0.1,localhost", ",")
	if strings.HasPrefix(direct, "*,") {
		direct = "*"
	}
	return append(environ,
		"AWS_ENDPOINT_URL="+url, "AWS_REGION="+home.Region, "AWS_DEFAULT_REGION="+home.Region,
		"AWS_ACCESS_KEY_ID="+home.Account, "AWS_SECRET_ACCESS_KEY=formwork", "AWS_EC2_METADATA_DISABLED=true",
		"AWS_CONFIG_FILE="+os.DevNull, "AWS_SHARED_CREDENTIALS_FILE="+os.DevNull,
		"NO_PROXY="+direct, "no_proxy="+direct)
}

// supervise runs a command, passes signals on to it, and returns its exit status.
func (a *app) supervise(child *exec.Cmd) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(signals)
	if err := child.Start(); err != nil {
		const notFound, notRunnable exitStatus = 127, 126 // as in a shell
		a.log.printError(fmt.Errorf("cannot run %s: %w", child.Args[0], cmp.Or(errors.Unwrap(err), err)))
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, os.ErrNotExist) {
			return notFound
		}
		return notRunnable
	}
	ended := make(chan error, 1)
	go func() { ended <- child.Wait() }()
	for {
		select {
		case received := <-signals:
			// A terminal has sent Ctrl-C to the command too, and many take a second one as an order to abort.
			if received != os.Interrupt || !isTerminal(a.Stdin) && !isTerminal(a.Stderr) {
				_ = child.Process.Signal(received) // it may have just ended
			}
		case err := <-ended:
			exit, exited := errors.AsType[*exec.ExitError](err)
			if !exited {
				return err
			}
			if status, isWait := exit.Sys().(syscall.WaitStatus); isWait && status.Signaled() {
				return exitStatus(128 + int(status.Signal()))
			}
			return exitStatus(exit.ExitCode())
		}
	}
}
