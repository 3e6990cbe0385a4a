package cli_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"formwork/internal/cli"
)

// command runs formwork in the benchmark's folder, and returns what it printed.
func command(b *testing.B, args ...string) string {
	var output bytes.Buffer
	if status := cli.Run(b.Context(), cli.Process{Args: args, Stdin: strings.NewReader(""), Stdout: &output, Stderr: &output}); status != 0 {
		b.Fatal(output.String())
	}
	return output.String()
}

func save(b *testing.B, name string, data []byte) {
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, data, 0o600)); err != nil {
		b.Fatal(err)
	}
}

// repeated returns a text so many times, with each one's number at # and that of the one before at ^.
func repeated(count int, text string) string {
	var all strings.Builder
	for i := range count {
		all.WriteString(strings.NewReplacer("#", fmt.Sprint(i), "^", fmt.Sprint(i-1)).Replace(text))
	}
	return all.String()
}

func BenchmarkCheckRaces(b *testing.B) {
	const network = `Resources:
  Vpc: {Type: AWS::EC2::VPC, Properties: {CidrBlock: 10.0.0.0/16}}
  Gateway: {Type: AWS::EC2::InternetGateway}
  Attachment: {Type: AWS::EC2::VPCGatewayAttachment, Properties: {VpcId: !Ref Vpc, InternetGatewayId: !Ref Gateway}}
`
	const route = `  Table#: {Type: AWS::EC2::RouteTable, Properties: {VpcId: !Ref Vpc}}
  Route#: {Type: AWS::EC2::Route, Properties: {RouteTableId: !Ref Table#, DestinationCidrBlock: 0.0.0.0/0, GatewayId: !Ref Gateway}}
`
	for _, routes := range []int{10, 100} {
		b.Run(fmt.Sprint(routes), func(b *testing.B) {
			b.Chdir(b.TempDir())
			save(b, "t.yaml", []byte(network+repeated(routes, route)))
			for b.Loop() {
				if output := command(b, "check", "t.yaml"); !strings.Contains(output, "Attachment") {
					b.Fatal(output)
				}
			}
		})
	}
}

func BenchmarkCheckFaults(b *testing.B) {
	const role = "  R-1: {Type: AWS::IAM::Role, Properties: {AssumeRolePolicyDocument: " +
		"{Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]}}}\n"
	for _, shape := range [][2]string{
		{"wide", "  R#: {Type: AWS::SQS::Queue, Properties: {DelaySeconds: VALUE}}\n"},
		{"chain", "  R#: {Type: AWS::SNS::Topic, DependsOn: R^, Properties: {DisplayName: vVALUE}}\n"},
		{"functions", "  R#: {Type: AWS::Lambda::Function, Properties: {Role: !GetAtt R-1.Arn, Runtime: python3.13, Handler: index.f, Timeout: VALUE, Code: {ZipFile: 'def f(e, c): pass'}}}\n"},
	} {
		for _, count := range []int{20, 200} {
			b.Run(fmt.Sprint(shape[0], "/", count), func(b *testing.B) {
				b.Chdir(b.TempDir())
				for name, value := range map[string]string{"old.yaml": "1", "new.yaml": "2"} {
					save(b, name, []byte(strings.NewReplacer("VALUE", value, "R-1", "Role").Replace("Resources:\n"+role+repeated(count, shape[1]))))
				}
				for b.Loop() {
					command(b, "check", "new.yaml", "--from", "old.yaml", "--faults")
				}
			})
		}
	}
}

// BenchmarkDeployCode deploys a function with 100 MB of code in 2,000 files.
func BenchmarkDeployCode(b *testing.B) {
	b.Chdir(b.TempDir())
	random, data := rand.NewChaCha8([32]byte{}), make([]byte, 50<<10)
	for i := range 2000 {
		_, _ = random.Read(data)
		save(b, fmt.Sprintf("code/%d/%d.bin", i%40, i), data)
	}
	save(b, "code/index.py", []byte("def f(event, context): pass\n"))
	save(b, "t.yaml", []byte("Transform: AWS::Serverless-2016-10-31\nResources:\n"+
		"  F: {Type: AWS::Serverless::Function, Properties: {CodeUri: code, Handler: index.f, Runtime: python3.13}}\n"))
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			_ = os.RemoveAll(".formwork")
			command(b, "deploy", "t.yaml", "--yes")
		}
	})
	b.Run("unchanged", func(b *testing.B) {
		for b.Loop() {
			command(b, "deploy", "t.yaml", "--yes")
		}
	})
}
