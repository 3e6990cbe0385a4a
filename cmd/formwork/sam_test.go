//go:build e2e && linux

package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestSAMProjectDeploysAndItsFunctionRuns(t *testing.T) {
	p := newProject(t, "testdata/sam")
	const (
		deploy = "formwork deploy template.yaml --stack shop"
		order  = `formwork run -- aws lambda invoke --cli-binary-format raw-in-base64-out --payload {"item":"tea"} /dev/stdout --function-name `
	)
	p.expect(0, deploy, "shop: CREATE_COMPLETE")
	p.expect(0, order+"orders:live", "tea costs 250 cents", `"ExecutedVersion": "1"`)
	p.expect(0, "formwork run -- aws s3 cp s3://"+p.outputs("shop")["Bucket"]+"/tea -", "tea costs 250 cents")
	p.expect(0, deploy, "shop: no changes")

	code := "def handler(event, context):\n    return 'sold out'\n"
	if err := os.WriteFile(filepath.Join(p.dir, "orders", "orders.py"), []byte(code), 0o600); err != nil {
		t.Fatal(err)
	}
	p.expect(0, deploy, "shop: UPDATE_COMPLETE")
	p.expect(0, order+"orders:live", "sold out", `"ExecutedVersion": "2"`)
	p.expect(0, order+"orders:1", "tea costs 250 cents")
}

func TestTypeScriptProjectDeploysWithoutArguments(t *testing.T) {
	p := newProject(t, "testdata/typescript")
	const greet = `formwork run -- aws lambda invoke --cli-binary-format raw-in-base64-out --function-name greeter /dev/stdout --payload `
	p.expect(0, "formwork deploy", "greetings in eu-west-1", "greetings: CREATE_COMPLETE")
	p.expect(0, greet+`{"name":"ada"}`, "Good morning, Ada, says greeter")
	p.expect(0, greet+`{}`, "nobody came", "greet.ts:10")
	p.expect(0, "formwork deploy", "greetings: no changes")
}
