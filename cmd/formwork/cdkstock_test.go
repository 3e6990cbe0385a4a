//go:build e2e && linux

package main

import (
	"strings"
	"testing"
)

// newStockApp returns a bootstrapped project for one of the apps in testdata/cdk-stock.
func newStockApp(t *testing.T, app string) *project {
	p := newCDKProject(t, "testdata/cdk-stock")
	p.setenv("APP="+app, "JSII_DEPRECATED=quiet", "CDK_VALIDATION=false")
	p.serve()
	p.expect(0, "cdk bootstrap aws://123456789012/us-east-1 --app=", "bootstrapped")
	return p
}

// deployApp leaves out the change set, for which CDK would sleep. TestCDK covers that way.
func (p *project) deployApp() map[string]string {
	p.Helper()
	p.expect(0, "cdk deploy --method direct")
	return p.outputs("App")
}

func (p *project) destroyApp() {
	p.Helper()
	p.expect(0, "cdk destroy --force --app cdk.out", "App: destroyed")
}

// assumesToSucceed checks how many of the stack's resources were not seen through, and that the texts are among its assumptions.
func (p *project) assumesToSucceed(count int, texts ...string) {
	p.Helper()
	if shown := p.expect(0, "formwork show App", texts...); strings.Count(shown, "is assumed to succeed") != count {
		p.Errorf("%d resources should be assumed to succeed:\n%s", count, shown)
	}
}

func TestCDKStaticSite(t *testing.T) {
	p := newStockApp(t, "site")
	advice := p.expect(1, "cdk synth", "has no hosted zone example.com")
	_, command, _ := strings.Cut(advice, "`formwork run -- ")
	command, _, _ = strings.Cut(command, "`")
	p.expect(0, command)

	site := p.deployApp()
	p.assumesToSucceed(0)
	p.expect(0, "aws s3 cp s3://"+site["Bucket"]+"/index.html -", "Welcome")
	p.expect(0, "aws cloudfront list-invalidations --distribution-id "+site["Distribution"], "Completed")
	records := "aws route53 list-resource-record-sets --hosted-zone-id " + site["Zone"]
	p.expect(0, records, "www.example.com.", site["Domain"])

	p.destroyApp()
	if left := p.expect(0, records, "SOA"); strings.Contains(left, "www") {
		t.Errorf("the alias is left:\n%s", left)
	}
}

func TestCDKDatabaseWithRotation(t *testing.T) {
	p := newStockApp(t, "database")
	database := p.deployApp()
	p.expect(0, "aws secretsmanager get-secret-value --secret-id "+database["Secret"], database["Address"], "reader")
	p.expect(0, "formwork show App", "SecretsManagerRDSPostgreSQLRotationSingleUser")
	p.destroyApp()
	p.expect(254, "aws rds describe-db-instances --db-instance-identifier "+database["Database"], "DBInstanceNotFound")
}

func TestCDKFargateService(t *testing.T) {
	p := newStockApp(t, "service")
	service := p.deployApp()
	p.assumesToSucceed(0, "container-assets", "none is built or run here")
	listeners := "aws elbv2 describe-listeners --load-balancer-arn " + service["Balancer"]
	p.expect(0, listeners, `"Port": 80`, "targetgroup/")
	p.expect(254, "aws lambda invoke answer.json --function-name "+service["Worker"], "does not run container images")
	p.destroyApp()
	p.expect(254, "aws elbv2 describe-load-balancers --load-balancer-arns "+service["Balancer"], "LoadBalancerNotFound")
}

func TestCDKLookups(t *testing.T) {
	p := newStockApp(t, "lookups")
	p.expect(0, "formwork deploy existing.yaml")
	found := p.deployApp()
	for name, want := range p.outputs("existing") {
		if found[name] != want {
			t.Errorf("the lookup of %s found %q, want %q", name, found[name], want)
		}
	}
	p.expect(0, "aws ec2 describe-images --filters Name=name,Values=ubuntu/images/*-amd64-server-* Name=state,Values=available "+
		"Name=image-type,Values=machine --owners 099720109477", found["Image"])
	p.expect(0, "aws ec2 describe-managed-prefix-lists --prefix-list-ids "+found["PrefixList"], "cloudfront")
}

func TestCDKCustomResources(t *testing.T) {
	p := newStockApp(t, "handlers")
	got := p.deployApp()
	p.assumesToSucceed(2, "it needs the internet", "does not implement the ec2 operation GetEbsEncryptionByDefault")
	for name, prefix := range map[string]string{
		"Address": "10.9.", "Certificate": "arn:aws:acm:", "Distribution": "d", "Encrypts": "assumed", "Provider": "arn:aws:iam::123456789012:oidc-provider/known.example",
	} {
		if !strings.HasPrefix(got[name], prefix) {
			t.Errorf("%s is %q, want %s...", name, got[name], prefix)
		}
	}
	if secret := got["ClientSecret"]; secret == "" || secret == "assumed" {
		t.Errorf("the client's secret is %q", secret)
	}
	p.expect(0, "aws route53 list-resource-record-sets --hosted-zone-id "+got["Zone"], "shop.example.com.", "acm-validations", "hello")
	p.expect(0, "aws logs describe-log-groups --log-group-name-prefix kept", `"retentionInDays": 7`)
	p.expect(0, "aws logs describe-resource-policies", "events.amazonaws.com")
	p.destroyApp()
	p.expect(254, "aws iam get-open-id-connect-provider --open-id-connect-provider-arn "+got["Provider"], "NoSuchEntity")
	p.expect(254, "aws acm describe-certificate --certificate-arn "+got["Certificate"], "ResourceNotFoundException")
}
