package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"formwork/internal/diag"
)

// withFlagHint says what to type in the place of a flag that is misspelt, or that other tools have.
func withFlagHint(command *cobra.Command, err error) error {
	unknown, is := errors.AsType[*pflag.NotExistError](err)
	if !is {
		return err
	}
	var names []string
	command.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	name := unknown.GetSpecifiedName()
	if hint := flagHint(command, name); hint != "" {
		return fmt.Errorf("%w; %s", err, hint)
	} else if closest := diag.Closest(name, names); closest != "" && len(name) > 1 {
		return fmt.Errorf("%w; did you mean --%s?", err, closest)
	}
	return err
}

func flagHint(command *cobra.Command, name string) string {
	own := map[string]string{
		"stack-name": "stack", "parameter-overrides": "parameter", "tags": "tag", "disable-rollback": "no-rollback",
		"auto-approve": "yes", "force": "yes", "no-confirm-changeset": "yes", "output": "json",
	}[name]
	switch {
	case command.Flag(own) != nil:
		return "use --" + own
	case name == "stack-name" || name == "stack" || name == "template-file" || name == "template-body" || name == "template":
		return "the usage is: " + command.UseLine()
	case name == "capabilities":
		return "leave it out: formwork grants them all"
	case command.Name() == "deploy" && (name == "dry-run" || name == "no-execute-changeset"):
		return "`formwork plan` shows the changes and makes none"
	}
	return ""
}
