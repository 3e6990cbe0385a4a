//go:build e2e && linux

package main

import (
	"path/filepath"
	"strings"
	"testing"
)

func newCDKProject(t *testing.T, folder string) *project {
	p := newProject(t, folder)
	p.setenv("CDK_HOME="+t.TempDir(), "CDK_DISABLE_CLI_TELEMETRY=true", "CDK_DISABLE_VERSION_CHECK=true",
		"NODE_COMPILE_CACHE="+filepath.Join(t.TempDir(), "node"), "npm_config_update_notifier=false", "CDK_DOCKER=no-docker")
	return p
}

func TestCDK(t *testing.T) {
	p := newCDKProject(t, "testdata/cdk")
	p.serve()

	// cdk fails where the client swallowed an error and went on by another way.
	cdk := func(status int, line string, texts ...string) {
		t.Helper()
		output := p.expect(status, "cdk "+line, texts...)
		for _, fallback := range []string{"Could not create a change set", "could not be used to assume", "NotImplemented", "does not implement"} {
			if strings.Contains(output, fallback) {
				t.Fatalf("%q is in:\n%s", fallback, output)
			}
		}
	}
	// Each synthesis takes seconds, so later commands read the last one's result.
	const synthesized = " --app cdk.out"

	p.expect(0, "aws ssm put-parameter --name /shop/owner --type String --value Accounts")
	cdk(0, "bootstrap aws://123456789012/us-east-1 --app=", "bootstrapped")
	cdk(0, "deploy --all", "Shop.Message = Hello, world", "Shop.NoteVersion = 1")

	shop := p.outputs("Shop")
	p.expect(0, "aws s3 cp s3://"+shop["Bucket"]+"/site/index.html -", "Send jobs to jobs")
	p.expect(0, "aws sqs send-message --message-body first --queue-url "+shop["Queue"])
	p.expect(0, "aws s3api wait object-exists --key first --bucket "+shop["Bucket"])
	p.expect(0, "aws s3 cp s3://"+shop["Bucket"]+"/first -", "Hello from Accounts")

	cdk(0, "diff Shop --exclusively --method change-set --context greeting=Welcome", "[+] Welcome", "AWS::SNS::Topic", "Number of stacks with differences: 2")
	cdk(0, "deploy Shop --exclusively"+synthesized, "Shop.Message = Welcome, world", "Shop.NoteVersion = 2")

	cdk(1, "deploy Shop --exclusively --context greeting=Goodbye --context name=nobody", "Message returned: there is nobody to greet")
	p.expect(0, "formwork show Shop", "Shop: UPDATE_ROLLBACK_COMPLETE")
	p.expect(0, "aws ssm get-parameter --name /shop/note", `"Value": "Welcome"`)

	p.expect(0, "aws sqs set-queue-attributes --attributes VisibilityTimeout=99 --queue-url "+shop["Queue"])
	cdk(1, "drift --fail"+synthesized, "VisibilityTimeout", "99", "1 resource has drifted", "No drift detected")

	cdk(0, "destroy --all --force"+synthesized, "Shop: destroyed", "Base: destroyed")
	p.expect(254, "aws s3api head-bucket --bucket "+shop["Bucket"], "Not Found")
	p.expect(254, "aws ssm get-parameter --name /shop/note", "ParameterNotFound")
	cdk(0, "gc aws://123456789012/us-east-1 --unstable=gc --confirm=false --created-buffer-days 0"+synthesized, "deleted")
	if left := p.expect(0, "formwork ls", "CDKToolkit"); strings.Contains(left, "Shop") || strings.Contains(left, "Base") {
		t.Errorf("stacks are left:\n%s", left)
	}
}
