package cli

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"formwork/internal/aws"
	"formwork/internal/server/action"
	"formwork/internal/server/control"
	"formwork/internal/server/view"
	"formwork/internal/stack"
)

func (a *app) listCommand() *cobra.Command {
	var all bool
	command := &cobra.Command{
		Use:               "ls",
		Aliases:           []string{"list"},
		GroupID:           groupStacks,
		Short:             "List the stacks",
		Long:              "List the stacks of every account and region, or of those that --account and --region name.",
		Example:           "  formwork ls\n  formwork ls --region eu-west-1 --json",
		Args:              arguments(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, _ []string) error {
			return query(command.Context(), a, (*view.Service).List, view.ListRequest{Within: a.within, All: all}, a.printList)
		},
	}
	command.Flags().BoolVarP(&all, "all", "a", false, "include nested and deleted stacks")
	return command
}

func (a *app) printList(stacks []view.Summary) {
	if len(stacks) == 0 {
		a.log.line("There are no stacks in %s. To make one, run: formwork deploy TEMPLATE", a.stateName())
		return
	}
	rows := [][]styled{{bold.of("STACK"), bold.of("STATUS"), bold.of("ACCOUNT"), bold.of("REGION"), bold.of("CHANGED")}}
	for _, s := range stacks {
		rows = append(rows, []styled{plain.of(s.Name), statusOf(s.Status), plain.of(s.Account), plain.of(s.Region), faint.of(localTime(s.Changed))})
	}
	if !slices.ContainsFunc(stacks, func(s view.Summary) bool { return s.Account != aws.DefaultAccount }) {
		for i, row := range rows {
			rows[i] = slices.Delete(row, 2, 3)
		}
	}
	a.out.table("", rows)
}

func localTime(t time.Time) string { return t.Local().Format(time.DateTime) }

func (a *app) showCommand() *cobra.Command {
	var onlyTemplate bool
	command := &cobra.Command{
		Use:               "show STACK",
		SuggestFor:        []string{"status", "describe", "outputs"},
		GroupID:           groupStacks,
		Short:             "Show a stack's status, parameters, resources and outputs",
		Example:           "  formwork show app\n  formwork show app --json | jq -r .outputs.Url\n  formwork show app --template > app.yaml",
		Args:              arguments("STACK"),
		ValidArgsFunction: a.completeStack,
		RunE: func(command *cobra.Command, args []string) error {
			ctx, ref := command.Context(), a.stackToRead(args[0])
			if onlyTemplate {
				return query(ctx, a, (*view.Service).Template, ref, func(source view.Source) { a.out.document(source.Body) })
			}
			return query(ctx, a, (*view.Service).Show, ref, a.printDetail)
		},
	}
	command.Flags().BoolVar(&onlyTemplate, "template", false, "print the deployed template instead")
	a.addHostFlags(command)
	return command
}

func (a *app) printDetail(d view.Detail) {
	a.out.line("%s: %s", bold.of(d.Name), statusOf(d.Status))
	rows := [][]styled{
		{faint.of("Reason"), plain.of(d.Reason)},
		{faint.of("Description"), plain.of(strings.TrimSpace(d.Description))},
		{faint.of("Id"), plain.of(d.ID)},
		{faint.of("Nested in"), plain.of(d.ParentID)},
		{faint.of("Changed"), plain.of(localTime(d.Changed))},
	}
	if d.Protected {
		rows = append(rows, []styled{faint.of("Protected"), plain.of("against deletion")})
	}
	a.out.table("  ", slices.DeleteFunc(rows, func(row []styled) bool { return row[1].text == "" }))
	a.out.section("Parameters", pairRows(d.Parameters))
	a.out.section("Tags", pairRows(d.Tags))
	rows = nil
	for _, r := range d.Resources {
		rows = append(rows, []styled{plain.of(r.LogicalID), faint.of(r.Type), statusOf(r.Status), plain.of(r.PhysicalID)})
	}
	a.out.section("Resources", rows)
	a.printOutputs(d)
	if len(d.Findings) > 0 {
		a.out.line("")
		a.out.printFindings(d.Findings)
	}
}

func pairRows(pairs map[string]string) (rows [][]styled) {
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		rows = append(rows, []styled{plain.of(key), plain.of(pairs[key])})
	}
	return rows
}

func (a *app) printOutputs(d view.Detail) {
	var rows [][]styled
	for _, row := range pairRows(d.Outputs) {
		if name := d.Exports[row[0].text]; name != "" {
			row = append(row, faint.of("exported as "+name))
		}
		rows = append(rows, row)
		if address := d.Addresses[row[0].text]; address != "" {
			rows = append(rows, []styled{faint.of("  here"), plain.of(address)})
		}
	}
	if a.out.section("Outputs", rows); d.NeedsServer {
		a.out.line("\nLocal addresses answer while this runs: formwork serve")
	}
}

func (a *app) driftCommand() *cobra.Command {
	var exitCode bool
	command := &cobra.Command{
		Use:               "drift STACK",
		GroupID:           groupStacks,
		Short:             "Compare a stack's live resources with its template",
		Example:           "  formwork drift app\n  formwork drift app --exit-code",
		Args:              arguments("STACK"),
		ValidArgsFunction: a.completeStack,
		RunE: func(command *cobra.Command, args []string) error {
			client, err := a.connectToRead(command.Context())
			if err != nil {
				return err
			}
			drift, err := control.Call(command.Context(), client, (*action.Service).Drift, a.stackToRead(args[0]))
			if err != nil {
				return err
			}
			if a.printDrift(drift); exitCode && drift.Status == stack.Drifted {
				return exitFailure
			}
			return nil
		},
	}
	command.Flags().BoolVar(&exitCode, "exit-code", false, "exit with status 1 if the stack has drifted")
	a.addHostFlags(command)
	return command
}

func (a *app) printDrift(drift view.Drift) {
	if a.json {
		a.out.printJSON(drift)
		return
	}
	styles := map[stack.DriftStatus]style{stack.InSync: green, stack.Drifted: yellow, stack.Modified: yellow, stack.Gone: red, stack.NotChecked: faint}
	a.out.line("%s: %s", bold.of(drift.Stack), styles[drift.Status].of(string(drift.Status)))
	var rows [][]styled
	for _, r := range drift.Resources {
		rows = append(rows, []styled{styles[r.Status].of(string(r.Status)), plain.of(r.Resource), faint.of(r.Type), faint.of(r.PhysicalID)})
	}
	widths := widen(nil, rows)
	for i, r := range drift.Resources {
		a.out.write(a.out.row("  ", widths, rows[i]) + "\n")
		for _, d := range r.Differences {
			a.out.line("      %s: %s in the template, %s live", d.Path, oneLine(d.Expected), bold.of(oneLine(d.Actual)))
		}
	}
	has := func(status stack.DriftStatus) bool {
		return slices.ContainsFunc(drift.Resources, func(r view.ResourceDrift) bool { return r.Status == status })
	}
	if has(stack.Modified) {
		a.log.line("\nA deployment does not undo a change made by hand. Put the live value in the template, or revert it with a\n" +
			"change set that has --deployment-mode REVERT_DRIFT.")
	}
	if has(stack.Gone) {
		a.log.line("\n`formwork repair %s` brings back what was deleted.", drift.Stack)
	}
}

func oneLine(text json.RawMessage) string {
	var line bytes.Buffer
	if json.Compact(&line, text) != nil {
		return "absent"
	}
	return line.String()
}
