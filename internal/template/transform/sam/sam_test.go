package sam_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"formwork/internal/diag"
	"formwork/internal/template"
	"formwork/internal/template/transform/sam"
	"formwork/internal/value"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func decode(t testing.TB, file *diag.File) value.Value {
	t.Helper()
	document, findings := template.Decode(file, template.Dialect{Aliases: true})
	if err := findings.Err(); err != nil {
		t.Fatal(err)
	}
	return document
}

func examples(t testing.TB) []*diag.File {
	t.Helper()
	paths, _ := filepath.Glob("testdata/*.yaml")
	if len(paths) == 0 {
		t.Fatal("no examples")
	}
	var files []*diag.File
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, &diag.File{Name: filepath.Base(path), Text: string(data)})
	}
	return files
}

// transform expands a template that must be valid, and returns its resources.
func transform(t *testing.T, text string, in sam.Input) value.Value {
	t.Helper()
	result, findings := sam.Transform(decode(t, &diag.File{Name: "template.yaml", Text: text}), in)
	if err := findings.Err(); err != nil {
		t.Fatal(err)
	}
	return result.Get("Resources")
}

// outline writes a value as an indented tree whose short parts stay on one line.
func outline(out *strings.Builder, v value.Value, margin string) {
	if json := v.JSON(); v.Len() == 0 || len(margin)+len(json) < 100 {
		fmt.Fprintf(out, " %s\n", json)
		return
	}
	out.WriteString("\n")
	for _, entry := range v.Entries() {
		fmt.Fprintf(out, "%s%s:", margin, entry.Key)
		outline(out, entry.Value, margin+"  ")
	}
	for _, item := range v.Items() {
		out.WriteString(margin + "-")
		outline(out, item, margin+"  ")
	}
}

