package function

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"formwork/internal/sandbox"
)

const (
	// Lambda allows a start 10 seconds, and then starts again within the function's timeout.
	startTimeout = 10 * time.Second
	maxLogBytes  = 256 << 10
)

// environment is one process of a function, and the runtime API that it talks to.
type environment struct {
	key      string
	function Function
	bundle   *bundle
	stream   string
	process  *sandbox.Process
	expiry   *time.Timer // while it is idle

	// asks carries each request for the next invocation, which is answered on the channel that it sends.
	asks     chan chan delivery
	outcomes chan Result
	// next is the request that waits for the next invocation.
	next chan delivery

	mu       sync.Mutex
	current  string // the id of the invocation that is running
	log      []Line
	logBytes int
}

type delivery struct {
	Invocation
	deadline time.Time
}

func (e *environment) start(box *sandbox.Sandbox) error {
	e.stream = fmt.Sprintf("%s/[%s]%s", time.Now().UTC().Format("2006/01/02"), e.function.Version, strings.ReplaceAll(uuid.NewString(), "-", ""))
	e.asks, e.outcomes = make(chan chan delivery), make(chan Result, 1)
	spec, err := e.bundle.spec(e.function, e.stream, box.Confined())
	if err != nil {
		return err
	}
	api := http.NewServeMux()
	api.HandleFunc("GET /2018-06-01/runtime/invocation/next", e.serveNext)
	api.HandleFunc("POST /2018-06-01/runtime/invocation/{id}/response", e.serveOutcome)
	api.HandleFunc("POST /2018-06-01/runtime/invocation/{id}/error", e.serveOutcome)
	api.HandleFunc("POST /2018-06-01/runtime/init/error", e.serveOutcome)
	spec.Control, spec.Output = api, e.record
	e.process, err = box.Start(spec)
	return err
}

func (e *environment) serveNext(w http.ResponseWriter, r *http.Request) {
	answer := make(chan delivery, 1)
	var d delivery
	for asks := e.asks; d.RequestID == ""; {
		select {
		case asks <- answer:
			asks = nil
		case d = <-answer:
		case <-r.Context().Done():
			return
		}
	}
	header := w.Header()
	header.Set("Lambda-Runtime-Aws-Request-Id", d.RequestID)
	header.Set("Lambda-Runtime-Deadline-Ms", strconv.FormatInt(d.deadline.UnixMilli(), 10))
	header.Set("Lambda-Runtime-Invoked-Function-Arn", d.ARN)
	header.Set("Content-Type", "application/json")
	header.Set("Content-Length", strconv.Itoa(len(d.Payload)))
	if d.ClientContext != "" {
		header.Set("Lambda-Runtime-Client-Context", d.ClientContext)
	}
	_, _ = w.Write(d.Payload) // a runtime that has gone is noticed by its process's end
}

