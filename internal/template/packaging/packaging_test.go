package packaging_test

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"formwork/internal/aws"
	"formwork/internal/diag"
	"formwork/internal/template"
	"formwork/internal/template/packaging"
	"formwork/internal/value"
)

func project(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(text), 0o644))
	}
	return dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func pack(t *testing.T, dir, name string) (*packaging.Project, map[string][]byte, error) {
	objects := map[string][]byte{}
	p, err := packaging.Package(t.Context(), name, packaging.Options{
		Surroundings: packaging.Surroundings{Dir: dir, State: "state"}, Scope: aws.Scope{Region: "eu-west-1"}, Bucket: "b",
		Upload: func(_ context.Context, object packaging.Object) error {
			objects[object.Key] = object.Data
			return nil
		},
	})
	return p, objects, err
}

func decode(t *testing.T, file *diag.File) value.Value {
	t.Helper()
	document, findings := template.Decode(file, template.Dialect{})
	must(t, findings.Err())
	return document
}

func namesIn(t *testing.T, data []byte) (names []string) {
	t.Helper()
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	must(t, err)
	for _, file := range archive.File {
		names = append(names, file.Name)
	}
	return names
}

const function = "Resources:\n  F:\n    Type: AWS::Lambda::Function\n    Properties:\n      Code: "

func TestEveryWayToWriteAPath(t *testing.T) {
	for _, text := range []string{
		function + "it's src\n",
		function + "it's src # a comment\r\n",
		function + "'it''s src'\n",
		function + `"it\x27s src"` + "\n",
		function + "\n        it's src/\n",
		"Resources: {F: {Type: 'AWS::Lambda::Function', Properties: {Description: é, Code: ./it's src, Role: r}}}",
		`{"Resources": {"F": {"Type": "AWS::Lambda::Function", "Properties": {"Description": "é", "Code": ".\/it's src"}}}}`,
	} {
		p, objects, err := pack(t, project(t, map[string]string{"t.yaml": text, "it's src/a.py": "1", "it's src/lib/b.py": "2"}), "t.yaml")
		must(t, err)
		code := decode(t, p.File).Get("Resources", "F", "Properties", "Code")
		if names := namesIn(t, objects[code.Get("S3Key").Text()]); !slices.Equal(names, []string{"a.py", "lib/b.py"}) {
			t.Errorf("%q: the zip holds %v", text, names)
		}
		if strings.Count(p.File.Text, "\n") != strings.Count(text, "\n") {
			t.Errorf("%q: lines moved in %q", text, p.File.Text)
		}
	}
}

func TestOnlyContentDecidesTheTemplate(t *testing.T) {
	files := map[string]string{"app/t.yaml": function + "..", "a.py": "1", ".git/HEAD": "x", "state/db": "x", "app/.formwork/db": "x"}
	dir := project(t, files)
	first, _, err := pack(t, dir, "app/t.yaml")
	must(t, err)

	files[".git/HEAD"], files["state/db"], files["app/.formwork/db"] = "y", "y", "y"
	dir = project(t, files)
	must(t, os.Chtimes(filepath.Join(dir, "a.py"), time.Unix(1e9, 0), time.Unix(1e9, 0)))
	must(t, os.Symlink(dir, filepath.Join(dir, "app", "loop")))
	second, _, err := pack(t, dir, filepath.Join(dir, "app", "t.yaml"))
	must(t, err)
	if first.File.Text != second.File.Text {
		t.Errorf("the same code gave\n%s\nand\n%s", first.File.Text, second.File.Text)
	}

	must(t, os.WriteFile(filepath.Join(dir, "a.py"), []byte("2"), 0o644))
	if third, _, _ := pack(t, dir, "app/t.yaml"); third.File.Text == first.File.Text {
		t.Error("an edit changed nothing")
	}
}

func TestNestedTemplatesGlobalsLoopsAndIncludes(t *testing.T) {
	p, objects, err := pack(t, project(t, map[string]string{
		"app/t.yaml": `Resources:
  Fn::ForEach::Each:
    - N
    - [A]
    - Child${N}: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: inner/t.yaml}}
  Remote: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: "https://x.s3.amazonaws.com/t"}}
  Job: {Type: AWS::Glue::Job, Properties: {Command: {ScriptLocation: elsewhere.py}}}
`,
		"app/inner/t.yaml": `Globals:
  Function: {CodeUri: one.py}
Resources:
  Fn::Transform: {Name: AWS::Include, Parameters: {Location: ../part.yaml}}
`,
		"app/inner/one.py": "1", "app/part.yaml": "A: 1",
	}), "app/t.yaml")
	must(t, err)
	address := decode(t, p.File).Get("Resources", "Fn::ForEach::Each").Index(2).Get("Child${N}", "Properties", "TemplateURL").Text()
	key := strings.ReplaceAll(strings.TrimPrefix(address, "https://s3.eu-west-1.amazonaws.com/b/"), "%2F", "/")
	inner := decode(t, &diag.File{Name: "inner/t.yaml", Text: string(objects[key])})
	object := func(uri value.Value) []byte { return objects[strings.TrimPrefix(uri.Text(), "s3://b/")] }
	code := inner.Get("Globals", "Function", "CodeUri")
	if names := namesIn(t, object(code)); !slices.Equal(names, []string{"one.py"}) || len(objects) != 3 {
		t.Errorf("the zip holds %v, among %d objects", names, len(objects))
	}
	if part := object(inner.Get("Resources", "Fn::Transform", "Parameters", "Location")); string(part) != "A: 1" {
		t.Errorf("the included file is %q", part)
	}
	if at := p.Original(code.Range()); filepath.ToSlash(at.String()) != "app/inner/t.yaml:2:23" || at.Width != 6 {
		t.Errorf("CodeUri is at %v, %d wide", at, at.Width)
	}
}

