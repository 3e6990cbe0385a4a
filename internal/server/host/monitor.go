package host

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"formwork/internal/cloud/gateway"
	"formwork/internal/stack"
	"formwork/internal/store"
)

// The paths for operators.
const (
	HealthPath  = OwnPrefix + "health"
	MetricsPath = OwnPrefix + "metrics"
)

// monitor serves a site's health and metrics beside it.
type monitor struct {
	site Site
	// answers counts by the first digit of the status.
	answers [6]atomic.Int64
	spent   atomic.Int64
}

func (m *monitor) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var text strings.Builder
	var err error
	switch path := r.URL.Path; {
	case path == HealthPath && !gateway.Takes(r):
		text.WriteString("ok\n")
		err = m.site.Visit(func(s *System) error {
			_, _, err := store.Get[string](s.Store, ownerKey()) // any read shows that the store answers
			return err
		})
		w.Header().Set("Content-Type", "text/plain")
	case path == MetricsPath && !gateway.Takes(r):
		err = m.site.Visit(func(s *System) error { return m.writeMetrics(&text, s) })
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
	default:
		m.site.ServeHTTP(w, r)
		return
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	fmt.Fprint(w, text.String())
}

// writeMetrics writes Prometheus's text format. Its client library would slow every start of the CLI.
func (m *monitor) writeMetrics(text *strings.Builder, s *System) error {
	family := func(name, kind, help string) func(labels string, number float64) {
		fmt.Fprintf(text, "# HELP formwork_%s %s\n# TYPE formwork_%[1]s %[3]s\n", name, help, kind)
		return func(labels string, number float64) { fmt.Fprintf(text, "formwork_%s%s %g\n", name, labels, number) }
	}
	requests := family("requests_total", "counter", "Requests that this server answered, by class of status.")
	for class := 2; class < len(m.answers); class++ {
		requests(fmt.Sprintf(`{code="%dxx"}`, class), float64(m.answers[class].Load()))
	}
	family("request_seconds_total", "counter", "Time that this server spent on requests.")("", time.Duration(m.spent.Load()).Seconds())
	if s.Remote != nil {
		family("aws_calls_total", "counter", "Requests that this server sent to AWS.")("", float64(s.Remote.Calls.Load()))
		family("aws_throttled_total", "counter", "Requests that AWS turned away for their rate.")("", float64(s.Remote.Throttled.Load()))
	}
	counts, err := countStacks(s)
	stacks := family("stacks", "gauge", "Stacks in the state, by status.")
	for _, status := range slices.Sorted(maps.Keys(counts)) {
		stacks(fmt.Sprintf("{status=%q}", status), counts[status])
	}
	return err
}

func countStacks(s *System) (map[stack.Status]float64, error) {
	counts := map[stack.Status]float64{}
	stacks, err := s.Engine.AllStacks()
	for _, st := range stacks {
		counts[st.Status]++
	}
	return counts, err
}

func (m *monitor) count(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		began, answer := time.Now(), &statusWriter{w, http.StatusOK}
		next.ServeHTTP(answer, r)
		m.answers[min(answer.status/100, len(m.answers)-1)].Add(1)
		m.spent.Add(int64(time.Since(began)))
	})
}

// releaseWhenIdle gives memory back once requests have stopped coming, which Go by itself takes minutes to do.
func (m *monitor) releaseWhenIdle(ctx context.Context) {
	ticker := time.NewTicker(5 * time.Second)
	defer ticker.Stop()
	for before, released := int64(0), int64(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		spent := m.spent.Load()
		if spent == before && spent != released {
			debug.FreeOSMemory()
			released = spent
		}
		before = spent
	}
}

type statusWriter struct {
	http.ResponseWriter
	status int
}

func (w *statusWriter) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

// Unwrap is for [http.ResponseController].
func (w *statusWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
