package explain

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"formwork/internal/aws"
	"formwork/internal/cloud"
	"formwork/internal/cloud/guard"
	"formwork/internal/diag"
	"formwork/internal/plan"
	"formwork/internal/stack"
	"formwork/internal/template/edit"
	"formwork/internal/value"
)

// Notice is something that went wrong while a stack was in use.
type Notice struct {
	Time time.Time `json:"time"`
	// Resource is the path of the resource whose work it was.
	Resource string       `json:"resource"`
	Finding  diag.Finding `json:"finding"`
}

// Notices words those of the cloud's notices that are about a stack, or one that is nested in it.
func (x *Explainer) Notices(ctx context.Context, stackID string, notices []cloud.Notice) ([]Notice, error) {
	q := x.inquire(ctx)
	s, _ := q.resources(stackID)
	return q.operation(s, nil, "").notices(notices), q.err
}

func (o *operation) notices(notices []cloud.Notice) (worded []Notice) {
	if len(notices) == 0 {
		return nil
	}
	all := o.owners()
	for _, notice := range notices {
		actor := all.of(notice.About)
		finding := diag.Warningf(CodeUndelivered, actor.at(), "%s: %s", actor.path(), all.named(notice.Text))
		if d := notice.Denial; d != nil {
			finding = all.denial(d)
			actor = cmp.Or(actor, all.of(d.Role), all.of(d.Resource))
		}
		if actor != nil {
			worded = append(worded, Notice{notice.Time, actor.path(), o.secrets.Findings(diag.Findings{finding.About(actor.LogicalID)})[0]})
		}
	}
	return worded
}

// noticesAfter returns the account's.
func (o *operation) noticesAfter(after time.Time) []cloud.Notice {
	if o.cloud == nil {
		return nil
	}
	notices, err := o.cloud.Notices(o.stack.Scope.Account, after)
	o.note(err)
	return notices
}

// troubleInUse returns the latest few different things that have gone wrong since the stack last
// changed, and the earlier denials too. It leaves out those that the policies would now allow.
func (o *operation) troubleInUse() (findings diag.Findings) {
	const most = 10
	notices := slices.DeleteFunc(o.noticesAfter(o.stack.Created), func(n cloud.Notice) (isOver bool) {
		if d := n.Denial; d != nil && o.stack.Status.AllowsUpdate() {
			o.note(o.cloud.Do(o.stack.Scope, func(tx *cloud.Tx) error {
				isOver = guard.Authorize(tx, cloud.Access{Role: d.Role, Service: d.Service, Source: d.Source, Action: d.Action, Resource: d.Resource}) == nil
				return nil
			}))
			return isOver
		}
		return n.Time.Before(o.stack.LastTimestamp.Add(-time.Second)) || !o.stack.Status.AllowsUpdate()
	})
	for _, notice := range slices.Backward(o.notices(notices)) {
		if len(findings) < most && !slices.ContainsFunc(findings, func(known diag.Finding) bool { return known.Message == notice.Finding.Message }) {
			findings.Add(notice.Finding.WithNote(diag.Range{}, "this last happened at %s", moment(notice.Time)))
		}
	}
	return findings
}

// withDenial adds to a custom resource's failure what code was last denied before it, since that is the likely cause.
func (f failure) withDenial(finding diag.Finding) diag.Finding {
	began := slices.IndexFunc(f.events, func(event stack.Event) bool { return event.LogicalID == f.event.LogicalID })
	denials := slices.DeleteFunc(f.noticesAfter(f.events[began].Time), func(n cloud.Notice) bool { return n.Denial == nil || n.Time.After(f.event.Time) })
	if worded := f.notices(denials); len(worded) > 0 {
		denial := worded[len(worded)-1].Finding
		finding = finding.WithNote(denial.At, "%s", denial.Message)
		finding.Fix = denial.Fix
	}
	return finding
}

// owner is a resource of a stack, with what the cloud calls it.
type owner struct {
	*plan.Resource
	in         *operation
	physicalID string
	// arn is "" if no attribute has it.
	arn string
}

func (o *owner) path() string {
	if o == nil {
		return ""
	}
	return o.in.path(o.LogicalID)
}

func (o *owner) at() diag.Range {
	if o == nil {
		return diag.Range{}
	}
	return o.At
}

type owners []*owner

// owners returns what a stack and those nested in it have, or had in their last operation.
func (o *operation) owners() (all owners) {
	add := func(logicalID, physicalID, arn string) {
		if resource := cmp.Or(o.current.Resource(logicalID), o.attempted.Resource(logicalID)); resource != nil && physicalID != "" {
			all = append(all, &owner{resource, o, physicalID, arn})
		}
	}
	for _, member := range o.members {
		if current := member.Current(); current != nil {
			add(member.LogicalID, member.PhysicalID, current.Resource.Attributes.Get("Arn").Text())
		}
		if member.Type == plan.StackType && member.PhysicalID != "" {
			child, _ := o.resources(member.PhysicalID)
			all = append(all, o.operation(child, o, member.LogicalID).owners()...)
		}
	}
	for _, event := range o.events {
		if event.Status == stack.DeleteComplete {
			add(event.LogicalID, event.PhysicalID, "")
		}
	}
	return all
}

