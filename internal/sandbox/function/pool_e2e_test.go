//go:build e2e && linux

package function_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"formwork/internal/sandbox"
	"formwork/internal/sandbox/function"
	"formwork/internal/sandbox/guest"
	"formwork/internal/sandbox/toolbox"
)

func TestMain(m *testing.M) {
	guest.Main()
	os.Exit(m.Run())
}

func newPool(t *testing.T, tools *toolbox.Toolbox, unconfined bool) *function.Pool {
	box := sandbox.New(sandbox.Config{Unconfined: unconfined, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Method, " ", r.URL.Path)
	})})
	t.Cleanup(box.Close)
	return function.NewPool(box, tools)
}

type content struct{ *bytes.Reader }

func (content) Close() error { return nil }

func zipped(namesAndTexts ...string) function.Archive {
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	for i := 0; i < len(namesAndTexts); i += 2 {
		header := &zip.FileHeader{Name: namesAndTexts[i]}
		header.SetMode(0o755)
		file, _ := w.CreateHeader(header)
		_, _ = file.Write([]byte(namesAndTexts[i+1]))
	}
	w.Close()
	return function.Archive{Name: "the code", Digest: fmt.Sprint(namesAndTexts), Open: func() (function.Content, int64, error) {
		return content{bytes.NewReader(data.Bytes())}, int64(data.Len()), nil
	}}
}

func inline(runtime, source string) function.Function {
	return function.Function{
		Name: "f", Version: "$LATEST", Region: "us-east-1", Runtime: runtime, Handler: "index.handler",
		MemoryMB: 128, Timeout: 20 * time.Second, Inline: source, Env: []string{"GREETING=hello"},
	}
}

func packaged(runtime, handler string, code function.Archive, layers ...function.Archive) function.Function {
	f := inline(runtime, "")
	f.Handler, f.Code, f.Layers = handler, code, layers
	return f
}

func invoke(t *testing.T, pool *function.Pool, f function.Function) (result function.Result, log string) {
	t.Helper()
	result, err := pool.Invoke(t.Context(), f, function.Invocation{RequestID: "id", Payload: []byte(`{"n":1}`)})
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range result.Log {
		log += line.Text + "\n"
	}
	return result, log
}

const (
	node   = "nodejs22.x"
	python = "python3.13"
)

const bootstrap = `#!/bin/bash
api=http://$AWS_LAMBDA_RUNTIME_API/2018-06-01/runtime/invocation
while id=$(curl -si $api/next | sed -n 's/^Lambda-Runtime-Aws-Request-Id: \([a-z]*\).*/\1/p'); do
	curl -s $api/$id/response -d "\"$(tool) $_HANDLER\""
done`

func TestTheReportHasLambdasFields(t *testing.T) {
	t.Parallel()
	f := inline(python, "held = b'x' * (100 << 20)\ndef handler(e, c): pass")
	_, log := invoke(t, newPool(t, &toolbox.Toolbox{}, false), f)
	report := `REPORT RequestId: id\tDuration: [\d.]+ ms\tBilled Duration: \d+ ms\tMemory Size: \d+ MB\tMax Memory Used: 1\d\d MB\t\n`
	if !regexp.MustCompile(report).MatchString(log) {
		t.Errorf("the log is %q", log)
	}
}

