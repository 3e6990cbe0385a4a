package stepfunctions

import (
	"cmp"
	"context"
	"encoding/base64"
	"slices"
	"time"

	"formwork/internal/aws/states"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/store"
	"formwork/internal/value"
)

// API returns the calls of Step Functions.
func (s *Service) API() *wire.Service {
	api, c := toolkit.NewService("stepfunctions"), s.cloud
	api.Needs = needs
	serveMachines(c, api)
	serveVersions(c, api)
	serveActivities(c, api)
	s.serveCallbacks(api)
	cloud.Handle(c, api, "StartExecution", func(tx *cloud.Tx, in startRequest) (value.Value, error) {
		x, err := s.start(tx, in, nil)
		if err != nil {
			return value.Value{}, err
		}
		return x.describe(), nil
	})
	wire.Handle(api, "StartSyncExecution", s.startSync, wire.Accepting("includedData"))
	cloud.Handle(c, api, "DescribeExecution", withExecution(s, func(x *execution) value.Value { return x.describe() }), wire.Accepting("includedData"))
	cloud.Handle(c, api, "DescribeStateMachineForExecution", withExecution(s, func(x *execution) value.Value {
		stored := x.tx.Get(definitionKind, x.Definition)
		return showWorkflow(workflow{Row: x.tx.Get(machineType, x.Machine)}).Merge(value.Map(value.Pair("definition", stored.Model),
			text("roleArn", x.Role), stamp("updateDate", stored.Created), text("mapRunArn", x.MapRun)))
	}), wire.Accepting("includedData"))
	cloud.Handle(c, api, "StopExecution", s.stop)
	cloud.Handle(c, api, "ListExecutions", s.listExecutions)
	cloud.Handle(c, api, "GetExecutionHistory", s.history)
	cloud.Handle(c, api, "DescribeMapRun", describeMapRun)
	cloud.Handle(c, api, "ListMapRuns", s.listMapRuns)
	return api
}

func needs(call *wire.Call, input value.Value) []wire.Need {
	need := wire.Need{Action: "states:" + call.Operation, Resource: "*"}
	switch name := input.Get("name").Text(); call.Operation {
	case "CreateStateMachine":
		need.Resource = call.Scope.ARN("states", "stateMachine:"+name)
	case "CreateActivity":
		need.Resource = call.Scope.ARN("states", "activity:"+name)
	case "SendTaskSuccess", "SendTaskFailure", "SendTaskHeartbeat": // CDK grants these on the machine, which a token does not name
		need.Resource = ""
	case "CreateStateMachineAlias":
		need.Resource = unqualified(input.Get("routingConfiguration").Index(0).Get("stateMachineVersionArn").Text())
	}
	for _, member := range []string{"stateMachineArn", "stateMachineVersionArn", "stateMachineAliasArn", "executionArn", "activityArn", "mapRunArn", "resourceArn"} {
		need.Resource = cmp.Or(input.Get(member).Text(), need.Resource)
	}
	if role := input.Get("roleArn").Text(); role != "" {
		return []wire.Need{need, {Action: "iam:PassRole", Resource: role, Context: map[string][]string{"iam:PassedToService": {principal}}}}
	}
	return []wire.Need{need}
}

type paging struct {
	MaxResults int
	NextToken  string
}

func (p paging) size() int { return cmp.Or(p.MaxResults, 100) }

// rest returns what is left of a range after the token.
func (p paging) rest(whole store.Range) (store.Range, error) {
	if p.NextToken == "" {
		return whole, nil
	}
	after, err := base64.RawURLEncoding.DecodeString(p.NextToken)
	if err != nil {
		return whole, cloud.Refuse("InvalidToken", "Invalid Token: 'Invalid token'")
	}
	return whole.After(string(after)), nil
}

// newestFirst is a key for paging.
func newestFirst(row cloud.Row) string {
	return cloud.TimeKey(time.UnixMicro(1<<62 - row.Created.UnixMicro()))
}

// page answers with one page of some rows.
func (p paging) page(member string, rows []cloud.Row, key func(cloud.Row) string, show func(cloud.Row) value.Value) (value.Value, error) {
	rows, next, err := toolkit.Page(rows, key, p.NextToken, p.size())
	return value.Map(value.Pair(member, toolkit.Each(rows, show)), text("nextToken", next)), err
}

func errNotForType() error {
	return cloud.Refuse("StateMachineTypeNotSupported", "This operation is not supported by this type of state machine")
}

func (s *Service) findExecution(tx *cloud.Tx, arn string) (*execution, error) {
	if err := checkARN(arn, "execution"); err != nil {
		return nil, err
	}
	if x := s.executionOf(tx, tx.Get(executionKind, arn)); x != nil {
		return x, nil
	}
	return nil, cloud.Refuse("ExecutionDoesNotExist", "Execution Does Not Exist: '%s'", arn)
}

type executionRequest struct{ ExecutionArn string }

