package remote

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"

	"formwork/internal/diag"
	"formwork/internal/provider"
)

const (
	callTimeout = 15 * time.Second
	maxTries    = 7
)

// refusal is AWS's answer that it did not carry a call out, and would not if asked again.
type refusal struct {
	code, message string
	cause         error
	// afterSilence says that an earlier try got no answer, and so may have been carried out.
	afterSilence bool
}

func (r *refusal) Error() string { return r.code + ": " + r.message }
func (r *refusal) Unwrap() error { return r.cause }

// isOfCaller reports whether AWS turned the caller away, without looking at the request.
func (r *refusal) isOfCaller() bool {
	return slices.ContainsFunc([]string{"AccessDenied", "Expired", "Signature", "UnrecognizedClient", "InvalidClientTokenId", "NotAuthorized"},
		func(word string) bool { return strings.Contains(r.code, word) })
}

func refusalOf(err error) *refusal {
	refused, _ := errors.AsType[*refusal](err)
	return refused
}

func isRefusal(err error, codes ...string) bool {
	refused := refusalOf(err)
	return refused != nil && slices.Contains(codes, refused.code)
}

// call sends a request in its turn, and repeats it while it is throttled or unanswered. Every
// request that changes something must be safe to repeat. A definite error is a [*refusal].
func call[In, Out, Options any](ctx context.Context, c *Cloud, send func(context.Context, In, ...Options) (Out, error), in In) (out Out, err error) {
	silence := false
	for try := 1; ; try++ {
		select {
		case c.turns <- struct{}{}:
		case <-ctx.Done():
			return out, ctx.Err()
		}
		limited, cancel := context.WithTimeout(ctx, callTimeout)
		c.Calls.Add(1)
		out, err = send(limited, in)
		cancel()
		<-c.turns

		switch answer, isClients := clientErrorOf(err); {
		case err == nil:
			return out, nil
		case answer != nil && isThrottling(answer.ErrorCode()):
			c.Throttled.Add(1)
		case isClients:
			return out, &refusal{answer.ErrorCode(), answer.ErrorMessage(), err, silence}
		default:
			silence = true
		}
		if try == maxTries {
			return out, err
		}
		if err := sleep(ctx, c.backoff(try-1)); err != nil {
			return out, err
		}
	}
}

// clientErrorOf returns the error that AWS answered with, if any, and whether it blames the request.
func clientErrorOf(err error) (answer smithy.APIError, isClients bool) {
	var response interface{ HTTPStatusCode() int }
	if !errors.As(err, &answer) || !errors.As(err, &response) {
		return nil, false
	}
	status := response.HTTPStatusCode()
	_, isTimeout := retry.DefaultRetryableErrorCodes[answer.ErrorCode()]
	return answer, status < http.StatusInternalServerError && status != http.StatusTooManyRequests && status != http.StatusRequestTimeout && !isTimeout
}

// isServerFault reports whether AWS was reached, and answered with a failure of its own.
func isServerFault(err error) bool {
	var response interface{ HTTPStatusCode() int }
	return errors.As(err, &response) && response.HTTPStatusCode() >= http.StatusInternalServerError
}

func isThrottling(code string) bool {
	_, found := retry.DefaultThrottleErrorCodes[code]
	return found
}

// backoff doubles, up to a limit, and is partly random so that callers spread out.
func (c *Cloud) backoff(earlier int) time.Duration {
	const maxDoublings = 5
	longest := c.config.Pause << min(earlier, maxDoublings)
	return longest/2 + rand.N(longest/2+1)
}

func sleep(ctx context.Context, pause time.Duration) error {
	if pause <= 0 {
		return nil
	}
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// lookupError words the error of a lookup as [provider.Account] promises.
func lookupError(err error, notFoundCodes ...string) error {
	switch refused := refusalOf(err); {
	case refused == nil:
		return err
	case slices.Contains(notFoundCodes, refused.code):
		return provider.ErrNotFound
	default:
		return diag.Invalid("%s", refused)
	}
}

// readError is [lookupError] for Cloud Control, some of whose handlers fail every read of a resource.
func readError(err error, notFoundCodes ...string) error {
	if isServerFault(err) {
		return diag.Invalid("AWS keeps failing: %s", describeFault(err))
	}
	return lookupError(err, notFoundCodes...)
}

// describeFault returns AWS's own words for an error, without the SDK's around them.
func describeFault(err error) string {
	if answer, isAnswer := errors.AsType[smithy.APIError](err); isAnswer {
		return answer.ErrorCode() + ": " + answer.ErrorMessage()
	}
	return err.Error()
}
