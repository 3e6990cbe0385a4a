//go:build e2e

package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestRunKeepsNodeSDKsAwayFromAWS(t *testing.T) {
	p := newProject(t, "testdata/node")
	temp := filepath.Join(p.dir, "with space")
	if err := os.Mkdir(temp, 0o700); err != nil {
		t.Fatal(err)
	}
	p.setenv("TMPDIR="+temp, "NODE_OPTIONS=--title=kept")
	p.expect(0, "formwork run -- node calls.js", "received a job", "read a note")
	p.expect(0, "formwork run -- node --print process.title", "kept")
	if left, err := os.ReadDir(temp); err != nil || len(left) > 0 {
		t.Errorf("run left %v behind (%v)", left, err)
	}
}
