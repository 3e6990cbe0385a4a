package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"formwork/internal/diag"
	"formwork/internal/engine"
	"formwork/internal/redact"
	"formwork/internal/server/action"
	"formwork/internal/server/control"
	"formwork/internal/server/upload"
	"formwork/internal/server/view"
	"formwork/internal/template"
	"formwork/internal/template/edit"
	"formwork/internal/template/project"
)

func (a *app) addCommand() *cobra.Command {
	var flags deployFlags
	var operation operationFlags
	var out string
	command := &cobra.Command{
		Use:     "add STACK FRAGMENT",
		GroupID: groupStacks,
		Short:   "Add resources to a stack from a piece of template",
		Long: "Merge a piece of template into a stack's own, and update the stack. AWS has no call for this: a stack\n" +
			"is always its whole template. So the merged template is written out, for the next deploy.",
		Example:           "  formwork add app queue.yaml\n  formwork add app queue.yaml --out app.yaml -p Timeout=60",
		Args:              arguments("STACK", "FRAGMENT"),
		ValidArgsFunction: a.completeStack,
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			request, err := a.settings(&flags)
			if err != nil {
				return err
			}
			client, err := a.connectToRead(ctx) // where there is no state, there is nothing to add to
			if err != nil {
				return err
			}
			request.Stack = a.stackToChange(args[0])
			result, err := a.add(ctx, client, request, operation, args[1], out)
			if err != nil {
				return a.refuse(ctx, client, request.Stack, err)
			}
			if err = a.printDeployed(result); err == nil {
				a.log.line("\nThe stack's template is now in %s. Deploy that from now on, or the addition is removed.", bold.of(result.Template))
			}
			return err
		},
	}
	flags.addParameters(command)
	operation.add(a, command)
	command.Flags().StringVarP(&out, "out", "o", "", "the `FILE` for the merged template (default STACK"+project.MergedSuffix+".yaml, or .json)")
	return command
}

func (a *app) add(ctx context.Context, client *control.Client, request action.DeployRequest, flags operationFlags, fragmentName, out string,
) (result deployed, err error) {
	target, err := a.awaitIdle(ctx, client, request.Stack)
	if err != nil {
		return result, err
	}
	base, err := control.Call(ctx, client, (*view.Service).Template, request.Stack)
	if err != nil {
		return result, err
	}
	fragment, err := a.uploadTarget(client).Package(ctx, target.Scope, fragmentName, "", a.surroundings())
	if err != nil {
		return result, err
	}
	merged, err := edit.Merge(&diag.File{Name: base.FileName, Text: base.Body}, fragment.File)
	if err != nil {
		return result, new(redact.Secrets).Refusal(restored(fragment, err))
	}
	name := cmp.Or(out, target.Name+project.MergedSuffix+".yaml")
	if out == "" && merged.IsJSON {
		name = target.Name + project.MergedSuffix + ".json"
	}
	if merged.IsJSON && !template.IsJSON(base.Body) && slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(name))) {
		return result, diag.Invalid("%s can be merged only as JSON, which would lose the comments of %s; write both in YAML's block style, or name a .json file with --out",
			fragmentName, name)
	}
	if err := a.checkReplaceable(name, base.Body); err != nil {
		return result, err
	}
	a.log.printFindings(fragment.Findings)
	fragment.Fill(&request)
	request.Template, request.WrittenOut = engine.Source{FileName: name, Origin: a.origin(name), Body: merged.Text}, true
	if result, err = a.deploy(ctx, client, request, flags, addition{name, merged, fragment}); err != nil || !result.succeeded() {
		return result, err
	}
	if err := os.WriteFile(a.path(name), []byte(merged.Text), 0o644); err != nil {
		return result, fmt.Errorf("the stack was updated, but its template was not saved (%w); run: formwork show %s --template", err, target.Name)
	}
	result.Template = name
	return result, nil
}

// checkReplaceable refuses a file that holds anything but the stack's template, which the merged one includes.
func (a *app) checkReplaceable(name, deployedBody string) error {
	if _, err := os.Stat(a.path(name)); errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(filepath.Dir(a.path(name))); err != nil {
			return diag.Invalid("there is no folder %s to write the merged template to", filepath.Dir(name))
		}
		return nil
	}
	file, err := a.readFile(name)
	if err == nil && file.Text != deployedBody {
		return diag.Invalid("%s differs from the deployed template, if only in local paths that were packaged, and would be overwritten; name another file with --out", name)
	}
	return err
}

// addition points findings at the fragment, since the merged file is written only after a success.
type addition struct {
	name   string
	merged *edit.Merged
	*upload.Package
}

func (f addition) Restore(findings diag.Findings) {
	findings.Move(func(at diag.Range) diag.Range {
		if !at.IsZero() && at.File.Name == f.name {
			at = f.merged.Original(at)
		}
		return f.Original(at)
	})
}
