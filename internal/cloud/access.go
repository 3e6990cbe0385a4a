package cloud

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/value"
)

// Access is something that running code, or a service, does while a stack is in use.
type Access struct {
	// Role is the ARN of the role with which it is done. Without one, Service does it in its own
	// name, such as events.amazonaws.com, and only the resource's policy can allow it.
	Role, Service string
	// Source is the ARN of the function, state machine, rule, bucket, topic or API for which it is done.
	Source string
	// Action is as in a policy, and Resource an ARN, which may have a [policy.Hole].
	Action, Resource string
	// Context holds condition keys beyond those that follow from the rest.
	Context map[string][]string
}

// Anonymous is the Service of an access by someone who has not signed a request.
const Anonymous = "anonymous"

// Denial is an access that IAM refuses.
type Denial struct {
	Role     string `json:"role,omitempty"`
	Service  string `json:"service,omitempty"`
	Source   string `json:"source,omitempty"`
	Action   string `json:"action"`
	Resource string `json:"resource"`
	// Reason is as AWS words it, and IsExplicit says that a statement denies the access, so that no other can allow it.
	Reason     string `json:"reason"`
	IsExplicit bool   `json:"explicit,omitempty"`
	// Caller is the ARN of the role's session, if there is one.
	Caller string `json:"caller,omitempty"`
}

// Error words the denial as AWS does.
func (d *Denial) Error() string {
	return fmt.Sprintf("User: %s is not authorized to perform: %s on resource: %s %s", cmp.Or(d.Caller, d.Role, d.Service), d.Action, d.Resource, d.Reason)
}

// Authorize returns nil if the policies allow an access, or if that turns on one which is not at hand. If the access has
// a role and a service, the role must also trust that. A denial is reported as a [Notice], even if the transaction is then undone.
func (tx *Tx) Authorize(access Access) *Denial {
	if tx.cloud.config.Authorize == nil || tx.Ignores(DeniedRule) {
		return nil
	}
	denial := tx.cloud.config.Authorize(tx, access)
	if denial != nil {
		if role, isARN := aws.ParseARN(access.Role); isARN && denial.Action != "sts:AssumeRole" {
			denial.Caller = "arn:" + role.Scope.Partition() + ":sts::" + role.Scope.Account + ":assumed-role/" + path.Base(role.Resource) + "/" + SessionName(access.Source)
		}
		tx.notify(Notice{About: cmp.Or(access.Source, access.Role), Text: denial.Error(), Denial: denial})
	}
	return denial
}

// DeniedRule is the id by which checks of permissions are turned off.
const DeniedRule = "iam/denied"

// SessionName returns the name of the session in which a function or a state machine acts.
func SessionName(sourceARN string) string {
	arn, _ := aws.ParseARN(sourceARN)
	_, name, _ := strings.Cut(strings.Replace(arn.Resource, "/", ":", 1), ":")
	name, _, _ = strings.Cut(name, ":")
	return cmp.Or(path.Base(name), "session")
}

// APICall is a call that one service makes to another's API, as an SDK would.
type APICall struct {
	Scope aws.Scope
	// Role is held to its policies, on behalf of Source. Without one the call is the account's own, so the caller must have authorized it.
	Role, Source string
	// Service has botocore's name. Input and the output are in the API's shapes, with blobs in base64.
	Service, Operation string
	Input              value.Value
}

// Call makes a call, outside any transaction. A refusal is a *wire.Error, as a client would see it. The context gives it its lineage.
func (c *Cloud) Call(ctx context.Context, call APICall) (value.Value, error) {
	return c.caller(ctx, call)
}

// Connect says how [Cloud.Call] reaches the APIs.
func (c *Cloud) Connect(caller func(context.Context, APICall) (value.Value, error)) {
	c.caller = caller
}
