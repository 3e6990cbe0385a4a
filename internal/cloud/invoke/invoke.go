// Package invoke calls the local cloud's functions: for Lambda's Invoke, topics, queues,
// custom resources and macros. Whatever a function writes goes to CloudWatch Logs.
package invoke

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"formwork/internal/aws"
	"formwork/internal/cloud"
	"formwork/internal/cloud/service/lambda"
	"formwork/internal/cloud/service/logs"
	"formwork/internal/cloud/service/sns"
	"formwork/internal/cloud/service/sqs"
	"formwork/internal/cloud/service/stepfunctions"
	"formwork/internal/cloud/service/sts"
	"formwork/internal/provider"
	"formwork/internal/sandbox"
	"formwork/internal/sandbox/function"
	"formwork/internal/sandbox/toolbox"
	"formwork/internal/value"
)

// Config is what the service works with.
type Config struct {
	Cloud   *cloud.Cloud
	Lambda  *lambda.Service
	Logs    *logs.Service
	Queues  *sqs.Service
	Topics  *sns.Service
	States  *stepfunctions.Service
	STS     *sts.Service
	Sandbox *sandbox.Sandbox
	Tools   *toolbox.Toolbox
	// URL is the server's, if one listens.
	URL string
}

// Service runs functions. It starts nothing until it is first used.
type Service struct {
	Config
	pool *function.Pool
	ctx  context.Context // ends when the service closes
	stop context.CancelFunc

	dispatching sync.Once
	wakeups     chan struct{}     // wakes the dispatcher
	delivering  sync.Map          // the ids of the mappings with a batch under way
	stalled     map[string]string // why the dispatcher last could not deliver for a mapping, by its id

	mu sync.Mutex
	// active counts the invocations that are running or about to, and begun all there have been.
	active, begun int
	workers       sync.WaitGroup
	traces        map[*trace]bool
}

// New returns the service, and has the cloud deliver to functions.
func New(config Config) *Service {
	s := &Service{
		Config: config, pool: function.NewPool(config.Sandbox, config.Tools),
		wakeups: make(chan struct{}, 1), traces: map[*trace]bool{}, stalled: map[string]string{},
	}
	s.ctx, s.stop = context.WithCancel(context.Background())
	s.Lambda.MappingChanged = s.mappingChanged
	s.Cloud.Accept("lambda", cloud.Recipient{Action: "lambda:InvokeFunction", Take: accept})
	s.Cloud.Employ(eventJob, cloud.Worker{Do: s.handle})
	return s
}

// Close cuts short what is running. Events that were accepted and not handled stay in the store.
func (s *Service) Close() {
	s.mu.Lock()
	s.stop()
	s.mu.Unlock()
	s.workers.Wait()
}

// call is an invocation of a function that has been found.
type call struct {
	target
	function.Invocation
}

// run runs an invocation to its end, and keeps its log.
func (s *Service) run(ctx context.Context, c call) (function.Result, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()
	err := s.Cloud.DoFor(ctx, c.scope, func(tx *cloud.Tx) (err error) {
		if !c.mayLoop {
			tx, err = tx.Through(c.Function.ARN)
			c.Lineage = tx.Lineage()
		}
		return err
	})
	if err := cmp.Or(err, s.Cloud.Store().Sync()); err != nil {
		return function.Result{}, err
	}
	result, err := s.pool.Invoke(ctx, c.Function, c.Invocation)
	if err != nil {
		return result, err
	}
	if result.Lacks != nil {
		result.Log = append(result.Log, function.Line{At: time.Now(), Text: "formwork: " + result.Lacks.Error()})
	}
	if result.Obstacle != "" && result.Failure != nil {
		result.Log = append(result.Log, function.Line{At: time.Now(), Text: "formwork: the function may work on AWS: " + result.Obstacle})
	}
	events := make([]logs.Event, len(result.Log))
	for i, line := range result.Log {
		events[i] = logs.Event{Timestamp: line.At.UnixMilli(), Message: line.Text + "\n"}
	}
	return result, cmp.Or(s.Logs.Write(c.scope, c.LogGroup, result.LogStream, events), ctx.Err())
}

// invoke is run for a caller who waits.
func (s *Service) invoke(ctx context.Context, c call) (function.Result, error) {
	end, err := s.begin(c.Payload)
	if err != nil {
		return function.Result{}, err
	}
	result, err := s.run(ctx, c)
	end(result, err)
	return result, err
}

// Invoke runs a function for a user who waits.
func (s *Service) Invoke(ctx context.Context, f Function, payload string) (function.Result, error) {
	t, err := s.find(f.Scope, f.Name, "")
	if err != nil {
		return function.Result{}, err
	}
	c := t.call(payload)
	if err := (invocationRequest{}).check(&c); err != nil {
		return function.Result{}, err
	}
	return s.invokeOrRefuse(ctx, c)
}

// invokeOrRefuse is invoke, with an error for a function that this machine lacks something to start.
func (s *Service) invokeOrRefuse(ctx context.Context, c call) (function.Result, error) {
	result, err := s.invoke(ctx, c)
	if err == nil && !result.Started {
		err = result.Lacks
	}
	return result, err
}

// Settle waits for the work that has been set off in this process, if there may be any, until that is done or ctx ends.
func (s *Service) Settle(ctx context.Context) {
	const soon = 2*retryPause + time.Second
	mappings, _ := s.Cloud.Store().ReadAll(scopesBucket) // if the store has failed, nothing will be done
	for isDue := len(mappings) > 0; ctx.Err() == nil; isDue = false {
		s.mu.Lock()
		isDue = isDue || s.active > 0
		s.mu.Unlock()
		if !isDue && !s.Cloud.HasJobs(soon) {
			return
		}
		s.Quiet(ctx)
	}
}

// Macro runs a macro's function, or returns [provider.ErrNotFound].
func (s *Service) Macro(ctx context.Context, scope aws.Scope, name string, request value.Value) (value.Value, error) {
	macro, err := cloud.Get(s.Cloud, scope, func(tx *cloud.Tx) (cloud.Row, error) {
		return cloud.First(tx.Having("AWS::CloudFormation::Macro", "Name", name)), nil
	})
	if err != nil || !macro.Exists() {
		return value.Value{}, cmp.Or(err, provider.ErrNotFound)
	}
	t, err := s.find(scope, macro.Text("FunctionName"), "")
	if err != nil {
		return value.Value{}, err
	}
	result, err := s.invoke(ctx, t.call(request.JSON()))
	if err == nil && result.Failure != nil {
		err = result.Lacks
	}
	switch {
	case errors.As(err, new(*sandbox.Unavailable)):
		return value.Value{}, fmt.Errorf("%w: %w", provider.ErrCannotRun, err)
	case err != nil:
		return value.Value{}, err
	case result.Failure != nil:
		return value.Value{}, fmt.Errorf("%w: %s (the log is in %s)", provider.ErrNoResponse, result.Failure, t.LogGroup)
	}
	response, err := value.ParseJSON(string(result.Payload))
	if err != nil || !response.IsMap() {
		return value.Value{}, fmt.Errorf("%w: its function must return a JSON object", provider.ErrNoResponse)
	}
	return response, nil
}
