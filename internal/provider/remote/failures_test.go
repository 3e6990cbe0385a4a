package remote_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"formwork/internal/provider"
	"formwork/internal/provider/remote/remotetest"
	"formwork/internal/value"
)

const logGroup = "AWS::Logs::LogGroup"

func count(calls []remotetest.Call, operation string) int {
	return len(slices.DeleteFunc(slices.Clone(calls), func(call remotetest.Call) bool { return call.Operation != operation }))
}

func TestAReadThatKeepsFailingEndsTheStep(t *testing.T) {
	for _, test := range []struct{ operation, typeName, properties, message string }{
		{"DescribeType", logGroup, `{}`, "must come before the request"},
		{"GetResource", logGroup, `{"LogGroupName": "logs"}`, "cannot be read"},
		{"GetResourceRequestStatus", logGroup, `{}`, "may or may not"},
		{"DescribeStacks", "AWS::Route53::RecordSet", record, "may or may not"},
	} {
		t.Run(test.operation, func(t *testing.T) {
			cloud, d := drive(t)
			cloud.Break(test.operation, "")
			create := d.Request(provider.Create, test.typeName, parse(t, test.properties))
			got := d.Run(create)
			if got.Status != provider.Failed || !strings.Contains(got.Failure.Message, test.message) || !strings.Contains(got.Failure.Message, "Internal error") {
				t.Errorf("got %+v", got)
			}
			if cloud.Break("", ""); got.Resource.PhysicalID != "" {
				d.Must(d.Next(provider.Delete, create, got.Resource, create.Properties))
			}
			if left := cloud.Identifiers(test.typeName); left != nil {
				t.Errorf("the rollback leaves %v", left)
			}
		})
	}
}

func TestAnUpdateWhoseResourceCannotBeReadLeavesNothingToUndo(t *testing.T) {
	cloud, d := drive(t)
	create := d.Request(provider.Create, logGroup, value.Map())
	made := d.Must(create)
	cloud.Break("GetResource", "")
	if got := d.Run(retag(d, create, made)); !got.Failure.Untouched {
		t.Errorf("got %+v", got)
	}
}

func TestCancellationEndsAFailingRead(t *testing.T) {
	for operation, mostPolls := range map[string]int{"GetResource": 1, "GetResourceRequestStatus": 2} {
		t.Run(operation, func(t *testing.T) {
			cloud, d := drive(t)
			cloud.Break(operation, "")
			create := d.Request(provider.Create, logGroup, value.Map())
			progress, polls := d.Start(create), 0
			for progress.Status == provider.InProgress {
				var err error
				if progress, err = d.Provider.Poll(t.Context(), create, progress); err != nil {
					t.Fatal(err)
				}
				if create.Cancelled {
					polls++
				}
				create.Cancelled = create.Cancelled || count(cloud.Calls(), operation) > 0
			}
			if polls > mostPolls || progress.Resource.PhysicalID != create.Name {
				t.Errorf("%d polls after the cancellation gave %+v", polls, progress)
			}
		})
	}
}

func TestARequestIsRepeatedUntilANewRoleShows(t *testing.T) {
	cloud, d := drive(t)
	late := slices.Repeat([]remotetest.Failure{remotetest.FreshRole()}, 8)
	cloud.FailNext(late...)
	create := d.Request(provider.Create, logGroup, value.Map())
	made := d.Must(create)
	cloud.FailNext(late...)
	if d.Must(retag(d, create, made)); len(cloud.Identifiers(logGroup)) != 1 {
		t.Errorf("there are %v", cloud.Identifiers(logGroup))
	}

	cloud.FailNext(slices.Repeat(late, 2)...)
	if got := d.Run(d.Request(provider.Create, logGroup, value.Map())); !strings.Contains(got.Failure.Message, "cannot be assumed") {
		t.Errorf("a role that never works gave %+v", got)
	}
}

