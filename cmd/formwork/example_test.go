//go:build e2e && linux

package main

import "testing"

func TestTheOrdersExampleWorksFromEndToEnd(t *testing.T) {
	p := newProject(t, "../../examples/orders")
	p.expect(0, "formwork deploy --stack orders", "/_api/")
	p.expect(0, "formwork run -- python3 -m unittest", "Ran 3 tests", "OK")
	p.expect(0, "formwork logs orders", "Starter", "Shop")
	p.expect(0, "formwork delete orders --yes")
}
