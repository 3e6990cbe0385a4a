package cli

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version returns what the Go toolchain stamped from the repository: a tag, or a date and commit.
func version() string {
	if info, found := debug.ReadBuildInfo(); found && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  formwork version --json",
		Args:    arguments(),
		Run: func(*cobra.Command, []string) {
			platform := runtime.GOOS + "/" + runtime.GOARCH
			if a.json {
				a.out.printJSON(map[string]string{"version": version(), "go": runtime.Version(), "platform": platform})
			} else {
				a.out.line("formwork %s %s %s", version(), runtime.Version(), platform)
			}
		},
	}
}
