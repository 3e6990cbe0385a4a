//go:build e2e && linux

package codetest

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"formwork/internal/cli"
)

// watched is a project under deploy --watch.
type watched struct {
	world
	dir string

	mu      sync.Mutex
	printed strings.Builder
}

const watchedTemplate = `
Transform: AWS::Serverless-2016-10-31
Resources:
  Fn:
    Type: AWS::Serverless::Function
    Properties: {Runtime: %s, Handler: app.handler, CodeUri: src, FunctionName: Fn}
`

func watch(t testing.TB, runtime, file, source string) *watched {
	w := &watched{world: world{TB: t}, dir: t.TempDir()}
	w.must(os.Mkdir(filepath.Join(w.dir, "src"), 0o755))
	w.save("template.yaml", fmt.Sprintf(watchedTemplate, runtime))
	w.save(file, source)
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan int)
	go func() {
		ended <- cli.Run(ctx, cli.Process{Args: []string{"deploy", "template.yaml", "--stack", "app", "--watch"}, Dir: w.dir, Stdout: w, Stderr: w})
	}()
	t.Cleanup(func() {
		if stop(); <-ended != 0 {
			t.Error(w.output())
		}
	})
	w.awaitPrinted("Watching for changes")
	return w
}

func (w *watched) Write(text []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.printed.Write(text)
}

func (w *watched) output() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.printed.String()
}

func (w *watched) awaitPrinted(text string) {
	w.Helper()
	w.eventually("the line "+text, func() bool { return strings.Contains(w.output(), text) })
}

// save replaces a file by renaming, as editors do.
func (w *watched) save(name, text string) {
	path := filepath.Join(w.dir, name)
	w.must(os.WriteFile(path+"~", []byte(text), 0o644))
	w.must(os.Rename(path+"~", path))
}

func (w *watched) awaitAnswer(want string) {
	w.Helper()
	url := regexp.MustCompile(`http://[\d.]+:\d+`).FindString(w.output()) + "/2015-03-31/functions/Fn/invocations"
	w.eventually("the answer "+want, func() bool {
		response, err := http.Post(url, "application/json", strings.NewReader("{}"))
		w.must(err)
		defer response.Body.Close()
		answer, _ := io.ReadAll(response.Body)
		return string(answer) == want
	})
}

const (
	pythonAnswer = "def handler(event, context):\n    print('answering', %[1]d)\n    return %[1]d\n"
	nodeAnswer   = "exports.handler = async () => %d"
)

func TestWatchRedeploysOnSaveAndOutlivesAMistake(t *testing.T) {
	t.Parallel()
	w := watch(t, python, "src/app.py", fmt.Sprintf(pythonAnswer, 1))
	w.awaitAnswer("1")
	w.save("src/app.py", fmt.Sprintf(pythonAnswer, 2))
	w.awaitAnswer("2")
	w.awaitPrinted("answering 2")
	w.save("template.yaml", "Resources: [")
	w.awaitPrinted("error[syntax]")
	w.awaitAnswer("2")
	w.save("src/app.js", fmt.Sprintf(nodeAnswer, 3))
	w.save("template.yaml", fmt.Sprintf(watchedTemplate, node))
	w.awaitAnswer("3")
}

// BenchmarkSave measures from saving a file to the first answer of the new code.
func BenchmarkSave(b *testing.B) {
	for _, c := range []struct{ runtime, file, source string }{{python, "src/app.py", pythonAnswer}, {node, "src/app.js", nodeAnswer}} {
		b.Run(c.runtime, func(b *testing.B) {
			w := watch(b, c.runtime, c.file, fmt.Sprintf(c.source, 0))
			w.awaitAnswer("0")
			for n := 1; b.Loop(); n++ {
				w.save(c.file, fmt.Sprintf(c.source, n))
				w.awaitAnswer(fmt.Sprint(n))
			}
		})
	}
}