func TestOtherRefusalsAreNotRepeated(t *testing.T) {
	for _, failure := range []remotetest.Failure{
		{ErrorCode: "InvalidRequest", StatusMessage: "Retention must be one of 1, 3, 5"},
		{ErrorCode: "AccessDenied", StatusMessage: "User: arn:aws:iam::111122223333:root is not authorized to perform: iam:PassRole"},
	} {
		t.Run(failure.ErrorCode, func(t *testing.T) {
			cloud, d := drive(t)
			cloud.FailNext(failure)
			if got := d.Run(d.Request(provider.Create, logGroup, value.Map())); got.Status != provider.Failed {
				t.Errorf("it was tried again: %+v", got)
			}
		})
	}
}

func TestAnInnerStackIsMadeAgainUntilANewRoleShows(t *testing.T) {
	cloud, d := drive(t)
	role := d.Request(provider.Create, "AWS::IAM::Role", parse(t, `{"RoleName": "late", "AssumeRolePolicyDocument":
		{"Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "lambda.amazonaws.com"}}]}}`))
	d.Must(d.Next(provider.Delete, role, d.Must(role), role.Properties)) // the local cloud takes a role that it never had on trust
	cloud.Intercept(func(call remotetest.Call, _ *httptest.ResponseRecorder) {
		if call.Operation == "DeleteStack" {
			d.Must(d.Request(provider.Create, role.Type, role.Properties))
		}
	})
	d.Must(d.Request(provider.Create, "AWS::IAM::Policy", parse(t, `{"PolicyName": "p", "Roles": ["late"],
		"PolicyDocument": {"Statement": [{"Effect": "Allow", "Action": "s3:*", "Resource": "*"}]}}`)))
	if calls := cloud.Calls(); count(calls, "CreateStack") != 2 || count(calls, "DeleteStack") != 1 {
		t.Errorf("%d stacks were made, and %d deleted", count(calls, "CreateStack"), count(calls, "DeleteStack"))
	}
}

func TestWhatIsInTheWayIsNeverTakenForOurs(t *testing.T) {
	for _, test := range []struct{ typeName, properties, code string }{
		{"AWS::EC2::InternetGateway", `{}`, provider.ResourceConflict},
		{"AWS::Events::EventBusPolicy", busPolicy, provider.InvalidRequest},
	} {
		t.Run(test.typeName, func(t *testing.T) {
			cloud, d := drive(t)
			theirs := d.Must(d.Request(provider.Create, test.typeName, parse(t, test.properties)))
			cloud.FailNext(remotetest.Failure{ErrorCode: test.code, StatusMessage: "busy", Identifier: theirs.Identifier})
			if got := d.Run(d.Request(provider.Create, test.typeName, parse(t, test.properties))); got.Status != provider.Failed || got.Resource.PhysicalID != "" {
				t.Errorf("the rollback would delete another's resource: %+v", got)
			}
		})
	}
}

func TestAConflictOverOurOwnRandomNameIsRolledBack(t *testing.T) {
	cloud, d := drive(t)
	failFirst(cloud, provider.ResourceConflict, "")
	create := d.Request(provider.Create, logGroup, value.Map())
	if got := d.Run(create); got.Status != provider.Failed || got.Resource.PhysicalID != create.Name {
		t.Errorf("got %+v", got)
	}
}

func TestAResourceThatWasNeverFoundIsNotCalledDeleted(t *testing.T) {
	cloud, d := drive(t)
	cloud.Intercept(func(call remotetest.Call, answer *httptest.ResponseRecorder) {
		if call.Operation == "GetResource" {
			remotetest.Refuse(answer, call, http.StatusBadRequest, "ResourceNotFoundException", "not found")
		}
	})
	create := d.Request(provider.Create, logGroup, value.Map())
	unread := d.Run(create)
	cloud.FailNext(remotetest.Failure{ErrorCode: provider.NotFound})
	if got := d.Run(d.Next(provider.Delete, create, unread.Resource, create.Properties)); !strings.Contains(got.Failure.Message, "may still exist") {
		t.Errorf("got %+v, and there are %v", got, cloud.Identifiers(logGroup))
	}
}
