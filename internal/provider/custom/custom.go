// Package custom provides custom resources: it sends CloudFormation's request to a
// function or a topic, and waits for the answer at a URL that cannot be guessed.
//
// A request is sent at least once. After a crash it is sent again with the same
// RequestId and the same path in its ResponseURL, so an answer to either counts.
package custom

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"formwork/internal/aws"
	"formwork/internal/provider"
	"formwork/internal/value"
)

// Path begins the path of every ResponseURL. A [*Provider] serves what is below it.
const Path = "/_formwork/response/"

const (
	maxTimeout = 3600 // seconds, and also the default
	// lingering is how long an answered request waits for its function to end, so
	// that its log is whole and its environment free for the next one.
	lingering = time.Second
	// lingeringOnFailure is longer, since the report then decides whether the failure counts.
	lingeringOnFailure = 5 * time.Second
	// rehearsedWait is how long a rehearsal lets a state machine work on a request, and lookEvery how often one is asked after.
	rehearsedWait = 30 * time.Second
	lookEvery     = 100 * time.Millisecond
)

// Courier takes requests to the code that answers them.
type Courier interface {
	// URL returns the address at which whatever a service token names can reach formwork.
	URL(serviceToken string) (string, error)
	// Send delivers a request to a function or a topic. Until ctx ends, it reports each time
	// that all the functions which were handed the request's id have ended. Its error
	// is an [*Undeliverable] if the request definitely went nowhere.
	Send(ctx context.Context, scope aws.Scope, serviceToken, requestID, request string) (<-chan Report, error)
	// IsPassedOn reports whether a state machine that was handed the request's id is still running, and so may yet answer.
	IsPassedOn(scope aws.Scope, requestID string) bool
	// Quiet returns once no code is running any more, or ctx ends.
	Quiet(ctx context.Context)
}

// Undeliverable says, in AWS's words, why a request could not be sent.
type Undeliverable struct{ Reason string }

func (u *Undeliverable) Error() string { return u.Reason }

// Report is what the functions did with a request.
type Report struct {
	// Ran says that a handler was called, so it may have made something.
	Ran bool
	// Failure is the error with which the last of them ended.
	Failure string
	// Lacks says what this machine is missing to run them.
	Lacks string
	// Obstacle says what they asked for in vain, and would have got on AWS.
	Obstacle    string
	Log         string
	Assumptions []string
}

// Config is what a provider works with.
type Config struct {
	Courier Courier
	// Unattended says that no caller can answer, so a request times out once no code runs.
	Unattended bool
	// Rehearsal lets a resource whose code cannot be run here succeed, with unknown
	// attributes and an assumption.
	Rehearsal bool
}

// Provider provides custom resources, and is the handler of their ResponseURLs.
type Provider struct {
	config Config

	mu      sync.Mutex
	waiting map[string]chan []byte // by the secret that ends the URL
}

// New returns a provider.
func New(config Config) *Provider {
	return &Provider{config: config, waiting: map[string]chan []byte{}}
}

// Start checks a request, and chooses the secret of its ResponseURL.
func (p *Provider) Start(_ context.Context, request provider.Request) (provider.Progress, error) {
	token := request.Properties.Get("ServiceToken")
	// The parts of an ARN are arn, partition, service, region, account and resource.
	arn := strings.SplitN(token.Text(), ":", 6)
	switch seconds := timeout(request); {
	case token.IsUnknown() && p.config.Rehearsal:
		return p.notRun(request, "its ServiceToken is unknown"), nil
	case token.Text() == "":
		return refused("ServiceToken", "Property ServiceToken cannot be empty."), nil
	case request.Action == provider.Update && token.Text() != request.Previous.Get("ServiceToken").Text():
		return refused("ServiceToken", "Modifying service token is not allowed."), nil
	case len(arn) < 6 || arn[0] != "arn" || arn[2] != "lambda" && arn[2] != "sns":
		return refused("ServiceToken", "Invalid service token: it must be the ARN of a Lambda function or an SNS topic"), nil
	case arn[3] != request.Scope.Region:
		return refused("ServiceToken", fmt.Sprintf("Invalid service token: it is in %s, but must be in the stack's region", arn[3])), nil
	case seconds < 1 || seconds > maxTimeout:
		return refused("ServiceTimeout", fmt.Sprintf("ServiceTimeout must be a whole number of seconds from 1 to %d", maxTimeout)), nil
	}
	return provider.Progress{Status: provider.InProgress, External: true, State: rand.Text()}, nil
}

