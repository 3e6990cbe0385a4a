package invoke

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"

	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/sandbox"
	"formwork/internal/sandbox/function"
)

const (
	maxEventBytes = 1 << 20
	logTailBytes  = 4096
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
		} else if loop, is := errors.AsType[cloud.Undeliverable](err); is {
			err = wire.Errorf("RecursiveInvocationException", "%v", loop)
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
		return invocationResponse{StatusCode: http.StatusAccepted}, s.Cloud.DoFor(ctx, t.scope, func(tx *cloud.Tx) error {
			return accept(tx, cloud.Delivery{To: t.calledARN, Payload: string(c.Payload)})
		})
	}
	// As on AWS, a function goes on when its caller hangs up.
	c.RequestID, c.Nested = from.RequestID, sandbox.FromInside(ctx)
	result, err := s.invokeOrRefuse(context.WithoutCancel(ctx), c)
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
