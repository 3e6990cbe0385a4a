package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/diag"
	"formwork/internal/plan"
	"formwork/internal/provider"
	"formwork/internal/stack"
	"formwork/internal/template"
	"formwork/internal/value"
)

const stackType = plan.StackType

// Limits on one tree of stacks. The first is AWS's; the second stops a template that nests itself.
const (
	MaxNestedResources = 2500
	MaxNestingDepth    = 20
)

// nestedStack takes the steps of an AWS::CloudFormation::Stack. The child's operation
// runs on the parent's goroutine and clock, and begins in the same journal entry that
// records the step's progress.
type nestedStack struct{ *task }

// Start implements stepper.
func (n nestedStack) Start(_ context.Context, request provider.Request) (provider.Progress, error) {
	step := n.resource.Step
	child, err := n.child()
	switch {
	case err != nil:
		return provider.Progress{}, err
	case step.Kind == stack.StepDelete && (child == nil || child.Status == stack.DeleteComplete):
		return provider.Progress{Status: provider.Succeeded}, nil
	case step.Kind == stack.StepDelete:
		operation := n.childOperation(stack.DeleteStack)
		operation.UndoesCreate = n.stack.Operation.UndoesCreate || n.undoing && n.resource.Instance(step.Generation).Born > n.stack.Stable
		n.beginOperation(child, stack.DeleteInProgress, operation, nil)
	case step.Kind == stack.StepCleanUp:
		child.Operation.Held, child.Stable = false, child.Revision
		n.saveStack(child)
	case n.undoing && n.childAwaitsRollback():
		err = n.rollBack(child, request.Properties)
	default:
		child, err = n.deploy(child, request)
	}
	if refused := diag.AsError(err); refused != nil {
		n.findings = refused.Findings
		return failed(provider.InvalidRequest, "%s", refused.Message), nil
	}
	if err != nil {
		return provider.Progress{}, err
	}
	return provider.Progress{Status: provider.InProgress, Resource: provider.Resource{PhysicalID: child.ID, Identifier: child.ID}}, nil
}

// Poll implements stepper. It is called once the child has come to rest, or is held.
func (n nestedStack) Poll(_ context.Context, _ provider.Request, last provider.Progress) (provider.Progress, error) {
	child, err := n.openStack(last.Resource.PhysicalID)
	if err != nil {
		return provider.Progress{}, err
	}
	var problem string
	switch kind, status := n.resource.Step.Kind, child.Status; {
	case kind == stack.StepCreate && status != stack.CreateComplete:
		problem = "created: " + child.Reason
	case kind == stack.StepDelete && status != stack.DeleteComplete:
		problem = "deleted: " + child.Reason
	case kind == stack.StepUpdate && status != stack.UpdateCleanup && status != stack.UpdateRollbackCleanup:
		problem = fmt.Sprintf("updated. Currently in %s with reason: %s", status, child.Reason)
	default:
		last.Resource.Attributes = plan.OutputAttributes(child.Outputs)
		return provider.Progress{Status: provider.Succeeded, Resource: last.Resource}, nil
	}
	return failed(provider.GeneralFailure, "Embedded stack %s was not successfully %s", child.ID, problem), nil
}

// child returns the stack of the open step's instance, or nil if it has none yet.
func (t *task) child() (*liveStack, error) {
	if id := t.resource.Instance(t.resource.Step.Generation).Resource.PhysicalID; id != "" {
		return t.openStack(id)
	}
	return nil, nil
}

// followChild runs the child's phases, which end by polling this task.
func (t *task) followChild() {
	child, err := t.child()
	if err != nil {
		t.halt(err)
		return
	}
	if t.resource.Step.Abort != "" && phaseOf(child.Status).isForward() {
		child.Operation.Cancelled = parentFailed
	}
	t.enqueue(func() { t.enter(child, t) })
}

const parentFailed = "Initiated by parent stack"

func (t *task) cancelChild() {
	child, err := t.child()
	if err != nil {
		t.halt(err)
	} else if p := t.passes[child.ID]; p != nil {
		p.cancel(parentFailed)
	} else if phaseOf(child.Status).isForward() {
		child.Operation.Cancelled = parentFailed
	}
}

// childIs reports whether a resource's nested stack is in one of some statuses.
func (t *task) childIs(instance *stack.Instance, statuses ...stack.Status) bool {
	if t.resource.Type != stackType || instance == nil {
		return false
	}
	child, err := t.loadStack(instance.Resource.PhysicalID)
	return err == nil && slices.Contains(statuses, child.Status)
}

func (t *task) childAwaitsCleanup() bool {
	return t.childIs(t.resource.Current(), stack.UpdateCleanup, stack.UpdateRollbackCleanup)
}

func (t *task) childAwaitsRollback() bool {
	return t.childIs(survivor(t.resource, t.stack.Revision),
		stack.UpdateCleanup, stack.UpdateFailed, stack.UpdateRollbackInProgress, stack.UpdateRollbackFailed)
}

// childOperation returns an operation that inherits the parent's choices.
func (t *task) childOperation(kind stack.OperationType) stack.Operation {
	parent := t.stack.Operation
	operation := stack.Operation{OperationEntry: stack.OperationEntry{Type: kind}, Nested: true, Options: parent.Options}
	operation.TimeoutMinutes, operation.Retain = 0, nil
	if t.undoing || parent.OnFailure == stack.DeleteAfter {
		operation.OnFailure = ""
	}
	return operation
}

