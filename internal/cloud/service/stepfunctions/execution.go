package stepfunctions

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"
	"unicode/utf8"

	"formwork/internal/aws"
	"formwork/internal/aws/states"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/store"
	"formwork/internal/value"
)

const (
	standard = "STANDARD"
	express  = "EXPRESS"

	running   = "RUNNING"
	succeeded = "SUCCEEDED"
	failed    = "FAILED"
	timedOut  = "TIMED_OUT"
	aborted   = "ABORTED"

	expressSeconds = 300
	maxNameLength  = 80
)

// execution is a row of executionKind, in a transaction.
type execution struct {
	cloud.ExecutionNote
	row cloud.Row
	tx  *cloud.Tx
	s   *Service
}

func (s *Service) executionOf(tx *cloud.Tx, row cloud.Row) *execution {
	if !row.Exists() {
		return nil
	}
	return &execution{*row.Notes().Execution, row, tx.Following(row.Notes().Lineage), s}
}

// execution returns nil if there is none. It may be in another scope.
func (s *Service) execution(tx *cloud.Tx, arn string) *execution {
	if parsed, isARN := aws.ParseARN(arn); isARN {
		tx = tx.In(parsed.Scope)
	}
	return s.executionOf(tx, tx.Get(executionKind, arn))
}

func (x *execution) save() {
	note := x.ExecutionNote
	x.row = x.tx.Put(x.row.WithNotes(func(n *cloud.Notes) { n.Execution, n.Lineage = &note, x.tx.Lineage() }))
}

// ownerKeys has each execution that is running under that word, too.
func ownerKeys(row cloud.Row) (keys []string) {
	x := row.Notes().Execution
	for _, owner := range []string{cmp.Or(x.MapRun, x.Machine), x.Version, x.Alias} {
		if owner != "" {
			keys = append(keys, owner, owner+" "+x.Status)
		}
	}
	if x.Status == running {
		keys = append(keys, running)
	}
	return keys
}

type startRequest struct {
	StateMachineArn, Name, TraceHeader string
	Input                              *string
}

// start begins an execution, or returns the one that the same request has begun. The caller may have prepare complete it.
func (s *Service) start(tx *cloud.Tx, in startRequest, prepare func(*execution) error) (*execution, error) {
	w, err := findWorkflow(tx, in.StateMachineArn)
	if err != nil {
		return nil, err
	}
	x := &execution{s: s, ExecutionNote: cloud.ExecutionNote{
		Name: cmp.Or(in.Name, tx.Random("${uuid}")), Machine: w.ID, Version: w.version.ID, Alias: w.alias.ID, Role: w.Text("RoleArn"),
		IsExpress: w.kind() == express, Logging: w.Model.Get("LoggingConfiguration"), Input: *cmp.Or(in.Input, new("{}")),
	}}
	if x.Data, err = readInput(x.Input); err != nil {
		return nil, err
	}
	if !states.IsName(x.Name) || utf8.RuneCountInString(x.Name) > maxNameLength {
		return nil, cloud.Refuse("InvalidName", "Invalid Name: '%s'", x.Name)
	}
	if earlier := s.execution(tx, tx.Scope.ARN("states", "execution:"+nameOf(w.ID)+":"+x.Name)); earlier != nil {
		if earlier.Status != running || earlier.Input != x.Input || prepare != nil {
			return nil, cloud.Refuse("ExecutionAlreadyExists", "Execution Already Exists: '%s'", earlier.row.ID)
		}
		return earlier, nil
	}
	if x.Definition, err = storeDefinition(tx, w); err != nil {
		return nil, err
	}
	if x.tx, err = tx.Through(w.ID); err != nil {
		return nil, cloud.Refuse("ExecutionLimitExceeded", "%v", err)
	}
	if prepare != nil {
		if err := prepare(x); err != nil {
			return nil, err
		}
	}
	machine := s.machine(tx, x.Definition)
	x.begin(nameOf(w.ID), machine.StartAt, machine.TimeoutSeconds.Value.IntOr(0))
	return x, nil
}

func readInput(text string) (value.Value, error) {
	if len(text) > states.MaxPayload {
		return value.Value{}, cloud.Refuse("ValidationException", "The input has more than %d bytes.", states.MaxPayload)
	}
	data, err := value.ParseJSON(text)
	bounds := states.Visit{State: &states.State{}}
	if bounds.Bounded(data); err == nil && bounds.Failure == nil {
		return data, nil
	}
	reason := "Invalid execution input."
	if err != nil && strings.TrimSpace(text) != "" {
		reason, _ = states.WhyNotJSON(text)
	}
	return data, cloud.Refuse("InvalidExecutionInput", "Invalid State Machine Execution Input: '%s'", reason)
}

// storeDefinition keeps a definition for its executions, which an update of the machine does not change.
func storeDefinition(tx *cloud.Tx, w workflow) (id string, _ error) {
	text := w.definition()
	digest := sha256.Sum256([]byte(text))
	if id = w.ID + ":" + hex.EncodeToString(digest[:]); tx.Get(definitionKind, id).Exists() {
		return id, nil
	}
	if at := w.Model.Get("DefinitionS3Location"); text == "" {
		return "", wire.Errorf("InvalidDefinition", "formwork cannot run this state machine: its definition s3://%s/%s was not here when it was deployed",
			at.Get("Bucket").Text(), at.Get("Key").Text()).AsUnsupported()
	}
	if err := checkDefinition(text, w.kind()); err != nil {
		return "", err
	}
	tx.Put(cloud.Row{Type: definitionKind, ID: id, Model: value.String(text)})
	return id, nil
}

