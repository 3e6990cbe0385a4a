package scenario

import (
	"strings"
	"testing"

	"formwork/internal/cloud/toolkit"
)

func TestInvalidationsCompleteAtOnce(t *testing.T) {
	w := newWorld(t)
	const path = " /2020-05-31/distribution/E1/invalidation"
	const batch = "<B><Paths><Quantity>1</Quantity><Items><Path>/*</Path></Items></Paths><CallerReference>a</CallerReference></B>"
	id := w.rest("cloudfront POST"+path, batch).get("Invalidation/Id")
	w.equal(w.rest("cloudfront POST"+path, batch).get("Invalidation/Id"), id)
	got := w.rest("cloudfront GET"+path+"/"+id, "")
	w.equal(got.get("Status")+" "+got.get("Path"), "Completed /*")
	w.equal(w.rest("cloudfront GET"+path, "").get("InvalidationSummary/Id"), id)
	w.equal(w.rest("cloudfront GET"+path+"/I404", "").get("Code"), "NoSuchInvalidation")
	w.equal(w.rest("cloudfront POST"+path, strings.Replace(batch, "1", "2", 1)).get("Code"), "InconsistentQuantities")
	w.equal(w.rest("cloudfront GET /2020-05-31/distribution", "").get("ErrorResponse/Error/Code"), "NotImplemented")
}

func TestCertificatesAreIssuedAtOnce(t *testing.T) {
	w := newWorld(t)
	const acm = "CertificateManager."
	const request = `{"DomainName": "example.com", "SubjectAlternativeNames": ["*.example.com"], "ValidationMethod": "DNS", "IdempotencyToken": "a"}`
	named := w.target(acm+"RequestCertificate", request)
	w.equal(w.target(acm+"RequestCertificate", request).JSON(), named.JSON())
	certificate := w.target(acm+"DescribeCertificate", named.JSON()).Get("Certificate")
	records := toolkit.Pluck(certificate, "DomainValidationOptions", "ResourceRecord", "Name")
	if certificate.Get("Status").Text() != "ISSUED" || len(records) != 2 || records[0] != records[1] {
		t.Errorf("got %s", certificate)
	}
	w.target(acm+"AddTagsToCertificate", `{"Tags": [{"Key": "a", "Value": "b"}], `+named.JSON()[1:])
	w.equal(w.target(acm+"ListTagsForCertificate", named.JSON()).JSON(), `{"Tags":[{"Key":"a","Value":"b"}]}`)
	w.equal(w.target(acm+"ListCertificates", "{}").Get("CertificateSummaryList").Index(0).Get("DomainName").Text(), "example.com")
	w.target(acm+"DeleteCertificate", named.JSON())
	w.equal(w.target(acm+"DescribeCertificate", named.JSON()).Get("__type").Text(), "ResourceNotFoundException")
}

func TestOpenIDProviders(t *testing.T) {
	w := newWorld(t)
	const create = "iam CreateOpenIDConnectProvider Url=https://login.example/shop ClientIDList.member.1=a"
	arn := w.call(create).get("OpenIDConnectProviderArn")
	w.equal(arn, "arn:aws:iam::123456789012:oidc-provider/login.example/shop")
	w.refused("EntityAlreadyExists", create)
	w.equal(w.call("iam ListOpenIDConnectProviders").get("Arn"), arn)
	named, thumbprint := " OpenIDConnectProviderArn="+arn, strings.Repeat("a", 40)
	w.call("iam AddClientIDToOpenIDConnectProvider ClientID=b" + named)
	w.call("iam RemoveClientIDFromOpenIDConnectProvider ClientID=a" + named)
	w.call("iam UpdateOpenIDConnectProviderThumbprint ThumbprintList.member.1=" + thumbprint + named)
	got := w.call("iam GetOpenIDConnectProvider" + named)
	w.equal(got.get("ClientIDList/member")+" "+got.get("ThumbprintList/member"), "b "+thumbprint)
	w.call("iam DeleteOpenIDConnectProvider" + named)
	w.refused("NoSuchEntity", "iam GetOpenIDConnectProvider"+named)
}

func TestLogsResourcePolicies(t *testing.T) {
	w := newWorld(t)
	const logs = "Logs_20140328."
	documents := func() string {
		return strings.Join(toolkit.Pluck(w.target(logs+"DescribeResourcePolicies", "{}"), "resourcePolicies", "policyDocument"), " ")
	}
	w.target(logs+"PutResourcePolicy", `{"policyName": "p", "policyDocument": "{}"}`)
	w.target(logs+"PutResourcePolicy", `{"policyName": "p", "policyDocument": "{\"Statement\":[]}"}`)
	w.equal(documents(), `{"Statement":[]}`)
	w.target(logs+"DeleteResourcePolicy", `{"policyName": "p"}`)
	w.equal(documents(), "")
}

func TestAUserPoolsClientsAndDomain(t *testing.T) {
	w := newWorld(t)
	w.create(`
Resources:
  Pool: {Type: AWS::Cognito::UserPool}
  Public: {Type: AWS::Cognito::UserPoolClient, Properties: {UserPoolId: !Ref Pool}}
  Private: {Type: AWS::Cognito::UserPoolClient, Properties: {UserPoolId: !Ref Pool, GenerateSecret: true}}
  Domain: {Type: AWS::Cognito::UserPoolDomain, Properties: {UserPoolId: !Ref Pool, Domain: shop}}
Outputs:
  Public: {Value: !Sub '{"UserPoolId": "${Pool}", "ClientId": "${Public}"}'}
  Private: {Value: !Sub '{"UserPoolId": "${Pool}", "ClientId": "${Private}"}'}
  Distribution: {Value: !GetAtt Domain.CloudFrontDistribution}`)
	outputs := w.ends("CREATE_COMPLETE")
	const cognito = "AWSCognitoIdentityProviderService."
	for name, hasSecret := range map[string]bool{"Public": false, "Private": true} {
		if client := w.target(cognito+"DescribeUserPoolClient", outputs[name]).Get("UserPoolClient"); !client.Has("ClientId") || client.Has("ClientSecret") != hasSecret {
			t.Errorf("%s is %s", name, client)
		}
	}
	w.equal(w.target(cognito+"DescribeUserPoolDomain", `{"Domain": "shop"}`).Get("DomainDescription", "CloudFrontDistribution").Text(), outputs["Distribution"])
}