func TestExamples(t *testing.T) {
	for _, file := range examples(t) {
		t.Run(file.Name, func(t *testing.T) {
			result, findings := sam.Transform(decode(t, file), sam.Input{Region: "eu-west-1", Partition: "aws"})
			var got strings.Builder
			for _, finding := range findings {
				fmt.Fprintln(&got, diag.Palette{}.Render(finding))
			}
			if !findings.HasErrors() {
				outline(&got, result, "")
			}
			golden := filepath.Join("testdata", strings.TrimSuffix(file.Name, ".yaml")+".golden")
			if *update {
				if err := os.WriteFile(golden, []byte(got.String()), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if want, _ := os.ReadFile(golden); got.String() != string(want) {
				t.Errorf("differs from %s; run with -update and review the diff. Got:\n%s", golden, got.String())
			}
		})
	}
}

const service = `
Parameters:
  Key: {Type: String, Default: one.zip}
  Stored: {Type: "AWS::SSM::Parameter::Value<String>", Default: /shop/domain}
  Password: {Type: String, NoEcho: true, Default: hunter2}
Resources:
  Site:
    Type: AWS::Serverless::Function
    Properties:
      Runtime: python3.13
      Handler: app.handle
      Timeout: 9
      CodeUri: {Bucket: code, Key: !Ref Key}
      AutoPublishAlias: live
      Policies: [AmazonS3ReadOnlyAccess]
      Events:
        Home: {Type: Api, Properties: {Path: /home, Method: get}}
Globals:
  Api:
    Domain: {DomainName: !Ref Stored, CertificateArn: !Sub "arn:${Password}"}
`

func idWith(t *testing.T, resources value.Value, prefix string) string {
	t.Helper()
	i := slices.IndexFunc(resources.Keys(), func(id string) bool { return strings.HasPrefix(id, prefix) })
	if i < 0 {
		t.Fatalf("no %s among %v", prefix, resources.Keys())
	}
	return resources.Keys()[i]
}

func TestHashesFollowWhatIsDeployed(t *testing.T) {
	const version, deployment = "SiteVersion", "ServerlessRestApiDeployment"
	before := transform(t, service, sam.Input{})
	for _, test := range []struct{ name, old, replacement, key, changes string }{
		{name: "nothing"},
		{name: "timeout", old: "Timeout: 9", replacement: "Timeout: 10"},
		{name: "order of keys", old: "Path: /home, Method: get", replacement: "Method: get, Path: /home"},
		{name: "code", key: "two.zip", changes: version},
		{name: "memory", old: "Timeout: 9", replacement: "MemorySize: 512", changes: version},
		{name: "route", old: "/home", replacement: "/start", changes: deployment},
		{name: "function name", old: "Timeout: 9", replacement: "FunctionName: site", changes: deployment},
		{name: "AlwaysDeploy", old: "  Api:\n", replacement: "  Api:\n    AlwaysDeploy: true\n", changes: deployment},
	} {
		var in sam.Input
		if test.key != "" {
			in.Parameters = map[string]string{"Key": test.key}
		}
		after := transform(t, strings.Replace(service, test.old, test.replacement, 1), in)
		for _, prefix := range []string{version, deployment} {
			if changed := idWith(t, before, prefix) != idWith(t, after, prefix); changed != (prefix == test.changes) {
				t.Errorf("changing %s: %s changed = %t", test.name, prefix, changed)
			}
		}
	}
}

func TestParametersThatMustNotBeSpeltOut(t *testing.T) {
	resources := transform(t, service, sam.Input{Parameters: map[string]string{"Stored": "/shop/domain"}})
	domain := resources.Get(idWith(t, resources, "ApiGatewayDomainName"), "Properties")
	if got := domain.Get("DomainName").JSON(); got != `{"Ref":"Stored"}` {
		t.Errorf("the name of an SSM parameter was taken for its value: %s", got)
	}
	if shown := resources.String(); strings.Contains(shown, "hunter2") {
		t.Errorf("a NoEcho value is not marked secret: %s", shown)
	}
}

func TestOtherPartitions(t *testing.T) {
	resources := transform(t, service, sam.Input{Region: "cn-north-1", Partition: "aws-cn"})
	if json := resources.JSON(); strings.Contains(json, "arn:aws:") ||
		!strings.Contains(json, "arn:aws-cn:iam::aws:policy/AmazonS3ReadOnlyAccess") {
		t.Errorf("ARNs are not those of the partition: %s", json)
	}
	if got := resources.Get("ServerlessRestApi", "Properties", "EndpointConfiguration").JSON(); got != `{"Types":["REGIONAL"]}` {
		t.Errorf("endpoint = %s, but the partition has no edge endpoints", got)
	}
}

func TestResultPointsAtTheSource(t *testing.T) {
	checkLines(t, transform(t, service, sam.Input{}), map[string]string{
		"Site/Properties/Timeout":                         "Timeout: 9",
		"SiteRole/Properties/AssumeRolePolicyDocument":    "Site:",
		"SiteRole/Properties/ManagedPolicyArns/1":         "Policies:",
		"SiteHomePermissionProd/Properties/Action":        "Home:",
		"ServerlessRestApiProdStage/Properties/StageName": "Home:",
	})
}

// checkLines checks how the line starts that each path in the resources points at.
func checkLines(t *testing.T, resources value.Value, lines map[string]string) {
	t.Helper()
	for path, want := range lines {
		at := resources.Follow(strings.Split(path, "/")).Range()
		if at.IsZero() || !strings.HasPrefix(strings.TrimSpace(at.File.Line(at.Line)), want) {
			t.Errorf("%s points at %q, want the line with %q", path, at, want)
		}
	}
}

// Fn::Or takes at most ten conditions, however many functions an implicit API has.
func TestManyConditions(t *testing.T) {
	for count := 2; count <= 30; count++ {
		text := "Resources:\n"
		for i := range count {
			text += fmt.Sprintf("  F%[1]d: {Type: AWS::Serverless::Function, Condition: C%[1]d, Properties: {Runtime: r, "+
				"Handler: h, InlineCode: c, Events: {E: {Type: Api, Properties: {Path: /%[1]d, Method: get}}}}}\n", i)
		}
		result, _ := sam.Transform(decode(t, &diag.File{Text: text}), sam.Input{})
		var leaves func(name string) int
		leaves = func(name string) int {
			operands, sum := result.Get("Conditions", name, "Fn::Or"), 0
			if operands.IsAbsent() {
				return 1
			}
			if operands.Len() < 2 || operands.Len() > 10 {
				t.Fatalf("%d functions: %s has %d operands", count, name, operands.Len())
			}
			for _, operand := range operands.Items() {
				sum += leaves(operand.Get("Condition").Text())
			}
			return sum
		}
		if got := leaves(result.Get("Resources", "ServerlessRestApi", "Condition").Text()); got != count {
			t.Errorf("%d functions: the API's condition covers %d", count, got)
		}
	}
}

// checkOutcome checks what holds for any input: a refusal that says where, or a template without SAM.
func checkOutcome(t *testing.T, document value.Value) {
	t.Helper()
	result, findings := sam.Transform(document, sam.Input{Region: "eu-west-1", Partition: "aws"})
	if err := findings.Err(); err != nil {
		if !strings.HasPrefix(err.Error(), "Invalid Serverless Application Specification document.") {
			t.Fatalf("refused with %q: %s", err, document)
		}
		return
	}
	for _, r := range result.Get("Resources").Entries() {
		if strings.HasPrefix(r.Value.Get("Type").Text(), "AWS::Serverless::") {
			t.Fatalf("%s is left: %s", r.Key, document)
		}
	}
}

func TestDamagedTemplates(t *testing.T) {
	rubbish, err := value.ParseJSON(`[null, true, 0, "", "x-", [], [[]], [null], {}, {"": ""}, {"Ref": []},
		{"Ref": "AWS::NoValue"}, {"Fn::If": []}, {"Fn::If": ["C", {"Ref": "AWS::NoValue"}, 1]}, {"Fn::Sub": ["${"]}]`)
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, file := range examples(t) {
		document, size := decode(t, file), 0
		document.Walk(func(value.Value) bool { size++; return true })
		for victim := range size {
			visited := 0
			checkOutcome(t, document.Rewrite(func(v value.Value) value.Value {
				if visited++; visited == victim+1 {
					return rubbish.Index(random.IntN(rubbish.Len() + 1)) // past the end, it removes the part
				}
				return v
			}))
		}
	}
}

func FuzzTransform(f *testing.F) {
	for _, file := range examples(f) {
		f.Add(file.Text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if document, findings := template.Decode(&diag.File{Text: text}, template.Dialect{Aliases: true}); !findings.HasErrors() {
			checkOutcome(t, document)
		}
	})
}
