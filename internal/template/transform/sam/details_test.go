package sam_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"formwork/internal/diag"
	"formwork/internal/template/transform/sam"
	"formwork/internal/value"
)

func TestDetails(t *testing.T) {
	data, err := os.ReadFile("testdata/details/cases.yaml")
	if err != nil {
		t.Fatal(err)
	}
	cases := decode(t, &diag.File{Name: "cases.yaml", Text: string(data)}).Get("Cases").Entries()
	if len(cases) == 0 {
		t.Fatal("no cases")
	}
	for _, c := range cases {
		t.Run(c.Key, func(t *testing.T) {
			result, findings := sam.Transform(c.Value, sam.Input{Region: "eu-west-1", Partition: c.Value.Get("Partition").Text()})
			refusal := c.Value.Get("Refusal")
			message := refusal.Or(c.Value.Get("Warning"))
			if findings.HasErrors() == refusal.IsAbsent() || (len(findings) == 0) != message.IsAbsent() ||
				len(findings) > 0 && !strings.Contains(findings[0].Message, message.Text()) {
				t.Fatalf("findings = %v, want %s", findings, message)
			}
			for _, want := range c.Value.Get("Want").Entries() {
				if got := find(t, result.Get("Resources"), want.Key); !value.Equal(got.Or(value.Null()), want.Value) {
					t.Errorf("%s = %s, want %s", want.Key, got.JSON(), want.Value.JSON())
				}
			}
		})
	}
}

// find follows steps that are separated by |. The first may end in *, for an id that ends in a hash.
func find(t *testing.T, resources value.Value, path string) value.Value {
	t.Helper()
	steps := strings.Split(path, "|")
	if prefix, ok := strings.CutSuffix(steps[0], "*"); ok {
		steps[0] = idWith(t, resources, prefix)
	}
	if len(steps) > 1 && !slices.Contains(resources.Keys(), steps[0]) {
		t.Fatalf("no %s among %v", steps[0], resources.Keys())
	}
	return resources.Follow(steps)
}

func TestPartsPointAtTheirOwnLines(t *testing.T) {
	resources := value.Map()
	for _, file := range examples(t) {
		if file.Name == "graphql.yaml" || file.Name == "websocket.yaml" {
			resources = resources.Merge(transform(t, file.Text, sam.Input{}))
		}
	}
	checkLines(t, resources, map[string]string{
		"NotesSchema/Properties/ApiId":                            "SchemaInline:",
		"NotesQuerynote/Properties/Kind":                          "note:",
		"NotesStoreDynamoDBDataSourceToTableConnectorPolicy/Type": "Store:",
		"NotesToLambdaAuthConnector1WriteLambdaPermission/Type":   "- {Type: AWS_LAMBDA",
		"ChatSendmessageIntegration/Properties/IntegrationType":   "sendMessage:",
		"ChatConnectAuthorizer/Properties/AuthorizerType":         "Auth:",
	})
}
