package cli

import (
	_ "embed" // for the preload
	"os"
	"path/filepath"
	"strings"
)

//go:embed preload.cjs
var preload []byte

// nodeOptions returns the variable that makes Node.js load the preload, whose file lasts as long as this command.
func (a *app) nodeOptions() (string, error) {
	dir, err := os.MkdirTemp("", "formwork-run-")
	if err != nil {
		return "", err
	}
	a.cleanups = append(a.cleanups, func() error { return os.RemoveAll(dir) })
	path := filepath.Join(dir, "preload.cjs")
	option := `--require "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(path) + `" `
	return "NODE_OPTIONS=" + strings.TrimSpace(option+a.getenv("NODE_OPTIONS")), os.WriteFile(path, preload, 0o600)
}