func TestHandlers(t *testing.T) {
	brief := func(f function.Function) function.Function {
		f.Timeout = 200 * time.Millisecond
		return f
	}
	cases := map[string]struct {
		function     function.Function
		payload, log string
		// unconfined cases open no connection of their own, so they also run without the sandbox.
		unconfined bool
	}{
		"async": {inline(node, `exports.handler = async (e, c) => { console.log("a\nb"); return [e.n, process.env.GREETING, c.functionName] }`),
			`[1,"hello","f"]`, "\tid\tINFO\ta\rb\nEND RequestId: id", true},
		"callback waits for the loop": {inline(node, `exports.handler = (e, c, done) => { setTimeout(console.log, 20, "late"); done(null, 2) }`), "2", "late", false},
		"context.done does not wait":  {inline(node, `exports.handler = (e, c) => { setInterval(() => {}, 1000); c.done(null, 3) }`), "3", "", false},
		"no answer":                   {inline(node, `exports.handler = () => {}`), "null", "", false},
		"throws":                      {inline(node, `exports.handler = async () => { throw new TypeError("no") }`), `"errorType":"TypeError"`, "index.js:1", false},
		"throws later":                {inline(node, `exports.handler = () => { setTimeout(() => { throw new Error("later") }) }`), "later", "Uncaught", false},
		"syntax error":                {inline(node, `exports.handler = (`), "Runtime.UserCodeSyntaxError", "", false},
		"no handler":                  {inline(node, `exports.other = 1`), "Runtime.HandlerNotFound", "", false},
		"exits":                       {inline(node, `exports.handler = () => process.exit(3)`), "exit status 3", "", true},
		"times out":                   {brief(inline(node, `exports.handler = () => { for (;;); }`)), "Task timed out after 0.20 seconds", "", true},
		"too much memory": {inline(node, `exports.handler = () => { const b = Buffer.alloc(400e6, 1); setInterval(() => b, 100) }`),
			"Runtime.OutOfMemory", "", false},
		"too large an answer": {inline(node, `exports.handler = async () => "x".repeat(7e6)`), "Function.ResponseSizeTooLarge", "", false},
		"too much output":     {inline(node, `exports.handler = async () => { for (let i = 0; i < 2e4; i++) console.log(i) }`), "null", "the rest is dropped\nEND", false},
		"module with a layer and the SDK": {packaged(node, "src/app.api.run",
			zipped("src/app.mjs", `import n from "shared"; import { STS } from "@aws-sdk/client-sts"; export const api = { run: async () => STS.name + await n }`),
			zipped("nodejs/node_modules/shared/index.js", "module.exports = 1"), zipped("nodejs/node_modules/shared/index.js", "module.exports = 2")),
			`"STS2"`, "", true},
		"https on 443": {inline(node, `exports.handler = (e, c, done) => { require("https").request({ hostname: "127.0.0.1", port: 443, path: "/a", method: "PUT" },
			(r) => r.on("data", (text) => done(null, String(text)))).end() }`), `"PUT /a"`, "", false},
		"fetch":           {inline(node, `exports.handler = async () => (await fetch("https://b.s3.amazonaws.com/k")).text()`), `"GET /k"`, "", false},
		"no old SDK":      {inline("nodejs18.x", `require("aws-sdk")`), "Cannot find module 'aws-sdk'", "", false},
		"no new SDK":      {inline("nodejs16.x", `require("@aws-sdk/client-sts")`), "Runtime.ImportModuleError", "", false},
		"python":          {inline(python, "import logging\ndef handler(e, c):\n  logging.warning('w')\n  return [e['n'], c.get_remaining_time_in_millis() > 0]"), "[1, true]", "\tid\tw", true},
		"python raises":   {inline(python, "def handler(e, c): e['x']"), `"errorType": "KeyError"`, `index.py", line 1`, false},
		"python import":   {inline(python, "import requests"), "Unable to import module 'index': No module named 'requests'", "", false},
		"python marshals": {inline(python, "def handler(e, c): return {1}"), "Runtime.MarshalError", "", false},
		"python layer":    {packaged(python, "a/b.run", zipped("a/b.py", "from shared import run"), zipped("python/shared.py", "def run(e, c): return 4")), "4", "", true},
		"python https, certificate checked": {inline(python, `from http.client import HTTPSConnection
def handler(e, c):
  def put(host):
    connection = HTTPSConnection(host)
    connection.request("PUT", "/a")
    return connection.getresponse().read()
  return [put(host) for host in ("127.0.0.1:4566", "127.0.0.1", "b.s3.amazonaws.com")]`), `["PUT /a", "PUT /a", "PUT /a"]`, "", false},
		"a layer's script names Lambda's interpreter": {packaged(python, "a.run",
			zipped("a.py", "import subprocess\ndef run(e, c): return subprocess.check_output('/opt/bin/tool', text=True)"),
			zipped("bin/tool", "#!/var/lang/bin/python\nprint(end='ran')")), `"ran"`, "", false},
		"provided": {packaged("provided.al2023", "main", zipped("bootstrap", bootstrap), zipped("bin/tool", "#!/bin/sh\necho tool")), `"tool main"`, "", false},
	}
	tools := &toolbox.Toolbox{}
	for name, c := range cases {
		for _, unconfined := range []bool{false, true} {
			if unconfined && !c.unconfined {
				continue
			}
			t.Run(fmt.Sprint(name, " unconfined=", unconfined), func(t *testing.T) {
				t.Parallel()
				pool := newPool(t, tools, unconfined)
				for range 2 {
					result, log := invoke(t, pool, c.function)
					if !strings.Contains(string(result.Payload), c.payload) || !strings.Contains(log, c.log) || result.Lacks != nil {
						t.Fatalf("got %.300s, lacking %v, and the log\n%.2000s", result.Payload, result.Lacks, log)
					}
				}
			})
		}
	}
}