// of returns the resource that an ARN is of or lies in, or nil.
func (all owners) of(arn string) *owner {
	fields, _ := aws.SplitARN(arn)
	words := strings.FieldsFunc(fields.Resource, func(r rune) bool { return r == ':' || r == '/' })
	for _, isIt := range []func(o *owner) bool{
		func(o *owner) bool { return o.arn == arn || o.physicalID == arn },
		func(o *owner) bool {
			return o.arn != "" && (strings.HasPrefix(arn, o.arn+"/") || strings.HasPrefix(arn, o.arn+":"))
		},
		// An API has no ARN of its own, and of a deleted resource only the id is known.
		func(o *owner) bool { return o.arn == "" && slices.Contains(words[:min(len(words), 2)], o.physicalID) },
	} {
		if i := slices.IndexFunc(all, isIt); i >= 0 && arn != "" {
			return all[i]
		}
	}
	return nil
}

// named puts resources' paths in place of their ARNs in a sentence.
func (all owners) named(sentence string) string {
	words := strings.Split(sentence, " ")
	for i, word := range words {
		arn := strings.TrimRight(word, ":,")
		if o := all.of(arn); o != nil && strings.HasPrefix(arn, "arn:") && (o.arn == arn || o.physicalID == arn) {
			words[i] = o.path() + word[len(arn):]
		}
	}
	return strings.Join(words, " ")
}

// denial points at the policy that lacks a statement, and gives that.
func (all owners) denial(d *cloud.Denial) diag.Finding {
	actor, holder, target := all.of(d.Source), all.of(d.Role), all.of(d.Resource)
	isByService := d.Role == "" || d.Action == "sts:AssumeRole" && d.Service != ""
	if isByService {
		holder = target
	}
	at := holder.at().Or(actor.at())
	finding := diag.Warningf(CodeDenied, at, "%s was denied %s on %s", cmp.Or(actor.path(), d.Source), d.Action, all.named(d.Resource)).WithAWS("%s", d.Error())
	statement := value.Map(value.Pair("Effect", value.String("Allow")), value.Pair("Action", value.String(d.Action)),
		value.Pair("Resource", holder.reference(target, d.Resource)))
	name := cmp.Or(holder.path(), d.Role)
	switch {
	case d.IsExplicit:
		return finding.WithFix("a statement denies it outright; remove or narrow that")
	case !isByService && holder != nil && !edit.IsWritten(holder.Resource.Resource) && actor != nil:
		return finding.WithFix("add this to the Policies of %s", actor.path()).WithSnippet("- " + edit.SpellEntry("Statement", value.List(statement), at))
	case !isByService:
		return finding.WithFix("add this statement to a policy of %s", name).WithSnippet(edit.Spell(statement, at))
	case d.Service == cloud.Anonymous:
		return finding.WithFix("a public function URL needs two AWS::Lambda::Permission with the Principal \"*\": " +
			"lambda:InvokeFunctionUrl with FunctionUrlAuthType: NONE, and lambda:InvokeFunction with InvokedViaFunctionUrl: true")
	case d.Action == "lambda:InvokeFunction":
		permission := value.Map(value.Pair("Action", value.String(d.Action)), value.Pair("FunctionName", statement.Get("Resource")),
			value.Pair("Principal", value.String(d.Service)), value.Pair("SourceArn", holder.reference(actor, d.Source)))
		return finding.WithFix("add an AWS::Lambda::Permission").WithSnippet(edit.SpellEntry("Properties", permission, at))
	case d.Action == "sts:AssumeRole":
		statement = statement.Without("Resource")
	case d.Source != "": // or else the service could be made to deliver for anyone
		statement = statement.With("Condition", value.Map(value.Pair("ArnLike", value.Map(value.Pair("aws:SourceArn", holder.reference(actor, d.Source))))))
	}
	statement = statement.With("Principal", value.Map(value.Pair("Service", value.String(d.Service))))
	return finding.WithFix("add this statement to the policy of %s", cmp.Or(holder.path(), d.Resource)).WithSnippet(edit.Spell(statement, at))
}

// reference returns how the template of o writes an ARN that lies in a resource.
func (o *owner) reference(to *owner, arn string) value.Value {
	if o == nil || to == nil || to.in != o.in {
		return value.String(arn)
	}
	variable, own := to.LogicalID+".Arn", to.arn
	if own == "" {
		variable, own = to.LogicalID, to.physicalID
	}
	before, after, isIn := strings.Cut(arn, own)
	switch {
	case !isIn:
		return value.String(arn)
	case to.Type == "AWS::S3::Bucket" && after != "":
		after = "/*" // the next object has another key
	case before+after == "" && to.arn == "":
		return value.Map(value.Pair("Ref", value.String(variable)))
	case before+after == "":
		return value.Map(value.Pair("Fn::GetAtt", value.Strings(to.LogicalID, "Arn")))
	}
	return value.Map(value.Pair("Fn::Sub", value.String(before+"${"+variable+"}"+after)))
}