func TestColumnsAfterAnEditPointBack(t *testing.T) {
	const text = `{"Resources":{"F":{"Type":"AWS::Lambda::Function","Properties":{"Code":"a.py","Role":"r"}}}}`
	p, _, err := pack(t, project(t, map[string]string{"t.json": text, "a.py": "1"}), "t.json")
	must(t, err)
	at := p.Original(decode(t, p.File).Get("Resources", "F", "Properties", "Role").Range())
	if at.File.Text != text || int(at.Column) != strings.Index(text, `"r"`)+1 {
		t.Errorf("Role is at %v", at)
	}
}

func TestMistakes(t *testing.T) {
	const nesting = "Resources:\n  S:\n    Type: AWS::CloudFormation::Stack\n    Properties:\n      TemplateURL: "
	for text, want := range map[string]string{
		function + "scr":                                 "did you mean src?",
		function + ">-\n        src":                     "written on one line",
		function + "huge":                                "more than the limit of 250 MB",
		function + "empty":                               "empty holds no files",
		nesting + "latin.yaml":                           "line 2 of latin.yaml is not UTF-8",
		strings.ReplaceAll(function, "\n", "\r") + "scr": "    5 |       Code: scr",
		nesting + "t.yaml":                               "t.yaml is nested in itself",
		nesting + "broken.yaml":                          "broken.yaml:1",
		nesting + "huge":                                 "larger than CloudFormation's limit",
	} {
		dir := project(t, map[string]string{"t.yaml": text, "src/a.py": "1", "broken.yaml": "a: ]", "latin.yaml": "\na: caf\xe9", "huge": "", "empty/.git/HEAD": ""})
		must(t, os.Truncate(filepath.Join(dir, "huge"), packaging.MaxBytes+1))
		_, _, err := pack(t, dir, "t.yaml")
		refusal := diag.AsError(err)
		if refusal == nil || len(refusal.Findings) != 1 || !strings.Contains(diag.Palette{}.Render(refusal.Findings[0]), want) {
			t.Errorf("%q: got %+v, want %q", text, refusal, want)
		}
	}
}

func TestAnImpliedFolderWithoutCodeWarns(t *testing.T) {
	const text = "Transform: AWS::Serverless-2016-10-31\nResources:\n  F:\n    Type: AWS::Serverless::Function\n    Properties: {Runtime: python3.13, Handler: a.b}\n"
	for beside, hasCode := range map[string]bool{"README.md": false, ".git/HEAD": false, "a.py": true, "src/a.py": true, "samconfig.yaml": true} {
		p, _, err := pack(t, project(t, map[string]string{"t.yaml": text, beside: "1"}), "t.yaml")
		must(t, err)
		if (len(p.Findings) == 0) != hasCode {
			t.Errorf("beside %s: %v", beside, p.Findings)
		}
	}
}

func TestANestedTemplateOnACodeHostIsRefused(t *testing.T) {
	for host, isRefused := range map[string]bool{"raw.githubusercontent.com": true, "shop.s3.amazonaws.com": false} {
		text := "Resources:\n  S:\n    Type: AWS::CloudFormation::Stack\n    Properties: {TemplateURL: 'https://" + host + "/shop/t.yaml'}\n"
		if _, _, err := pack(t, project(t, map[string]string{"t.yaml": text}), "t.yaml"); (err != nil) != isRefused {
			t.Errorf("%s: %v", host, err)
		}
	}
}

func TestALargeFolderIsReadAgainOnlyIfItHasChanged(t *testing.T) {
	dir := project(t, map[string]string{"app.yaml": function + "src\n", "src/data": strings.Repeat("a", 2<<20)})
	path := filepath.Join(dir, "src", "data")
	packaged := func() (object packaging.Object) {
		_, err := packaging.Package(t.Context(), "app.yaml", packaging.Options{
			Surroundings: packaging.Surroundings{Dir: dir}, Bucket: "b", Digests: filepath.Join(dir, "digests"),
			Upload: func(_ context.Context, made packaging.Object) error {
				object = made
				return nil
			},
		})
		must(t, err)
		return object
	}
	first, second := packaged(), packaged()
	data, err := second.Read()
	must(t, err)
	if wasRead := second.Data != nil; second.Key != first.Key || !bytes.Equal(data, first.Data) || wasRead != (runtime.GOOS == "windows") {
		t.Errorf("%s became %s, and was read again: %v", first.Key, second.Key, wasRead)
	}

	// Some tools keep a file's size and time.
	info, err := os.Stat(path)
	must(t, errors.Join(err, os.WriteFile(path, bytes.Repeat([]byte("b"), 2<<20), 0o644), os.Chtimes(path, info.ModTime(), info.ModTime())))
	if _, err := second.Read(); second.Data == nil && !strings.Contains(fmt.Sprint(err), "changed while") {
		t.Errorf("reading what has changed returned %v", err)
	}
	if packaged().Key == first.Key {
		t.Error("the change went unnoticed")
	}
}
