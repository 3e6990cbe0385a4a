package cli

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"formwork/internal/diag"
	"formwork/internal/server/control"
	"formwork/internal/server/view"
)

func (a *app) logsCommand() *cobra.Command {
	var follow bool
	var since time.Duration
	command := &cobra.Command{
		Use:     "logs STACK [RESOURCE]",
		GroupID: groupStacks,
		Short:   "Show what a stack's functions have logged, and what has failed in its use",
		Long: "Show the logs of a stack's functions and log groups, oldest first. Among them is whatever was denied,\n" +
			"could not be delivered or is not supported. With --json, each entry is one line of JSON.",
		Example:           "  formwork logs app\n  formwork logs app Handler --since 10m --follow",
		Args:              stackAndResource,
		ValidArgsFunction: a.completeStack,
		RunE: func(command *cobra.Command, args []string) error {
			ctx, request := command.Context(), view.TailRequest{Stack: a.stackToRead(args[0]), Resource: append(args, "")[1]}
			if since > 0 {
				request.Since = time.Now().Add(-since)
			}
			if !follow {
				tail, err := ask(ctx, a, (*view.Service).Tail, request)
				if a.printEntries(tail.Entries); err == nil && len(tail.Entries) == 0 {
					a.log.line("Nothing has been logged.")
				}
				return err
			}
			client, err := a.connectToUse(ctx)
			if err != nil {
				return err
			}
			return followLogs(ctx, client, request, func(entries []view.Entry) bool {
				a.printEntries(entries)
				return a.out.err == nil
			})
		},
	}
	command.Flags().BoolVarP(&follow, "follow", "f", false, "go on until Ctrl-C")
	command.Flags().DurationVar(&since, "since", 0, "leave out what is older than a `DURATION`, such as 10m")
	a.addHostFlags(command)
	return command
}

// followLogs hands on entries as they come, until ctx ends or take wants no more.
func followLogs(ctx context.Context, client *control.Client, request view.TailRequest, take func([]view.Entry) (goOn bool)) error {
	for request.Waits = true; ; {
		tail, err := control.Call(ctx, client, (*view.Service).Tail, request)
		if ctx.Err() != nil {
			return nil
		}
		if request.After = tail.Next; err != nil || len(tail.Entries) > 0 && !take(tail.Entries) {
			return err
		}
	}
}

func (a *app) printEntries(entries []view.Entry) {
	for _, entry := range entries {
		when := faint.of(entry.Time.Local().Format("15:04:05.000"))
		switch {
		case a.json:
			line, _ := json.Marshal(entry) // it holds nothing that cannot be written
			a.out.write(string(line) + "\n")
		case entry.Finding != nil:
			a.out.line("%s %s", when, bold.of(entry.Resource))
			a.out.printFindings(diag.Findings{*entry.Finding})
		default:
			for line := range strings.Lines(entry.Text) {
				a.out.line("%s %s %s", when, bold.of(entry.Resource), strings.TrimRight(line, "\t\n"))
			}
		}
	}
}
