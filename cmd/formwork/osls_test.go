//go:build e2e && allclients && linux

package main

import "testing"

func TestOsls(t *testing.T) {
	p := newProject(t, "testdata/osls")
	p.setenv("SLS_TELEMETRY_DISABLED=1", "SLS_NOTIFICATIONS_MODE=off", "SLS_AWS_MONITORING_FREQUENCY=200")
	p.serve()
	const invoke = `osls invoke --function greet --data {"name":"world"}`
	p.expect(0, "osls deploy", "Service deployed to stack greeter-dev", "greeter-dev-greet")
	p.expect(0, invoke, "Hello, world")
	p.expect(0, "osls logs --function greet", "greeting world")
	p.expect(0, "osls deploy", "No changes to deploy")
	p.expect(0, "osls deploy --param greeting=Welcome", "Service deployed")
	p.expect(0, invoke, "Welcome, world")
	p.expect(0, "osls remove", "successfully removed")
	p.expect(254, "aws cloudformation describe-stacks --stack-name greeter-dev", "does not exist")
}
