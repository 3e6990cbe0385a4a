package invoke

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"

	"github.com/google/uuid"

	"formwork/internal/aws"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/sandbox"
	"formwork/internal/sandbox/function"
	"formwork/internal/store"
)

const (
	maxEventBytes = 1 << 20
	logTailBytes  = 4096
	eventsBucket  = "invoke/events"
)

type invocationRequest struct {
	FunctionName, Qualifier, InvocationType, LogType, ClientContext string
	Payload                                                         []byte
}

type invocationResponse struct {
	StatusCode                                int
	FunctionError, LogResult, ExecutedVersion string
	Payload                                   []byte
}

// Serve adds Invoke to Lambda's API.
func (s *Service) Serve(api *wire.Service) {
	wire.Handle(api, "Invoke", func(ctx context.Context, from *wire.Call, in invocationRequest) (invocationResponse, error) {
		out, err := s.serveInvoke(ctx, from, in)
		// SDKs repeat a call that fails with a 500, which would not help with any of these.
		if lacking, is := errors.AsType[*sandbox.Unavailable](err); is {
			err = wire.Errorf("InvalidRequestContentException", "formwork cannot run this function: %s", lacking.Reason).AsUnsupported()
		} else if bad, is := errors.AsType[*function.BadCode](err); is {
			err = wire.Errorf("InvalidParameterValueException", "%s", bad.Reason)
		} else if errors.Is(err, function.ErrThrottled) {
			err = wire.Errorf("TooManyRequestsException", "Rate Exceeded.")
		}
		return out, err
	})
}

func (s *Service) serveInvoke(ctx context.Context, from *wire.Call, in invocationRequest) (invocationResponse, error) {
	t, err := s.find(from.Scope, in.FunctionName, in.Qualifier)
	if err != nil {
		return invocationResponse{}, err
	}
	c := t.call(cmp.Or(string(in.Payload), "{}"))
	if err := in.check(&c); err != nil {
		return invocationResponse{}, err
	}
	switch in.InvocationType {
	case "DryRun":
		return invocationResponse{StatusCode: http.StatusNoContent}, nil
	case "Event":
		if err := s.pool.Check(t.Function); err != nil {
			return invocationResponse{}, err
		}
		return invocationResponse{StatusCode: http.StatusAccepted}, s.Cloud.Do(from.Scope, func(tx *cloud.Tx) error {
			return s.enqueue(tx, in.FunctionName, in.Qualifier, string(c.Payload))
		})
	}
	// As on AWS, a function goes on when its caller hangs up.
	c.RequestID, c.Nested = from.RequestID, sandbox.FromInside(ctx)
	result, err := s.invoke(context.WithoutCancel(ctx), c)
	if err == nil && !result.Started {
		err = result.Lacks
	}
	out := invocationResponse{StatusCode: http.StatusOK, ExecutedVersion: t.Version, Payload: result.Payload}
	if result.Failure != nil {
		out.FunctionError = "Unhandled"
		// What stopped the function stops the code that called it, too.
		if result.Obstacle != "" {
			sandbox.NoteUnserved(ctx, result.Obstacle)
		}
	}
	if log := logText(result.Log); in.LogType == "Tail" {
		out.LogResult = base64.StdEncoding.EncodeToString([]byte(log[max(len(log)-logTailBytes, 0):]))
	}
	return out, err
}

// check refuses a request that Lambda would, and gives the call its client context.
func (in invocationRequest) check(c *call) error {
	limit := function.MaxPayload
	switch in.InvocationType {
	case "Event":
		limit = maxEventBytes
	case "", "RequestResponse", "DryRun":
	default:
		return wire.Errorf("InvalidParameterValueException", "InvocationType must be Event, RequestResponse or DryRun")
	}
	switch {
	case len(c.Payload) > limit:
		return wire.Errorf("RequestTooLargeException", "Request must be smaller than %d bytes for the InvokeFunction operation", limit)
	case !json.Valid(c.Payload):
		return wire.Errorf("InvalidRequestContentException", "Could not parse request body into json")
	case in.ClientContext == "":
		return nil
	}
	decoded, err := base64.StdEncoding.DecodeString(in.ClientContext)
	if err != nil || !json.Valid(decoded) {
		return wire.Errorf("InvalidRequestContentException", "Client context must be a valid Base64-encoded JSON object.")
	}
	c.ClientContext = string(decoded)
	return nil
}

// event is an asynchronous invocation that was accepted, and has not been handled.
type event struct {
	ID        string    `json:"id"`
	Scope     aws.Scope `json:"scope"`
	Function  string    `json:"function"`
	Qualifier string    `json:"qualifier,omitempty"`
	Payload   string    `json:"payload"`
}

func (e event) key() store.Key { return store.Key{Bucket: eventsBucket, ID: e.ID} }

// enqueue accepts an event as a part of a transaction.
func (s *Service) enqueue(tx *cloud.Tx, name, qualifier, payload string) error {
	e := event{uuid.NewString(), tx.Scope, name, qualifier, payload}
	tx.Append(store.Put(e.key(), e))
	return s.handleLater(e)
}

func (s *Service) handleLater(e event) error {
	end, err := s.begin([]byte(e.Payload))
	if err == nil {
		go func() { end(s.handle(e)) }()
	}
	return err
}

// handle runs an event once. Lambda would try twice more, minutes later.
func (s *Service) handle(e event) (result function.Result, err error) {
	// Finding the function waits for the transaction that accepted the event, which may have failed.
	t, err := s.find(e.Scope, e.Function, e.Qualifier)
	if _, accepted, readErr := store.Get[event](s.Cloud.Store(), e.key()); !accepted {
		return result, readErr
	}
	if err == nil {
		c := t.call(e.Payload)
		c.RequestID = e.ID
		result, err = s.run(s.ctx, c)
	}
	if s.ctx.Err() != nil {
		return result, err
	}
	s.Cloud.Store().Append(store.Delete(e.key()))
	if err != nil && s.URL != "" {
		slog.Warn("an event was dropped", "function", e.Function, "error", err)
	}
	return result, cmp.Or(err, s.Cloud.Store().Sync())
}

// Resume handles the events that an earlier process accepted, and starts to deliver queues' messages.
func (s *Service) Resume() error {
	s.Deliver()
	events, err := store.List[event](s.Cloud.Store(), eventsBucket)
	for _, e := range events {
		err = cmp.Or(err, s.handleLater(e))
	}
	return err
}
