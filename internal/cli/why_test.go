package cli_test

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"formwork/internal/cli"
	"formwork/internal/diag"
)

// These commands serve the stories about explanations, why-*.txtar.

// fix makes the edits of each finding with a code that a command reports: fix CODE ARGUMENT...
func fix(ts *testscript.TestScript, _ bool, args []string) {
	var stdout, stderr bytes.Buffer
	cli.Run(context.Background(), cli.Process{Args: slices.Concat(args[1:], []string{"--json"}), Dir: ts.MkAbs("."), Stdout: &stdout, Stderr: &stderr})
	var result struct {
		Findings  diag.Findings
		Templates []struct{ Findings diag.Findings }
	}
	ts.Check(json.Unmarshal(stdout.Bytes(), &result))
	for _, report := range result.Templates {
		result.Findings.Add(report.Findings...)
	}
	edits := map[string][]diag.Edit{}
	for _, finding := range result.Findings {
		if string(finding.Code) == args[0] && finding.Fix != nil {
			for _, edit := range finding.Fix.Edits {
				edits[edit.At.File.Name] = append(edits[edit.At.File.Name], edit)
			}
		}
	}
	if len(edits) == 0 {
		ts.Fatalf("no finding %s has edits:\n%s%s", args[0], &stdout, &stderr)
	}
	for name := range edits {
		ts.Check(os.WriteFile(ts.MkAbs(name), []byte(diag.Apply(ts.ReadFile(name), edits[name])), 0o644))
	}
}

// edit changes a file as a person would, with \n for a line break: edit FILE OLD NEW.
func edit(ts *testscript.TestScript, _ bool, args []string) {
	text, lines := ts.ReadFile(args[0]), strings.NewReplacer(`\n`, "\n")
	if !strings.Contains(text, lines.Replace(args[1])) {
		ts.Fatalf("%s does not hold %s", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, lines.Replace(args[1]), lines.Replace(args[2]))), 0o644))
}

// capture sets a variable to what a pattern's group matches in the last command's output: capture NAME PATTERN.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("the output does not match %s", args[1])
	}
	ts.Setenv(args[0], match[1])
}

// rest makes a call in one of AWS's REST or query protocols: rest SERVICE METHOD PATH [BODY].
func rest(ts *testscript.TestScript, _ bool, args []string) {
	header := http.Header{"Authorization": {"AWS4-HMAC-SHA256 Credential=123456789012/20000101/us-east-1/" + args[0] + "/aws4_request"}}
	send(ts, args[1], args[2], header, strings.Join(args[3:], ""))
}
