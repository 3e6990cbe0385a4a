//go:build e2e && linux

package sandbox_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"formwork/internal/sandbox"
	"formwork/internal/sandbox/guest"
)

func TestMain(m *testing.M) {
	guest.Main()
	os.Exit(m.Run())
}

func open(t *testing.T, config sandbox.Config) *sandbox.Sandbox {
	t.Helper()
	config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(w, "formwork got", r.Host+r.URL.Path, sandbox.FromInside(r.Context()))
	})
	box := sandbox.New(config)
	t.Cleanup(box.Close)
	return box
}

func script(text string, output func(string)) sandbox.Spec {
	return sandbox.Spec{Command: []string{"/bin/bash", "-c", text}, Env: []string{"PATH=/usr/bin:/bin"}, Dir: "/", Memory: 100 << 20, Output: output}
}

func run(t *testing.T, box *sandbox.Sandbox, text string) (string, error) {
	t.Helper()
	var lines []string
	process, err := box.Start(script(text, func(line string) { lines = append(lines, line) }))
	if err != nil {
		t.Fatal(err)
	}
	err = process.Wait()
	return strings.Join(lines, "\n"), err
}

// Each attempt is also made without the sandbox, where it must succeed.
func TestCodeCannotReachWhatIsOutside(t *testing.T) {
	dir := t.TempDir()
	secret, written := filepath.Join(dir, "secret"), filepath.Join(dir, "written")
	if err := os.WriteFile(secret, []byte("in the file"), 0o644); err != nil {
		t.Fatal(err)
	}
	t.Setenv("OUTSIDE", "in the environment")
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		calls.Add(1)
		_, _ = io.WriteString(w, "from the listener")
	}))
	defer server.Close()
	attempts := fmt.Sprintf(`cat %s; echo > %s; env; cat /proc/[12]/environ; curl -s %s; curl -s -x "$https_proxy" --noproxy "" -p %[3]s`,
		secret, written, server.URL)
	leaks := func(output string) (found []string) {
		_, err := os.Stat(written)
		for name, leaked := range map[string]bool{
			"read": strings.Contains(output, "in the file"), "write": err == nil,
			"variable": strings.Contains(output, "in the environment"), "listener": calls.Load() > 0,
		} {
			if leaked {
				found = append(found, name)
			}
		}
		return found
	}

	output, _ := run(t, open(t, sandbox.Config{}), attempts)
	if found := leaks(output); found != nil || !strings.Contains(output, "AWS_ENDPOINT_URL") {
		t.Errorf("the sandbox lets through %v:\n%s", found, output)
	}
	plain, _ := exec.Command("bash", "-c", fmt.Sprintf("cat %s; echo > %s; env; curl -s --noproxy '*' %s", secret, written, server.URL)).Output()
	if found := leaks(string(plain)); len(found) != 4 {
		t.Errorf("without a sandbox only %v succeed, so the test proves nothing", found)
	}
}

func TestOnlyTmpIsWritable(t *testing.T) {
	output, _ := run(t, open(t, sandbox.Config{}),
		`for dir in / /etc /usr /dev /.formwork /tmp; do [ -w $dir ] && echo $dir; done; ls -d /home /root /usr/src 2>/dev/null; grep CapEff /proc/self/status`)
	if want := "/tmp\nCapEff:\t0000000000000000"; output != want {
		t.Errorf("got %q, want %q", output, want)
	}
}

func TestEveryWayLeadsToFormwork(t *testing.T) {
	output, _ := run(t, open(t, sandbox.Config{Port: 40123}), `
		curl -s $AWS_ENDPOINT_URL/endpoint
		curl -s http://localhost:40123/server
		curl -s https://127.0.0.1:4566/tls
		curl -s https://bucket.s3.amazonaws.com/proxy
		curl -s -o /dev/null -w '%{http_connect}' https://elsewhere.invalid/`)
	want := `formwork got 127.0.0.1:4566/endpoint true
formwork got localhost:40123/server true
formwork got 127.0.0.1:4566/tls true
formwork got bucket.s3.amazonaws.com/proxy true
403`
	if output != want {
		t.Errorf("got\n%s\nwant\n%s", output, want)
	}
}

