//go:build e2e && allclients

package main

import (
	"os"
	"testing"
)

func TestOpenTofu(t *testing.T) {
	plugins := os.Getenv("TOFU_PLUGIN_DIR")
	if plugins == "" {
		t.Fatal("TOFU_PLUGIN_DIR must name the folder that holds the AWS provider; see docs/clients.md")
	}
	p := newProject(t, "testdata/tofu")
	p.setenv("CHECKPOINT_DISABLE=1", "TF_CLI_ARGS=-no-color")
	p.serve()
	p.expect(0, "tofu init -plugin-dir "+plugins)
	p.expect(0, "tofu apply -auto-approve -var seconds=30", "1 added", `seconds = "30"`)
	p.expect(0, "tofu plan -detailed-exitcode -var seconds=30", "No changes")
	p.expect(0, "tofu apply -auto-approve -var seconds=60", "1 changed", `seconds = "60"`)
	p.expect(1, "tofu apply -auto-approve -var seconds=99999", "UPDATE_ROLLBACK_COMPLETE", "VisibilityTimeout")
	p.expect(0, "tofu destroy -auto-approve -var seconds=60", "1 destroyed")
	p.expect(0, "formwork ls --all", "DELETE_COMPLETE")
}