func timeout(request provider.Request) int {
	if given := request.Properties.Get("ServiceTimeout"); !given.IsAbsent() {
		return given.IntOr(0)
	}
	return maxTimeout
}

// Poll sends the request and waits for the answer.
func (p *Provider) Poll(ctx context.Context, request provider.Request, last provider.Progress) (provider.Progress, error) {
	switch {
	case request.Cancelled:
		return unanswered(request, "The request was cancelled"), nil
	case p.config.Rehearsal && request.Properties.HasUnknown():
		return p.notRun(request, "some of its properties are unknown"), nil
	}
	answers := make(chan []byte, 1)
	p.mu.Lock()
	p.waiting[last.State] = answers
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.waiting, last.State)
	}()

	token := request.Properties.Get("ServiceToken").Text()
	base, err := p.config.Courier.URL(token)
	if err != nil {
		return provider.Progress{}, err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	reports, err := p.config.Courier.Send(ctx, request.Scope, token, request.Token, message(request, base+Path+last.State).JSON())
	if undeliverable, is := errors.AsType[*Undeliverable](err); is {
		return refused("ServiceToken", undeliverable.Reason), nil
	} else if err != nil {
		return provider.Progress{}, err
	}
	answer, report, err := p.await(ctx, request, answers, reports)
	if err != nil {
		return provider.Progress{}, err
	}
	return p.conclude(request, answer, report), nil
}

// message returns the request as its provider gets it.
func message(request provider.Request, responseURL string) value.Value {
	text := func(key, text string) value.Entry { return value.Pair(key, value.String(text)) }
	action := string(request.Action)
	entries := []value.Entry{
		text("RequestType", action[:1]+strings.ToLower(action[1:])), value.Pair("ServiceToken", request.Properties.Get("ServiceToken")),
		text("ResponseURL", responseURL), text("StackId", request.StackID), text("RequestId", request.Token),
		text("LogicalResourceId", request.LogicalID), text("ResourceType", request.Type),
		value.Pair("ResourceProperties", request.Properties.Stringified()),
	}
	if request.Action != provider.Create {
		entries = append(entries, text("PhysicalResourceId", request.Current.PhysicalID))
	}
	if request.Action == provider.Update {
		entries = append(entries, value.Pair("OldResourceProperties", request.Previous.Stringified()))
	}
	return value.Map(entries...)
}

// await returns the answer, or nil once there will be none.
func (p *Provider) await(ctx context.Context, request provider.Request, answers <-chan []byte, reports <-chan Report,
) (answer []byte, report Report, err error) {
	patience, giveUp := context.WithTimeout(ctx, time.Duration(timeout(request))*time.Second)
	defer giveUp()
	var isOverdue atomic.Bool
	giveUpWhenQuiet := sync.OnceFunc(func() {
		go func() {
			isOverdue.Store(p.outlastsQuiet(patience, request))
			giveUp()
		}()
	})
	if p.config.Unattended {
		giveUpWhenQuiet()
	}
	for reported := false; report.Failure == "" && patience.Err() == nil; {
		select {
		case report = <-reports:
			// A state machine calls again a function that has failed, which is how CDK's waits for a resource.
			if report.Failure != "" && report.Obstacle == "" && report.Lacks == "" && p.config.Courier.IsPassedOn(request.Scope, request.Token) {
				report.Failure = ""
				giveUpWhenQuiet()
			}
			// Code that was stopped short has hardly asked anybody else to answer for it.
			if reported = true; report.Obstacle != "" {
				giveUpWhenQuiet()
			}
		case <-patience.Done():
		case answer = <-answers:
			if !reported {
				wait := lingering
				if gaveUp(answer) {
					wait = lingeringOnFailure
				}
				select {
				case report = <-reports:
				case <-time.After(wait):
				case <-ctx.Done():
				}
			}
			return answer, report, nil
		}
	}
	select {
	case report = <-reports: // it came just as the patience ended
	default:
	}
	if isOverdue.Load() {
		report.Obstacle = fmt.Sprintf("its state machine was still running after %v", rehearsedWait)
	}
	// A function may answer and then fail.
	select {
	case answer = <-answers:
		return answer, report, nil
	default:
		return nil, report, ctx.Err()
	}
}

