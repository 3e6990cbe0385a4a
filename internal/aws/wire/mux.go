package wire

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/google/uuid"

	"formwork/internal/aws"
	"formwork/internal/aws/wire/model"
	"formwork/internal/value"
)

// Options connect a mux to its surroundings. Each may be left out.
type Options struct {
	// Account returns the account of an access key that formwork issued, or "".
	Account func(accessKey string) string
	// Default is the scope of a request that names none. Its parts default to
	// aws.DefaultAccount and us-east-1.
	Default aws.Scope
	// Authorize may refuse a call before its handler runs. needs returns what the call must be allowed.
	Authorize func(call *Call, needs func() []Need) error
	// Sync is called after a handler and before any of its answer is written.
	Sync func() error
	// Observe hears of each call that reached a handler, before Sync.
	Observe func(Outcome)
	// Refused hears of each request that fails, also before it has reached a handler.
	Refused func(*http.Request, error)
}

// Outcome is a call that a handler has dealt with.
type Outcome struct {
	*Call
	// Input has the members that the model calls sensitive as secret values.
	Input value.Value
	// Output makes the answer into a value, which for a long listing takes a while. On a
	// failure that is absent, and Refusal is not nil.
	Output  func() value.Value
	Refusal *Error
	// Err is the handler's error, of which Refusal is the form on the wire.
	Err error
}

// NewMux returns the [Mux] of all the services. It needs each request's path as
// it was sent: an [http.ServeMux] in front would clean S3's keys.
func NewMux(options Options, services ...*Service) *Mux {
	return &Mux{Options: options, services: services, buffers: sync.Pool{New: func() any { return new([]byte) }}}
}

// Mux serves some services, over HTTP and within the process.
type Mux struct {
	Options
	services []*Service
	buffers  sync.Pool
}

// codec is one protocol, with whatever routing has read of the request.
type codec interface {
	decode(x *exchange, operation *model.Operation) (value.Value, error)
	encode(x *exchange, operation *model.Operation, output result)
	encodeError(x *exchange, e Error)
}

// exchange is a call with the answer that is being made for it.
type exchange struct {
	Call
	protocol model.Protocol
	codec    codec
	// service and model are nil until routing has found them.
	service *Service
	model   *model.Service

	status int
	header http.Header
	body   *[]byte
}

func (x *exchange) use(protocol model.Protocol, c codec) { x.protocol, x.codec = protocol, c }

func (x *exchange) serve(service *Service, operation string) {
	x.service, x.model, x.Service, x.Operation = service, service.model(), service.name, operation
}

func (x *exchange) readBody() (string, error) {
	limit := int64(defaultMaxBody)
	if x.service != nil {
		limit = x.service.MaxBody
	}
	var body strings.Builder
	var err error
	if size := x.Request.ContentLength; size != 0 && size <= limit {
		// The answer's buffer is idle until the handler returns.
		if cap(*x.body) == 0 {
			*x.body = make([]byte, 0, 16<<10)
		}
		body.Grow(int(min(max(size, 0), defaultMaxBody)))
		_, err = io.CopyBuffer(&body, io.LimitReader(x.Request.Body, limit+1), (*x.body)[:cap(*x.body)])
	}
	switch {
	case max(x.Request.ContentLength, int64(body.Len())) > limit:
		return "", refuse(invalidParameter, "The request's body is larger than %d bytes", limit)
	case err != nil:
		return "", malformed("the request's body could not be read: %v", err)
	}
	return body.String(), nil
}

func (m *Mux) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := &exchange{status: http.StatusOK, header: w.Header(), body: m.buffers.Get().(*[]byte)}
	x.Request, x.RequestID = r, uuid.NewString()
	*x.body = (*x.body)[:0]
	defer m.release(x)

	err := m.answer(x)
	if err != nil {
		if m.Refused != nil {
			m.Refused(r, err)
		}
		e := describe(err, x.protocol, x.model)
		x.status, *x.body = e.Status, (*x.body)[:0]
		x.header.Del("Content-Length")
		x.codec.encodeError(x, e)
	}
	maps.Copy(x.header, x.Reply.Header)
	if x.protocol == model.RestXML {
		x.header.Set("X-Amz-Request-Id", x.RequestID)
	} else {
		x.header.Set("X-Amzn-Requestid", x.RequestID)
	}
	if len(*x.body) > 0 {
		x.header.Set("Content-Length", strconv.Itoa(len(*x.body)))
	}
	w.WriteHeader(x.status)
	// A failed write means that the caller has gone.
	if err == nil && x.Reply.Body != nil {
		_, _ = io.Copy(w, x.Reply.Body)
	} else {
		_, _ = w.Write(*x.body)
	}
}