// begin names a new execution, and sets it going at a state.
func (x *execution) begin(machineName, state string, timeout int) {
	tx := x.tx
	x.Key, x.Status = tx.Random("${uuid}"), running
	x.row = cloud.Row{Type: executionKind, ID: tx.Scope.ARN("states", "execution:"+machineName+":"+x.Name)}
	if x.IsExpress {
		x.row.ID, timeout = tx.Scope.ARN("states", "express:"+machineName+":"+x.Name+":"+x.Key), min(cmp.Or(timeout, expressSeconds), expressSeconds)
	}
	tx.Maintain(executionKind, byOwner)
	x.save()
	x.record(0, "ExecutionStarted", append(payload("input", x.Input),
		text("roleArn", x.Role), text("stateMachineVersionArn", x.Version), text("stateMachineAliasArn", x.Alias))...)
	if timeout > 0 {
		tx.Schedule(cloud.Job{Kind: expiryJob, ID: x.row.ID, Due: x.row.Created.Add(time.Duration(timeout) * time.Second)})
	}
	x.newThread(x.Key, cloud.ThreadNote{State: state, Input: x.Data}).goOn(entering, time.Time{})
	x.publishStatus()
}

// end stops whatever is left of an execution, and tells those who wait for it. Its last event follows a previous one.
func (x *execution) end(status string, previous int, output string, failure states.Failure) {
	x.Status, x.Output, x.Failure, x.Stopped = status, output, failure, x.tx.Now()
	x.save()
	x.dropThreads(x.Key)
	x.tx.Unschedule(expiryJob, x.row.ID)
	details := failureDetails(failure)
	if status == succeeded {
		details = payload("output", output)
	}
	event := map[string]string{succeeded: "ExecutionSucceeded", failed: "ExecutionFailed", timedOut: "ExecutionTimedOut", aborted: "ExecutionAborted"}
	x.record(previous, event[status], details...)
	if (status == failed || status == timedOut) && x.MapRun == "" && !x.IsAwaited {
		x.tx.Report(x.Machine, "the execution %s has %s: %s", x.Name, strings.ToLower(strings.ReplaceAll(status, "_", " ")),
			strings.Trim(cmp.Or(failure.Name, "no error is named")+": "+failure.Cause, ":. "))
	}
	x.publishStatus()
	x.s.announce(x.row.ID)
	if x.IsExpress && !x.IsAwaited {
		x.forget()
	}
	home := x.tx.In(aws.Scope{Account: x.WaiterAccount, Region: x.tx.Scope.Region})
	if x.Waiter != "" {
		if t := x.s.thread(home, x.Waiter); t != nil && t.Attempt.Child == x.row.ID {
			t.childEnded(x)
		}
	}
}

func (x *execution) forget() {
	x.tx.Remove(executionKind, x.row.ID)
	x.tx.Remove(counterKind, x.Key)
}

func (s *Service) expire(_ context.Context, job cloud.Job) error {
	return s.cloud.Do(job.Scope, func(tx *cloud.Tx) error {
		if x := s.execution(tx, job.ID); x != nil && x.Status == running {
			x.end(timedOut, 0, "", states.Failure{})
		}
		return nil
	})
}

// dropExecutions ends and erases those of a machine that is gone. A job erases their histories.
func (s *Service) dropExecutions(tx *cloud.Tx, machine string) {
	var keys []string
	for _, prefix := range []string{"execution:%:", "execution:%/", "express:%:", "express:%/"} {
		within := store.Prefix(tx.Scope.ARN("states", strings.Replace(prefix, "%", nameOf(machine), 1)))
		for row := range tx.Scan(executionKind, cloud.ByID, within) {
			x := s.executionOf(tx, row)
			if x.Status == running {
				x.end(aborted, 0, "", states.Failure{Name: states.RuntimeError, Cause: "State machine " + nameOf(machine) + " has been deleted"})
			}
			for _, run := range tx.Lookup(forkKind, byExecution, row.ID) {
				tx.Remove(forkKind, run.ID)
			}
			x.forget()
			keys = append(keys, x.Key)
		}
	}
	for _, row := range rowsOf(tx, definitionKind, machine) {
		tx.Remove(definitionKind, row.ID)
	}
	if keys != nil {
		tx.Schedule(cloud.Job{Kind: purgeJob, Payload: value.Strings(keys...)})
	}
}

// IsAtWorkOn reports whether an execution is running that has a text in its input.
func (s *Service) IsAtWorkOn(scope aws.Scope, text string) (is bool) {
	_ = s.cloud.Do(scope, func(tx *cloud.Tx) error { // if the store has failed, none is
		for row := range tx.Scan(executionKind, byOwner, cloud.Under(running)) {
			if is = strings.Contains(row.Notes().Execution.Input, text); is {
				break
			}
		}
		return nil
	})
	return is
}
