package cli

import (
	"cmp"
	"context"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"formwork/internal/diag"
	"formwork/internal/server/action"
	"formwork/internal/server/control"
	"formwork/internal/server/host"
	"formwork/internal/template"
	"formwork/internal/template/packaging"
)

func (a *app) invokeCommand() *cobra.Command {
	var data, event string
	command := &cobra.Command{
		Use:     "invoke STACK [FUNCTION]",
		GroupID: groupStacks,
		Short:   "Run one of a stack's functions",
		Long: "Run a function, which is named by its logical id, and print what it returns. Its log goes to stderr.\n" +
			"The exit status is 1 if it fails. Without a server, formwork waits for what the function has set off.",
		Example:           "  formwork invoke app Handler -d '{\"name\": \"Ada\"}'\n  formwork invoke app Orders/Worker --event event.json",
		Args:              stackAndResource,
		ValidArgsFunction: a.completeStack,
		RunE: func(command *cobra.Command, args []string) (err error) {
			ctx, request := command.Context(), action.InvokeRequest{Stack: a.stackToRead(args[0]), Function: append(args, "")[1], Payload: cmp.Or(data, "{}")}
			if event != "" {
				if request.Payload, err = a.readEvent(event); err != nil {
					return err
				}
			}
			client, err := a.connectToUse(ctx)
			if err != nil {
				return err
			}
			invocation, err := control.Call(ctx, client, (*action.Service).Invoke, request)
			if err != nil {
				return err
			}
			if a.printInvocation(invocation); invocation.Failed {
				return exitFailure
			}
			return nil
		},
	}
	command.Flags().StringVarP(&data, "data", "d", "", "the event, as `JSON` (default {})")
	command.Flags().StringVarP(&event, "event", "e", "", "a `FILE` that holds the event, or - for stdin")
	command.MarkFlagsMutuallyExclusive("data", "event")
	a.addHostFlags(command)
	return command
}

func stackAndResource(command *cobra.Command, args []string) error {
	return arguments([]string{"STACK", "RESOURCE"}[:min(max(len(args), 1), 2)]...)(command, args)
}

func (a *app) readEvent(name string) (string, error) {
	if name != "-" {
		file, err := packaging.ReadFile(a.path(name), name)
		if err != nil {
			return "", err
		}
		return file.Text, nil
	}
	const tooMuch = 8 << 20 // for Lambda, which then says so
	data, err := io.ReadAll(io.LimitReader(a.Stdin, tooMuch))
	return template.NewFile(name, data).Text, err
}

func (a *app) printInvocation(invocation action.Invocation) {
	if a.json {
		a.out.printJSON(invocation)
		return
	}
	for _, entry := range invocation.Log {
		if entry.Finding != nil {
			a.log.printBelow(diag.Findings{*entry.Finding})
		} else {
			a.log.line("%s", faint.of(strings.TrimSpace(entry.Text)))
		}
	}
	a.out.line("%s", invocation.Response)
}

// connectToUse returns a client of the state's server, which runs for as long as the command if there is none.
// So what a stack sets off is carried out, and other commands can use the state meanwhile.
func (a *app) connectToUse(ctx context.Context) (*control.Client, error) {
	if a.teamServer() != "" || !host.HasState(a.path(a.stateName())) {
		return a.connectToRead(ctx)
	}
	url, err := a.endpoint(ctx)
	if err != nil {
		return nil, err
	}
	return a.clientOf(url), nil
}

// drain waits for what has been set off, before the command's own server stops.
func (a *app) drain(ctx context.Context, client *control.Client) {
	const patience = 30 * time.Second
	if isDone, err := control.Call(ctx, client, (*action.Service).Drain, patience); !isDone && err == nil && ctx.Err() == nil {
		a.log.line("Some work is still under way, and is paused. It goes on under: formwork serve")
	}
}