func TestEnvironmentsAreReusedAndBounded(t *testing.T) {
	pool := newPool(t, &toolbox.Toolbox{}, false)
	f := inline(python, "n = 0\ndef handler(e, c):\n  global n\n  n += 1\n  if n == 1: raise Exception()\n  return n")
	invoke(t, pool, f)
	if result, _ := invoke(t, pool, f); string(result.Payload) != "2" {
		t.Errorf("after a handler's error the environment was not reused: %s", result.Payload)
	}
	f.Env = nil
	if result, _ := invoke(t, pool, f); result.Failure == nil {
		t.Error("a changed function ran in the old environment")
	}
	var streams sync.Map
	var calls sync.WaitGroup
	for range 60 {
		calls.Go(func() {
			result, _ := invoke(t, pool, f)
			streams.Store(result.LogStream, true)
		})
	}
	calls.Wait()
	count := 0
	for range streams.Range {
		count++
	}
	if count > 16 {
		t.Errorf("%d environments were started", count)
	}
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	t.Setenv("NODE_PATH", "")
	t.Setenv("FORMWORK_CACHE", t.TempDir())
	pool := newPool(t, &toolbox.Toolbox{}, false)
	if result, _ := invoke(t, pool, inline(node, `require("@aws-sdk/client-s3")`)); !strings.Contains(fmt.Sprint(result.Lacks), "npm install --prefix") {
		t.Errorf("a missing SDK: %v", result.Lacks)
	}
	refusal := func(f function.Function) error {
		_, err := pool.Invoke(t.Context(), f, function.Invocation{RequestID: "id"})
		return err
	}
	for want, f := range map[string]function.Function{
		"leads out": packaged(node, "a.b", zipped("../a.js", "")), "bootstrap": packaged("provided.al2", "", zipped("a", "")),
	} {
		if err, is := errors.AsType[*function.BadCode](refusal(f)); !is || !strings.Contains(err.Reason, want) {
			t.Errorf("want bad code with %q, got %v", want, err)
		}
	}
	t.Setenv("PATH", t.TempDir())
	for want, f := range map[string]function.Function{"java21": inline("java21", ""), "python3": inline(python, "x"), "--no-sandbox": inline(node, "x")} {
		if err, is := errors.AsType[*sandbox.Unavailable](refusal(f)); !is || !strings.Contains(err.Reason, want) {
			t.Errorf("want something unavailable with %q, got %v", want, err)
		}
	}
}