// rollBack sends a child back to its stable revision. A parameter can differ from
// then, if the parent's rollback had to make a resource anew.
func (n nestedStack) rollBack(child *liveStack, properties value.Value) error {
	stable, err := n.loadRevision(child, child.Stable)
	if err != nil {
		return err
	}
	stable.Settings.Parameters = slices.Clone(stable.Settings.Parameters)
	for i, parameter := range stable.Settings.Parameters {
		if given := properties.Get("Parameters", parameter.Key); given.IsScalar() && !value.Equal(given, parameter.Given) {
			stable.Settings.Parameters[i].Given = parameter.Given.WithText(given.Text())
		}
	}
	revision, err := n.compile(child.Stack, stable)
	if err != nil {
		return err
	}
	n.saveRevision(child, revision)
	child.Revision, child.Settings = child.Stable, stable.Settings
	child.Operation.Nested, child.Operation.Admitted, child.Operation.Faults = true, true, n.stack.Operation.Faults
	if child.Status != stack.UpdateRollbackInProgress {
		child.remember(stack.OperationEntry{Type: stack.Rollback, Automatic: true})
		n.moveTo(child, stack.UpdateRollbackInProgress, parentFailed, nil)
	}
	child.Operation.Held = false
	n.saveStack(child)
	return nil
}

// deploy begins the creation or the update of a child.
func (n nestedStack) deploy(child *liveStack, request provider.Request) (*liveStack, error) {
	parent := n.stack
	draft, err := n.draftChild(parent.Stack, child, n.resource.LogicalID, request.Token)
	if err != nil {
		return nil, err
	}
	if child != nil && child.Status == stack.DeleteComplete {
		return nil, notUpdatable(child.Stack)
	}
	var revision *compiled
	childRequest := nestedRequest(n.revision.Settings, request.Properties, request.Reads)
	n.unlocked(func() { revision, err = n.preparation(n.ctx, draft, childRequest, false).prepare() })
	n.keepParameters(revision.Settings.Parameters) // the parent's events have them, even if the child is refused
	if err == nil {
		err = checkTypeChanges(draft.baseline, revision.Target)
	}
	if err != nil {
		return nil, err
	}
	if err := n.nested.add(revision); err != nil {
		return nil, err
	}
	status, operation := stack.UpdateInProgress, n.childOperation(stack.UpdateStack)
	if child == nil {
		child, status, operation.Type = n.register(draft.stack), stack.CreateInProgress, stack.CreateStack
		operation.TimeoutMinutes = request.Properties.Get("TimeoutInMinutes").IntOr(0)
	} else {
		child.Updated = n.now()
	}
	child.RoleARN, child.ChangeSetID = parent.RoleARN, ""
	n.beginOperation(child, status, operation, revision)
	return child, nil
}

// nestedTotals is what the nested stacks of one operation come to.
type nestedTotals struct {
	resources int
	templates *template.Budget
}

// add counts one more nested stack, and refuses it if that makes the tree too large.
func (t *nestedTotals) add(revision *compiled) error {
	const largestTemplates = 2 // each of many stacks may expand one small template
	if t.templates == nil {
		t.templates = template.NewBudget(largestTemplates)
	}
	if t.resources += len(revision.Resources); t.resources > MaxNestedResources {
		return diag.Invalid("A nested stack operation may create, update or delete at most %d resources.", MaxNestedResources)
	}
	if !t.templates.SpendOn(revision.Template.Document) {
		return diag.Invalid("The templates of the nested stacks expand to more than %d values or %d MB.",
			largestTemplates*template.MaxExpandedValues, largestTemplates*template.MaxExpandedBytes>>20)
	}
	return nil
}

// draftChild returns the draft of a nested stack, which need not exist yet.
func (e *Engine) draftChild(parent stack.Stack, child *liveStack, logicalID, token string) (draft, error) {
	if child != nil {
		return e.draftOf(child)
	}
	if parent.Depth >= MaxNestingDepth {
		return draft{}, diag.Invalid("Stacks are nested more than %d deep. Does a template nest itself?", MaxNestingDepth)
	}
	const longestPrefix, suffixLength = 114, 13
	prefix := parent.Name + "-" + logicalID
	suffix := strings.ToUpper(strings.ReplaceAll(token, "-", ""))
	fresh := newDraft(Ref{parent.Scope, prefix[:min(len(prefix), longestPrefix)] + "-" + suffix[len(suffix)-suffixLength:]})
	fresh.stack.ParentID, fresh.stack.RootID, fresh.stack.Depth = parent.ID, parent.TreeID(), parent.Depth+1
	return fresh, nil
}

// nestedRequest returns what an AWS::CloudFormation::Stack resource asks of its stack.
func nestedRequest(parent stack.Settings, properties value.Value, reads []string) Request {
	request := Request{
		Template:         nestedSource(properties, reads),
		Parameters:       map[string]value.Value{},
		Capabilities:     parent.Capabilities,
		NotificationARNs: append([]string{}, properties.Get("NotificationARNs").Texts()...),
		Tags:             []aws.Tag{},
	}
	for _, parameter := range properties.Get("Parameters").Entries() {
		request.Parameters[parameter.Key] = value.Detached(parameter.Value).At(parameter.KeyAt)
	}
	for _, tag := range properties.Get("Tags").Items() {
		request.Tags = append(request.Tags, aws.Tag{Key: tag.Get("Key").Text(), Value: tag.Get("Value").Text()})
	}
	for _, inherited := range parent.Tags {
		if !slices.ContainsFunc(request.Tags, func(own aws.Tag) bool { return own.Key == inherited.Key }) {
			request.Tags = append(request.Tags, inherited)
		}
	}
	return request
}
