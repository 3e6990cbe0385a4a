package invoke

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/google/uuid"

	"formwork/internal/aws"
	"formwork/internal/cloud"
	"formwork/internal/cloud/service/lambda"
	"formwork/internal/sandbox"
	"formwork/internal/sandbox/function"
	"formwork/internal/value"
)

const (
	functionType     = "AWS::Lambda::Function"
	topicType        = "AWS::SNS::Topic"
	subscriptionType = "AWS::SNS::Subscription"
)

// target is a function that was found.
type target struct {
	function.Function
	scope aws.Scope
	// calledARN has the version or alias that was asked for.
	calledARN string
	// role is the one that it is held to, and deadLetters the ARN of its queue or topic for events that have failed.
	role, deadLetters string
	// mayLoop says that it has asked not to be stopped in a loop.
	mayLoop bool
}

func qualified(name, qualifier string) string {
	if qualifier == "" || strings.HasSuffix(name, ":"+qualifier) {
		return name
	}
	return name + ":" + qualifier
}

func (t target) call(payload string) call {
	return call{t, function.Invocation{RequestID: uuid.NewString(), ARN: t.calledARN, Payload: []byte(payload)}}
}

// find returns a function by name or ARN. If its code is not in the local cloud, the error is a [*sandbox.Unavailable].
func (s *Service) find(scope aws.Scope, name, qualifier string) (target, error) {
	found, err := cloud.Get(s.Cloud, scope, func(tx *cloud.Tx) (lambda.Function, error) { return lambda.Resolve(tx, qualified(name, qualifier)) })
	if err != nil {
		return target{}, err
	}
	if found.Assumed {
		return target{}, notDeployed(found.ARN)
	}
	model := found.Model
	f := function.Function{
		ARN: found.Scope.ARN("lambda", "function:"+found.Name), Name: found.Name, Version: found.Version, Region: found.Scope.Region,
		Runtime: model.Get("Runtime").Text(), Handler: model.Get("Handler").Text(), LogGroup: logGroup(found.Name, model),
		MemoryMB: model.Get("MemorySize").IntOr(128), Timeout: time.Duration(model.Get("Timeout").IntOr(3)) * time.Second,
		Inline: model.Get("Code", "ZipFile").Text(), Code: s.archive(found.Code, "the function's code"),
	}
	for i, layer := range found.Layers {
		f.Layers = append(f.Layers, s.archive(layer, model.Get("Layers").Index(i).Text()))
	}
	for _, variable := range model.Get("Environment", "Variables").Entries() {
		f.Env = append(f.Env, variable.Key+"="+variable.Value.Text())
	}
	// The keys must lead to the function's own account, whichever its role names.
	_, role, _ := strings.Cut(model.Get("Role").Text(), ":role/")
	role = "arn:" + found.Scope.Partition() + ":iam::" + found.Scope.Account + ":role/" + role
	keys, _, err := s.STS.AssumeFor(f.ARN, role, f.Name, f.Timeout)
	f.Env = append(f.Env, keys.Env()...)
	return target{f, found.Scope, found.ARN, role, model.Get("DeadLetterConfig", "TargetArn").Text(), found.MayLoop}, err
}

func notDeployed(arn string) error {
	return sandbox.Unavailablef("%s is not in the local cloud; deploy its stack first", arn)
}

func logGroup(name string, model value.Value) string {
	return cmp.Or(model.Get("LoggingConfig", "LogGroup").Text(), "/aws/lambda/"+name)
}

func (s *Service) archive(stored cloud.Archive, name string) function.Archive {
	return function.Archive{Name: name, Digest: stored.SHA256, Missing: stored.Missing, Open: func() (function.Content, int64, error) {
		if stored.Blob == "" {
			return nil, 0, errors.New(name + " is empty")
		}
		file, err := s.Lambda.Open(stored)
		return file, int64(stored.Size), err
	}}
}
