//go:build e2e

package main

import (
	"strings"
	"testing"
)

const (
	examples       = "../../examples"
	cloudformation = "formwork run -- aws cloudformation "
)

// pollsOnce runs an AWS CLI command that waits for a stack. A second poll would come after 30 seconds.
func (p *project) pollsOnce(line string) {
	p.Helper()
	const request = "Making request for OperationModel(name="
	log := p.expect(0, line+" --debug", "Successfully created/updated stack", request+"ExecuteChangeSet)")
	_, waiting, _ := strings.Cut(log, request+"ExecuteChangeSet)")
	if polls := strings.Count(waiting, request+"DescribeStacks)"); polls != 1 {
		p.Errorf("the AWS CLI polled %d times", polls)
	}
}

func TestAWSCLIDeploysThroughAServer(t *testing.T) {
	p := newProject(t, examples)
	p.serve("--pace 1s") // so that the first poll comes while the stack is in progress
	const deploy = cloudformation + "deploy --stack-name jobs --template-file quickstart.yaml"
	p.pollsOnce(deploy)
	p.expect(0, "formwork show jobs", "jobs: CREATE_COMPLETE")
	p.pollsOnce(deploy + " --parameter-overrides JobSeconds=90")
	p.expect(0, "formwork show jobs --json", `"JobSeconds": "90"`)
	p.expect(0, deploy, "No changes to deploy")
	p.expect(0, "formwork deploy quickstart.yaml --stack jobs", "jobs: no changes")
	p.expect(0, cloudformation+"delete-stack --stack-name jobs")
	p.expect(0, cloudformation+"wait stack-delete-complete --stack-name jobs")
	p.expect(254, cloudformation+"describe-stacks --stack-name jobs", "Stack with id jobs does not exist")
}

func TestAWSCLIPackagesNestedStacksWithoutAServer(t *testing.T) {
	p := newProject(t, examples)
	p.expect(0, "formwork run -- aws s3 mb s3://artifacts", "make_bucket")
	for _, name := range []string{"nested", "function"} {
		p.expect(0, cloudformation+"package --s3-bucket artifacts --output-template-file packaged.yaml --template-file "+name+"/template.yaml")
		p.pollsOnce(cloudformation + "deploy --capabilities CAPABILITY_IAM --template-file packaged.yaml --stack-name " + name)
	}
	p.expect(0, "formwork events nested", "Shipping/Subscription")
	p.expect(0, "formwork show function", "AWS::Lambda::Function")

	p.expect(0, cloudformation+"create-stack --stack-name jobs --template-body file://quickstart.yaml", "StackId")
	p.expect(0, cloudformation+"wait stack-create-complete --stack-name jobs")
	p.expect(0, "formwork delete nested --yes", "nested: DELETE_COMPLETE")
}
