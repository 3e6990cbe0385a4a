// Package stepfunctions is the local cloud's Step Functions: state machines, activities, and the executions that run them.
//
// An execution is a tree of threads: its own, and one for each branch and iteration under way. A thread is a row.
// A job takes it forward a step at a time: it works a step out with no lock held, and commits that only if the
// row has not changed meanwhile. A task's call and each timeout are jobs too, so all of it survives a crash.
package stepfunctions

import (
	"sync"

	"formwork/internal/aws/states"
	"formwork/internal/cloud"
	"formwork/internal/cloud/blob"
	"formwork/internal/cloud/service/s3"
	"formwork/internal/value"
)

const (
	machineType  = "AWS::StepFunctions::StateMachine"
	versionType  = "AWS::StepFunctions::StateMachineVersion"
	aliasType    = "AWS::StepFunctions::StateMachineAlias"
	activityType = "AWS::StepFunctions::Activity"

	// A definition's id is its machine's ARN, a colon and its digest. A counter has the number of an execution's events, under its key.
	definitionKind = "states/definition"
	executionKind  = "states/execution"
	counterKind    = "states/counter"
	threadKind     = "states/thread"
	forkKind       = "states/fork"

	stepJob      = "states/step"
	callJob      = "states/call"
	timeoutJob   = "states/timeout"
	heartbeatJob = "states/heartbeat"
	expiryJob    = "states/expiry"
	purgeJob     = "states/purge"

	// byOwner has an execution under what lists it, with and without its status. byActivity has the tasks that wait for a worker.
	byOwner     cloud.Index = "states owner"
	byActivity  cloud.Index = "states activity"
	byExecution cloud.Index = "states execution"

	principal = "states.amazonaws.com"
)

// Service is Step Functions.
type Service struct {
	// Decode, if set, reads a definition in S3 that is in YAML.
	Decode func(data []byte) value.Value
	// Gateway, if set, serves the APIs that are deployed here.
	Gateway Gateway

	cloud   *cloud.Cloud
	objects *s3.Service
	files   *blob.Files

	mu sync.Mutex
	// parsed holds some machines by the ids of their definitions.
	parsed map[string]*states.Machine
	// news has the channels that calls wait on, by the ARN of an execution or an activity.
	news map[string]chan struct{}
}

// New gives a cloud the hooks, workers and recipient of Step Functions.
func New(c *cloud.Cloud, objects *s3.Service, files *blob.Files) *Service {
	s := &Service{cloud: c, objects: objects, files: files}
	s.registerTypes()
	c.DefineIndex(byOwner, ownerKeys)
	c.DefineIndex(byActivity, func(row cloud.Row) []string { return cloud.Keyed(row.Notes().Thread.Attempt.Activity) })
	c.DefineIndex(byExecution, func(row cloud.Row) []string { return []string{row.Notes().Fork.Execution} })
	c.Employ(stepJob, cloud.Worker{Do: s.advance})
	c.Employ(callJob, cloud.Worker{Do: s.makeCall})
	c.Employ(timeoutJob, cloud.Worker{Do: s.timeOut})
	c.Employ(heartbeatJob, cloud.Worker{Do: s.timeOut})
	c.Employ(expiryJob, cloud.Worker{Do: s.expire})
	c.Employ(purgeJob, cloud.Worker{Do: s.purge})
	c.Accept("states", cloud.Recipient{Action: "states:StartExecution", Take: func(tx *cloud.Tx, d cloud.Delivery) error {
		_, err := s.start(tx, startRequest{StateMachineArn: d.To, Input: &d.Payload}, nil)
		return err
	}})
	return s
}

// listen returns a channel that is closed at the next news of something. Call it in the transaction that has looked.
func (s *Service) listen(arn string) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.news == nil {
		s.news = map[string]chan struct{}{}
	}
	if s.news[arn] == nil {
		s.news[arn] = make(chan struct{})
	}
	return s.news[arn]
}

func (s *Service) announce(arn string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if listeners := s.news[arn]; listeners != nil {
		close(listeners)
		delete(s.news, arn)
	}
}

// keptMachines bounds the definitions that stay parsed.
const keptMachines = 256

// machine returns a stored definition, parsed.
func (s *Service) machine(tx *cloud.Tx, id string) *states.Machine {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.parsed[id] == nil {
		if s.parsed == nil || len(s.parsed) == keptMachines {
			s.parsed = map[string]*states.Machine{}
		}
		// It had no problems when it was stored.
		parsed, _ := states.Parse(tx.Get(definitionKind, id).Model.Text(), false)
		s.parsed[id] = &parsed
	}
	return s.parsed[id]
}