func (m *Mux) release(x *exchange) {
	const largestKept = 1 << 20
	if x.Reply.Body != nil {
		x.Reply.Body.Close()
	}
	if cap(*x.body) <= largestKept {
		m.buffers.Put(x.body)
	}
}

// answer does everything up to writing: it leaves a success encoded in x, or returns an error.
func (m *Mux) answer(x *exchange) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("a call panicked", "service", x.Service, "operation", x.Operation, "cause", cause,
				"stack", string(debug.Stack()))
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	if err := m.route(x); err != nil {
		return err
	}
	operation, h := x.model.Operation(x.Operation), x.service.handlers[x.Operation]
	switch {
	case operation == nil:
		return refuse(unknownOperation, "%s has no operation %.200q", x.Service, x.Operation)
	case h == nil:
		return Unsupported("the %s operation %s", x.Service, x.Operation)
	}
	input, err := x.codec.decode(x, operation)
	if err != nil {
		return err
	}
	output, err := m.run(x.Request.Context(), &x.Call, x.service, operation, input)
	// A refusal also shows state, so it waits for the disk too.
	if m.Sync != nil {
		if err := m.Sync(); err != nil {
			return err
		}
	}
	if err == nil {
		x.codec.encode(x, operation, output)
	}
	return err
}

// run takes a call from its input to its handler's result.
func (m *Mux) run(ctx context.Context, call *Call, service *Service, operation *model.Operation, input value.Value) (output result, err error) {
	h, protocol := service.handlers[call.Operation], service.model().Protocol
	if service.Validate {
		if err := service.validate(protocol, operation.Input, input); err != nil {
			return output, err
		}
	}
	if m.Authorize != nil {
		err = m.Authorize(call, func() []Need { return service.needs(call, input) })
	}
	if member := service.unsupported(h, operation.Input, input); member != "" && err == nil {
		return output, Unsupported("the parameter %s of %s", member, call.Operation)
	}
	if err == nil {
		output, err = h.run(ctx, call, operation, input)
	}
	if m.Observe != nil {
		var refusal *Error
		if err != nil {
			refusal = new(describe(err, protocol, service.model()))
		}
		m.Observe(Outcome{call, input, output.value, refusal, err})
	}
	return output, err
}

// Call makes a call within the process. Of the call only its scope, access key, service and operation need be set. A
// refusal is an [*Error] as a client would get it. A streamed input or output is a member like any other blob.
func (m *Mux) Call(ctx context.Context, call Call, input value.Value) (value.Value, error) {
	i := slices.IndexFunc(m.services, func(s *Service) bool { return s.name == call.Service })
	if i < 0 || m.services[i].handlers[call.Operation] == nil {
		return value.Value{}, Unsupported("the %s operation %s", call.Service, call.Operation)
	}
	service := m.services[i]
	operation := service.model().Operation(call.Operation)
	var body []byte
	if member := operation.Input.Member("Body"); member != nil && member.Location == model.AsStream { // its handler reads it from the request
		body, _ = base64.StdEncoding.DecodeString(input.Get("Body").Text())
		input = input.Without("Body")
	}
	call.RequestID = uuid.NewString()
	call.Request, _ = http.NewRequestWithContext(ctx, http.MethodPost, "/", bytes.NewReader(body))
	output, err := m.run(ctx, &call, service, operation, input)
	out := output.value()
	if stream := call.Reply.Body; stream != nil {
		defer stream.Close()
		body, readErr := io.ReadAll(io.LimitReader(stream, defaultMaxBody+1))
		if len(body) > defaultMaxBody {
			readErr = Unsupported("handing an object of more than %d MB from one service to another", defaultMaxBody>>20)
		}
		out, err = out.With("Body", value.String(base64.StdEncoding.EncodeToString(body))), cmp.Or(err, readErr)
	}
	if err != nil {
		return value.Value{}, new(describe(err, service.model().Protocol, service.model()))
	}
	return out.Or(value.Map()), nil
}
