//go:build e2e

package main

import "testing"

// The playbook holds the steps and what each must answer.
func TestAnsible(t *testing.T) {
	p := newProject(t, "testdata/ansible")
	p.serve()
	p.expect(0, "ansible-playbook playbook.yaml", "All assertions passed")
	p.expect(0, "formwork ls --all", "DELETE_COMPLETE")
}
