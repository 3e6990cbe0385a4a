package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"formwork/internal/analysis/diagram"
	"formwork/internal/diag"
	"formwork/internal/plan"
	"formwork/internal/server/action"
	"formwork/internal/server/control"
)

// inspect reads a template, and prints its findings.
func (a *app) inspect(ctx context.Context, flags *deployFlags, args []string) (inspection action.Inspection, err error) {
	s, err := a.oneStack(flags, args)
	if err != nil {
		return inspection, err
	}
	client, err := a.connectToRead(ctx)
	if err != nil {
		return inspection, err
	}
	request, files, err := a.prepare(ctx, client, flags, s, true)
	if err != nil {
		return inspection, err
	}
	if inspection, err = control.Call(ctx, client, (*action.Service).Inspect, request); err != nil {
		return inspection, restored(files, err)
	}
	files.Restore(inspection.Findings)
	a.log.printFindings(slices.Concat(files.Findings, inspection.Findings))
	return inspection, nil
}

func (a *app) expandCommand() *cobra.Command {
	var flags deployFlags
	command := &cobra.Command{
		Use:     "expand [TEMPLATE|DIR]",
		GroupID: groupTemplates,
		Short:   "Print a template after its transforms, as JSON",
		Long: "Print a template as CloudFormation deploys it: packaged, and after SAM, Fn::ForEach, AWS::Include\n" +
			"and macros have run. If the result has errors, it is printed all the same, with exit status 1.",
		Example: "  formwork expand template.yaml\n  formwork expand loops.yaml -p Names=a,b | jq '.Resources | keys'",
		Args:    optionalPath,
		RunE: func(command *cobra.Command, args []string) error {
			inspection, err := a.inspect(command.Context(), &flags, args)
			if err != nil {
				return err
			}
			if a.out.printJSON(inspection.Template); inspection.Findings.HasErrors() {
				return exitFailure
			}
			return nil
		},
	}
	flags.addStack(command)
	flags.addParameters(command)
	a.addHostFlags(command)
	command.Flag("boot").Hidden = true // nothing is deployed
	return command
}

func (a *app) graphCommand() *cobra.Command {
	var flags deployFlags
	var format string
	formats := []string{"svg", "mermaid", "dot"}
	command := &cobra.Command{
		Use:     "graph [TEMPLATE|DIR]",
		GroupID: groupTemplates,
		Short:   "Draw the dependencies between a template's resources",
		Long: "Draw a template's resources, each with an arrow to those that it waits for. A dashed arrow is only\n" +
			"a DependsOn, and a cycle is red.",
		Example: "  formwork graph app.yaml > app.svg\n  formwork graph app.yaml --format mermaid",
		Args:    optionalPath,
		RunE: func(command *cobra.Command, args []string) error {
			switch {
			case format != "" && a.json:
				return usagef("--json and --format each choose the output; give one of them")
			case format != "" && !slices.Contains(formats, format):
				return usagef("--format takes svg, mermaid or dot, not %q", format)
			}
			inspection, err := a.inspect(command.Context(), &flags, args)
			if err != nil {
				return err
			}
			err = a.printDiagram(inspection.Diagram, format)
			// A cycle is what people draw a graph to see.
			if err == nil && slices.ContainsFunc(inspection.Findings, func(f diag.Finding) bool {
				return f.Severity == diag.SeverityError && f.Code != plan.CodeCycle
			}) {
				return exitFailure
			}
			return err
		},
	}
	flags.addStack(command)
	flags.addParameters(command)
	command.Flags().StringVar(&format, "format", "", "the `FORMAT`: svg, mermaid or dot (default svg, or mermaid on a terminal)")
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	a.addHostFlags(command)
	command.Flag("boot").Hidden = true // nothing is deployed
	return command
}

func (a *app) printDiagram(d diagram.Diagram, format string) error {
	switch {
	case a.json:
		a.out.printJSON(d)
	case format == "dot":
		a.out.document(d.DOT())
	case format == "mermaid", format == "" && a.out.terminal:
		a.out.document(d.Mermaid())
	default:
		svg, err := d.SVG()
		a.out.document(svg)
		return err
	}
	return nil
}