func withExecution(s *Service, show func(*execution) value.Value) func(*cloud.Tx, executionRequest) (value.Value, error) {
	return func(tx *cloud.Tx, in executionRequest) (value.Value, error) {
		x, err := s.findExecution(tx, in.ExecutionArn)
		if err != nil {
			return value.Value{}, err
		}
		return show(x), nil
	}
}

func (s *Service) stop(tx *cloud.Tx, in struct{ ExecutionArn, Error, Cause string }) (value.Value, error) {
	return withExecution(s, func(x *execution) value.Value {
		if x.Status == running {
			x.end(aborted, 0, "", states.Failure{Name: in.Error, Cause: in.Cause})
		}
		return x.describe()
	})(tx, executionRequest{in.ExecutionArn})
}

func (s *Service) startSync(ctx context.Context, call *wire.Call, in startRequest) (value.Value, error) {
	var arn string
	var ended <-chan struct{}
	err := s.cloud.DoFor(ctx, call.Scope, func(tx *cloud.Tx) error {
		x, err := s.start(tx, in, func(x *execution) error {
			if x.IsAwaited = true; !x.IsExpress {
				return errNotForType()
			}
			return nil
		})
		if err == nil {
			arn, ended = x.row.ID, s.listen(x.row.ID)
		}
		return err
	})
	if err != nil {
		return value.Value{}, err
	}
	select {
	case <-ended:
	case <-ctx.Done():
	case <-time.After(expressSeconds * time.Second): // even if no job is free to time it out
	}
	return cloud.Get(s.cloud, call.Scope, func(tx *cloud.Tx) (value.Value, error) {
		x := s.execution(tx, arn)
		switch {
		case x == nil:
			return value.Value{}, tx.Missing(machineType, in.StateMachineArn)
		case x.Status != running:
			x.forget()
		case ctx.Err() != nil: // it goes on without its caller
			x.IsAwaited = false
			x.save()
		default:
			x.IsAwaited = false
			x.end(timedOut, 0, "", states.Failure{})
		}
		return x.describe(), nil
	})
}

type listExecutionsRequest struct {
	StateMachineArn, MapRunArn, StatusFilter string
	paging
}

func (s *Service) listExecutions(tx *cloud.Tx, in listExecutionsRequest) (value.Value, error) {
	if (in.StateMachineArn == "") == (in.MapRunArn == "") {
		return value.Value{}, cloud.Refuse("ValidationException", "Must provide exactly one of a StateMachine ARN and a MapRun ARN")
	} else if in.MapRunArn != "" {
		if _, err := describeMapRun(tx, mapRunRequest{in.MapRunArn}); err != nil {
			return value.Value{}, err
		}
	} else if w, err := findWorkflow(tx, in.StateMachineArn); err != nil {
		return value.Value{}, err
	} else if w.kind() == express {
		return value.Value{}, errNotForType()
	}
	key := in.StateMachineArn + in.MapRunArn
	if in.StatusFilter != "" {
		key += " " + in.StatusFilter
	}
	within := cloud.Under(key)
	within.Backward = true
	within, err := in.rest(within)
	rows, next := latest(tx, key, within, in.size()+1), ""
	if len(rows) > in.size() {
		rows = rows[:in.size()]
		next = toolkit.Token(cloud.Position(key, rows[len(rows)-1]))
	}
	shown := toolkit.Each(rows, func(row cloud.Row) value.Value { return s.executionOf(tx, row).describe() })
	return value.Map(value.Pair("executions", shown), text("nextToken", next)), err
}

// latest returns the newest executions in a range under a key, newest first. An index
// is read only forwards, so it first bisects for the time since which there are just enough.
func latest(tx *cloud.Tx, key string, within store.Range, count int) []cloud.Row {
	since := func(micros int64) store.Range {
		return store.Range{From: key + "\x00" + cloud.TimeKey(time.UnixMicro(micros)), To: within.To}
	}
	hasEnough := func(micros int64) bool {
		found := 0
		for range tx.Scan(executionKind, byOwner, since(micros)) {
			if found++; found == count {
				return true
			}
		}
		return false
	}
	early, late := tx.Oldest(executionKind, byOwner, key).Created.UnixMicro(), tx.Now().UnixMicro()
	for isLong := hasEnough(early); isLong && late-early > 1; {
		if middle := early + (late-early)/2; hasEnough(middle) {
			early = middle
		} else {
			late = middle
		}
	}
	rows := slices.Collect(tx.Scan(executionKind, byOwner, since(early)))
	slices.Reverse(rows)
	return rows
}

type listMapRunsRequest struct {
	ExecutionArn string
	paging
}

func (s *Service) listMapRuns(tx *cloud.Tx, in listMapRunsRequest) (value.Value, error) {
	if _, err := s.findExecution(tx, in.ExecutionArn); err != nil {
		return value.Value{}, err
	}
	runs := slices.DeleteFunc(tx.Lookup(forkKind, byExecution, in.ExecutionArn), func(row cloud.Row) bool { return !(&fork{row: row}).isMapRun() })
	return in.page("mapRuns", runs, newestFirst, showMapRun)
}