func (e *environment) serveOutcome(w http.ResponseWriter, r *http.Request) {
	payload, err := io.ReadAll(io.LimitReader(r.Body, MaxPayload+1))
	if err != nil {
		return
	}
	result := Result{Payload: payload}
	switch {
	case len(payload) > MaxPayload:
		_, _ = io.Copy(io.Discard, r.Body) // so that the runtime lives to take the next invocation
		result = failure("Function.ResponseSizeTooLarge", fmt.Sprintf("Response payload size exceeded maximum allowed payload size (%d bytes).", MaxPayload))
	case strings.HasSuffix(r.URL.Path, "/error"):
		result.Failure = &Failure{Type: cmp.Or(r.Header.Get("Lambda-Runtime-Function-Error-Type"), "Runtime.Unknown")}
		if json.Unmarshal(payload, result.Failure) != nil {
			result.Failure.Message = string(payload)
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if r.PathValue("id") != e.current {
		http.Error(w, `{"errorType":"InvalidRequestID","errorMessage":"Invalid request ID"}`, http.StatusBadRequest)
		return
	}
	e.current = "none"
	select {
	case e.outcomes <- result:
	default:
	}
	w.WriteHeader(http.StatusAccepted)
}

// record keeps a line of output, up to a limit for each invocation.
func (e *environment) record(line string) {
	const overhead = 26 // what CloudWatch Logs counts for an event
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.logBytes > maxLogBytes {
		return
	}
	if e.logBytes += len(line) + overhead; e.logBytes > maxLogBytes {
		line = fmt.Sprintf("formwork keeps %d KiB of an invocation's output; the rest is dropped", maxLogBytes>>10)
	}
	e.log = append(e.log, Line{time.Now(), line})
}

func (e *environment) note(format string, args ...any) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.log = append(e.log, Line{time.Now(), fmt.Sprintf(format, args...)})
}

// invoke runs one invocation, and reports whether the environment can take another.
func (e *environment) invoke(ctx context.Context, call Invocation) (result Result, reusable bool) {
	if e.next == nil {
		result, e.next = e.await(ctx, call.RequestID, startTimeout+e.function.Timeout, e.asks)
	}
	began := time.Now()
	if e.next != nil {
		e.process.Flush()
		e.note("START RequestId: %s Version: %s", call.RequestID, e.function.Version)
		e.mu.Lock()
		e.current = call.RequestID
		e.mu.Unlock()
		e.next <- delivery{call, began.Add(e.function.Timeout)}
		result, _ = e.await(ctx, call.RequestID, e.function.Timeout, nil)
		result.Started = true
	}
	if reusable = result.Started && e.comesBack(); reusable {
		e.process.Flush()
	} else {
		e.process.Kill(errors.New("its environment failed"))
	}
	if result.Started {
		e.note("END RequestId: %s", call.RequestID)
		// Clients such as osls read these fields by their position.
		took := time.Since(began).Seconds() * 1000
		e.note("REPORT RequestId: %s\tDuration: %.2f ms\tBilled Duration: %.0f ms\tMemory Size: %d MB\tMax Memory Used: %d MB\t",
			call.RequestID, took, math.Ceil(took), e.function.MemoryMB, e.process.PeakMemory()>>20)
	}
	result.Obstacle = e.process.Obstacle()
	e.mu.Lock()
	defer e.mu.Unlock()
	result.LogStream, result.Log, e.log, e.logBytes = e.stream, e.log, nil, 0
	result.Lacks, result.Assumption = e.bundle.runtime.lacks(result.Log), e.bundle.runtime.assumption
	return result, reusable
}

// comesBack waits for the runtime to ask for the next invocation. After an uncaught error it ends instead.
func (e *environment) comesBack() bool {
	select {
	case e.next = <-e.asks:
		return true
	case <-e.process.Done():
	case <-time.After(2 * time.Second):
	}
	return false
}

// await waits until the runtime asks for an invocation, reports an outcome, ends, or runs out of time.
func (e *environment) await(ctx context.Context, id string, limit time.Duration, asks chan chan delivery) (Result, chan delivery) {
	timeout := time.NewTimer(limit)
	defer timeout.Stop()
	var kind, message string
	select {
	case answer := <-asks:
		return Result{}, answer
	case result := <-e.outcomes:
		return result, nil
	case <-timeout.C:
		kind, message = "Sandbox.Timedout", fmt.Sprintf("Task timed out after %.2f seconds", limit.Seconds())
	case <-ctx.Done():
		kind, message = "Sandbox.Failure", "The invocation was cut short"
	case <-e.process.Done():
		if len(e.outcomes) > 0 {
			return <-e.outcomes, nil
		}
		switch err := e.process.Wait(); {
		case err == nil:
			kind, message = "Runtime.ExitError", "Runtime exited without providing a reason"
		case errors.Is(err, sandbox.ErrMemory):
			kind, message = "Runtime.OutOfMemory", "Runtime exited with error: signal: killed"
		default:
			kind, message = "Runtime.ExitError", "Runtime exited with error: "+err.Error()
		}
	}
	e.process.Kill(errors.New(message))
	message = "RequestId: " + id + " Error: " + message
	e.note("%s\t%s", message, kind)
	return failure(kind, message), nil
}
