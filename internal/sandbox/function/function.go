// Package function runs Lambda functions as processes on Lambda's runtime API.
//
// A [Pool] keeps a bounded number of environments. Each is one sandboxed process
// that takes one invocation at a time, and stays warm for the next.
package function

import (
	"encoding/json"
	"io"
	"time"
)

// Lambda's limits.
const (
	MaxPayload  = 6 << 20
	maxUnpacked = 250 << 20
)

// Function is a version of a function, with all that is needed to run it. Two that
// are alike in every field share their environments.
type Function struct {
	ARN, Name, Version, Region string
	Runtime, Handler           string
	MemoryMB                   int
	Timeout                    time.Duration
	// Env is the function's variables and its role's credentials, as NAME=VALUE.
	Env      []string
	LogGroup string

	// Inline is the source of a function that has no Code.
	Inline string
	Code   Archive
	Layers []Archive
}

// Archive is a zip file.
type Archive struct {
	// Name says in a message which one is meant, and Digest tells its content from any other.
	Name, Digest string
	// Missing, if set, says where the archive would be if it were in the local cloud.
	Missing string
	Open    func() (Content, int64, error) `json:"-"`
}

// Content is the bytes of an archive.
type Content interface {
	io.ReaderAt
	io.Closer
}

// Invocation is one call of a function.
type Invocation struct {
	RequestID string
	// ARN is the function as the caller named it.
	ARN           string
	Payload       []byte
	ClientContext string
	// Nested says that a function may be waiting for this call, so it must not wait for a turn.
	Nested bool
	// Lineage is as in [sandbox.Process.Follow].
	Lineage []string
}

// Result is how an invocation ended.
type Result struct {
	Payload []byte
	// Failure is nil if the handler returned. Otherwise Payload is its JSON.
	Failure *Failure
	// Started is false if the function failed before its handler was called.
	Started bool

	LogStream string
	Log       []Line
	// Lacks is a [*sandbox.Unavailable] if the code asked for an SDK that Lambda has and this host has not.
	Lacks error
	// Obstacle is as in [sandbox.Process.Obstacle].
	Obstacle string
	// Assumption says how the host's runtime differs from the function's, if it does.
	Assumption string
}

// Line is one event of a log.
type Line struct {
	At   time.Time
	Text string
}

// Failure is a function's error.
type Failure struct {
	Type    string `json:"errorType"`
	Message string `json:"errorMessage"`
}

func (f *Failure) String() string { return f.Type + ": " + f.Message }

func failure(kind, message string) Result {
	f := &Failure{kind, message}
	payload, _ := json.Marshal(f) // two strings always encode
	return Result{Payload: payload, Failure: f}
}

// BadCode says that a function's code cannot be unpacked or has no entry point.
type BadCode struct{ Reason string }

func (b *BadCode) Error() string { return b.Reason }
