package cli_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"formwork/internal/cli"
	"formwork/internal/diag"
	"formwork/internal/sandbox/guest"
	"formwork/internal/server/host"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata/script")

func TestMain(m *testing.M) {
	guest.Main()
	testscript.Main(m, map[string]func(){
		// client stands for an AWS client: it shows its settings, and exits as it is told to.
		"client": func() {
			for _, variable := range slices.Sorted(slices.Values(os.Environ())) {
				if strings.HasPrefix(variable, "AWS_") || strings.HasPrefix(variable, "FORMWORK_SERVER=") {
					fmt.Println(strings.ReplaceAll(variable, os.DevNull, "(nothing)"))
				}
			}
			if response, err := http.Get(os.Getenv("AWS_ENDPOINT_URL") + "/?Action=ListStacks&Version=2010-05-15"); err == nil {
				fmt.Println(response.Status)
			}
			status, _ := strconv.Atoi(os.Args[1])
			os.Exit(status)
		},
	})
}

// TestStories runs each story twice, by itself and through a server, and expects the same of both.
//
// The command formwork runs in this process. It adds what a person would see to the
// file transcript, with whatever is random masked, and sets $status.
func TestStories(t *testing.T) {
	for _, served := range []bool{false, true} {
		t.Run(map[bool]string{false: "alone", true: "served"}[served], func(t *testing.T) {
			testscript.Run(t, testscript.Params{
				Dir: "testdata/script", UpdateScripts: *update && !served, RequireExplicitExec: true,
				Condition: func(name string) (bool, error) {
					if name != "served" {
						return false, errors.New("unknown condition " + name)
					}
					return served, nil
				},
				Setup: func(env *testscript.Env) error {
					if served {
						_, stop := startServer(t, env.WorkDir)
						env.Defer(stop)
					}
					return nil
				},
				Cmds: map[string]func(*testscript.TestScript, bool, []string){
					"formwork": formwork, "api": api, "rest": rest, "fix": fix, "edit": edit, "capture": capture, "later": later,
				},
			})
		})
	}
}

// startServer runs serve on a folder's state, and returns its URL.
func startServer(t *testing.T, dir string, flags ...string) (url string, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	stdout, w := io.Pipe()
	var stderr bytes.Buffer
	ended := make(chan int)
	go func() {
		status := cli.Run(ctx, cli.Process{Args: append([]string{"serve", "--listen", "127.0.0.1:0"}, flags...), Dir: dir, Stdout: w, Stderr: &stderr})
		w.Close()
		ended <- status
	}()
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	return regexp.MustCompile(`http://[\d.:]+`).FindString(line), func() {
		cancel()
		if status := <-ended; status != 0 {
			t.Errorf("serve exited with %d: %s", status, &stderr)
		}
	}
}

func formwork(ts *testscript.TestScript, shouldFail bool, args []string) {
	var environ []string
	for _, name := range []string{"AWS_REGION", "AWS_DEFAULT_REGION", "AWS_PROFILE", "AWS_SESSION_TOKEN", "AWS_ENDPOINT_URL_S3", "AWS_PAGER", "FORMWORK_STATE", "FORMWORK_SERVER", "PATH"} {
		if text := ts.Getenv(name); text != "" {
			environ = append(environ, name+"="+text)
		}
	}
	var seen bytes.Buffer
	status := cli.Run(context.Background(), cli.Process{
		Args: args, Environ: environ, Dir: ts.MkAbs("."), Stdin: strings.NewReader(""),
		Stdout: io.MultiWriter(ts.Stdout(), &seen), Stderr: io.MultiWriter(ts.Stderr(), &seen),
	})
	ts.Setenv("status", strconv.Itoa(status))
	if status != 0 {
		fmt.Fprintf(&seen, "[exit %d]\n", status)
	}
	command := "$ formwork"
	for _, arg := range args {
		command += " " + diag.ShellQuote(arg)
	}
	path := filepath.Join(ts.Getenv("WORK"), "transcript")
	earlier, _ := os.ReadFile(path)
	if len(earlier) > 0 {
		earlier = append(earlier, '\n')
	}
	ts.Check(os.WriteFile(path, append(earlier, masked(command+"\n"+seen.String())...), 0o644))
	if shouldFail != (status != 0) {
		ts.Fatalf("exit status %d", status)
	}
}

func masked(text string) string {
	for _, mask := range [][2]string{
		{`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`, "UUID"},
		{`\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d[.\dZ]*`, "TIME"},
		{`\d\d:\d\d:\d\d\.\d{3}`, "TIME"},
		{`127\.0\.0\.1:\d+`, "127.0.0.1:PORT"},
		{`-[0-9a-f]{17}\b`, "-ID"},
		{`=10\.6\.1\.\d+`, "=10.6.1.HOST"},
		{`\.[a-z0-9]{12}\.us-east-1\.rds`, ".RANDOM.us-east-1.rds"},
		{`\b-[A-Za-z0-9]{12,13}\b`, "-RANDOM"},
	} {
		text = regexp.MustCompile(mask[0]).ReplaceAllString(text, mask[1])
	}
	return text
}

// api makes one of AWS's JSON calls, as a person might by hand: api TARGET BODY.
func api(ts *testscript.TestScript, _ bool, args []string) {
	send(ts, http.MethodPost, "", http.Header{"X-Amz-Target": {args[0]}, "Content-Type": {"application/x-amz-json-1.1"}}, args[1])
}

func send(ts *testscript.TestScript, method, path string, header http.Header, body string) {
	h, err := host.Open(host.Options{Dir: ts.MkAbs(".formwork")})
	url := ""
	if busy, isBusy := errors.AsType[*host.BusyError](err); isBusy {
		url = busy.URL
	} else {
		ts.Check(err)
		defer h.Close()
		server := httptest.NewServer(h)
		defer server.Close()
		url = server.URL
	}
	request, err := http.NewRequest(method, url+path, strings.NewReader(body))
	ts.Check(err)
	request.Header = header
	response, err := http.DefaultClient.Do(request)
	ts.Check(err)
	defer response.Body.Close()
	if _, err := io.Copy(ts.Stdout(), response.Body); err != nil || response.StatusCode >= http.StatusMultipleChoices {
		ts.Fatalf("%s, %v", response.Status, err)
	}
}

// later makes a file seem to have been changed after all others.
func later(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.Chtimes(ts.MkAbs(args[0]), time.Time{}, time.Now().Add(time.Minute)))
}