func TestMemoryIsBoundedOverAllProcesses(t *testing.T) {
	_, err := run(t, open(t, sandbox.Config{}), `for i in 1 2 3; do (head -c 50M /dev/zero; sleep 20) | tail -c 50M & done; wait`)
	if !errors.Is(err, sandbox.ErrMemory) {
		t.Errorf("it ended with %v", err)
	}
}

// TestHelperOwner is the process that TestNothingOutlivesItsOwner kills.
func TestHelperOwner(t *testing.T) {
	if os.Getenv("OWNER") == "" {
		return
	}
	var once sync.Once
	spec := script(`setsid sleep 600 & exec 3<>/dev/tcp/${CONTROL/://}; printf 'GET / HTTP/1.1\r\nHost: x\r\n\r\n' >&3; wait`, nil)
	spec.Command[2] = strings.Replace(spec.Command[2], "600", os.Getenv("OWNER"), 1)
	spec.ControlVar, spec.Control = "CONTROL", http.HandlerFunc(func(http.ResponseWriter, *http.Request) { once.Do(func() { fmt.Println("up") }) })
	process, err := open(t, sandbox.Config{}).Start(spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Error(process.Wait())
}

func TestNothingOutlivesItsOwner(t *testing.T) {
	seconds := fmt.Sprint("60.", os.Getpid())
	owner := exec.Command(os.Args[0], "-test.run=^TestHelperOwner$")
	owner.Env = append(os.Environ(), "OWNER="+seconds, "TMPDIR="+t.TempDir())
	output, _ := owner.StdoutPipe()
	if err := owner.Start(); err != nil {
		t.Fatal(err)
	}
	sleeping := func() bool {
		paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
		for _, path := range paths {
			if words, _ := os.ReadFile(path); string(words) == "sleep\x00"+seconds+"\x00" {
				return true
			}
		}
		return false
	}
	eventually := func(want bool) {
		for deadline := time.Now().Add(10 * time.Second); sleeping() != want; time.Sleep(5 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Errorf("the sandboxed process: running is not %v", want)
				return
			}
		}
	}
	if line, _ := bufio.NewReader(output).ReadString('\n'); line != "up\n" {
		t.Errorf("the owner said %q", line)
	}
	eventually(true)
	_ = owner.Process.Kill()
	_ = owner.Wait()
	eventually(false)
}

func TestUnconfinedGatewayRefusesBrowsers(t *testing.T) {
	url, err := open(t, sandbox.Config{Unconfined: true}).URL()
	if err != nil {
		t.Fatal(err)
	}
	for header, want := range map[string]string{"Host: 127.0.0.1": "200", "Host: page.invalid": "403", "Host: 127.0.0.1\r\nOrigin: null": "403"} {
		conn, err := net.Dial("tcp", strings.TrimPrefix(url, "http://"))
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(conn, "GET / HTTP/1.1\r\n%s\r\n\r\n", header)
		if status, _ := bufio.NewReader(conn).ReadString('\n'); !strings.Contains(status, want) {
			t.Errorf("%q got %s", header, status)
		}
		conn.Close()
	}
}

// As root, the other tests are run again as nobody.
func TestAnOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		return
	}
	dir, err := os.MkdirTemp("", "ordinary")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	self, _ := os.ReadFile(os.Args[0])
	if err := errors.Join(os.Chmod(dir, 0o755), os.WriteFile(filepath.Join(dir, "test"), self, 0o755)); err != nil {
		t.Fatal(err)
	}
	again := exec.Command(filepath.Join(dir, "test"))
	again.Dir, again.Env = dir, append(os.Environ(), "TMPDIR=/tmp")
	again.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	if output, err := again.CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, output)
	}
}
