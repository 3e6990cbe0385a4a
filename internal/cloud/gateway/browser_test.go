//go:build e2e

package gateway_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"formwork/internal/server/host"
)

func TestWhatPagesCanReadInABrowser(t *testing.T) {
	w := deployed(t, host.Access{})
	w.call("lambda", "PUT /2021-10-31/functions/Fn/url", `{"Cors":{"AllowOrigins":["*"],"AllowMethods":["*"]}}`)
	frontEnd := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<p>shop") }))
	defer frontEnd.Close()
	allocator, stop := chromedp.NewExecAllocator(t.Context(), chromedp.ExecPath("chromium"), chromedp.Headless, chromedp.DisableGPU, chromedp.NoFirstRun,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("no-proxy-server", true), chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("host-resolver-rules", "MAP *.localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	defer stop()
	tab, quit := chromedp.NewContext(allocator)
	defer quit()

	server := w.options.URL
	own := strings.Replace(server, "127.0.0.1", "{Rest}.execute-api.localhost", 1)
	for _, page := range []string{frontEnd.URL, server + "/_api/{Rest}/v1/hello", own + "/v1/hello"} {
		w.must(chromedp.Do(tab, chromedp.Navigate(w.outputs.Replace(page))))
		for request, want := range map[string]bool{
			"PUT " + server + "/_url/{Url}/": true, "GET " + own + "/v1/hello": page == own+"/v1/hello", "GET " + server + "/_api/{Http}/old": false,
			"GET " + server + "/?Action=ListStacks": false, "GET " + server + host.HealthPath: false,
		} {
			method, address, _ := strings.Cut(w.outputs.Replace(request), " ")
			script := fmt.Sprintf(`(() => { try { const r = new XMLHttpRequest(); r.open(%q, %q, false); r.send(); return true } catch { return false } })()`, method, address)
			if got, err := chromedp.Run(tab, chromedp.Evaluate[bool](script)); err != nil || got != want {
				t.Errorf("that %s can read %s is %v (%v)", page, request, got, err)
			}
		}
	}
}