// outlastsQuiet returns once neither code nor a state machine is at work on a request, or ctx ends.
// It reports whether, instead, a rehearsal has stopped waiting for the machine.
func (p *Provider) outlastsQuiet(ctx context.Context, request provider.Request) bool {
	courier, began := p.config.Courier, time.Now()
	for courier.Quiet(ctx); courier.IsPassedOn(request.Scope, request.Token); courier.Quiet(ctx) {
		if p.config.Rehearsal && time.Since(began) > rehearsedWait {
			return true
		}
		select {
		case <-time.After(lookEvery):
		case <-ctx.Done():
			return false
		}
	}
	return false
}

// conclude turns what came of a request into its outcome.
func (p *Provider) conclude(request provider.Request, answer []byte, report Report) (progress provider.Progress) {
	if answer != nil {
		progress = readAnswer(request, answer)
	} else {
		progress = unanswered(request, fmt.Sprintf("CloudFormation did not receive a response from your Custom Resource. "+
			"Please check your logs for requestId [%s]. If you are using the Python cfn-response module, you may need to "+
			"update your Lambda function code so that CloudFormation can attach the updated version.", request.Token))
		// AWS would let the time run out, and say no more than that.
		if report.Failure != "" {
			progress.Failure.Message += " The function failed without answering: " + report.Failure
		}
	}
	if reason := excuse(request, report); progress.Status == provider.Failed && report.Lacks == "" && gaveUp(answer) && reason != "" {
		return p.assumed(request, "was not run to its end", reason)
	}
	if progress.Status == provider.Failed && report.Lacks != "" {
		if p.config.Rehearsal {
			return p.notRun(request, report.Lacks)
		}
		// A creation that was cancelled before its code turned out to be missing has made nothing.
		if request.Action == provider.Delete && !report.Ran && request.Current.Attributes.IsAbsent() {
			return provider.Progress{Status: provider.Succeeded}
		}
		if progress.Failure.Message = "formwork cannot run this resource's code: " + report.Lacks; !report.Ran {
			progress.Resource, progress.Failure.Untouched = provider.Resource{}, true
		}
	}
	if progress.Assumptions = report.Assumptions; progress.Status == provider.Failed {
		progress.Failure.Log = report.Log
	}
	return progress
}

// Read finds nothing: only its own code knows a custom resource.
func (*Provider) Read(context.Context, aws.Scope, string, string) (provider.Resource, value.Value, error) {
	return provider.Resource{}, value.Value{}, provider.ErrNotFound
}

// refused is the failure of a request that nobody received.
func refused(property, reason string) provider.Progress {
	return provider.Progress{
		Status: provider.Failed, Failure: provider.Failure{Code: provider.InvalidRequest, Message: reason, Path: value.Path{property}},
	}
}

// unanswered is the failure of a request that may have made something without naming
// it. As on AWS, a creation then gets an invented id, so that a Delete follows.
func unanswered(request provider.Request, reason string) provider.Progress {
	return provider.Progress{
		Status: provider.Failed, Resource: provider.Resource{PhysicalID: physicalID(request)},
		Failure: provider.Failure{Code: provider.GeneralFailure, Message: reason},
	}
}

func physicalID(request provider.Request) string {
	if request.Action != provider.Create {
		return request.Current.PhysicalID
	}
	suffix := strings.ToUpper(request.Token[strings.LastIndexByte(request.Token, '-')+1:])
	return request.StackName + "-" + request.LogicalID + "-" + suffix
}
