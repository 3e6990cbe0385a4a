package engine

import (
	"context"
	"errors"
	"regexp"
	"sync"

	"github.com/google/uuid"

	"formwork/internal/diag"
	"formwork/internal/plan"
	"formwork/internal/stack"
	"formwork/internal/store"
	"formwork/internal/template/eval"
)

// draft is a stack as it was when a request for it came in. The slow part of a
// request works on a draft without the lock, and counts only if the stack is
// still the same afterwards.
type draft struct {
	stack stack.Stack
	// exists is false for a stack that the request would make.
	exists   bool
	previous stack.Revision
	baseline plan.Baseline
}

func newDraft(ref Ref) draft {
	id := ref.Scope.ARN("cloudformation", "stack/"+ref.NameOrID+"/"+uuid.NewString())
	return draft{stack: stack.Stack{ID: id, Name: ref.NameOrID, Scope: ref.Scope}}
}

func (e *Engine) draftOf(s *liveStack) (d draft, err error) {
	d = draft{stack: s.Stack, exists: true}
	d.baseline = plan.Baseline{
		Resources: make(map[string]plan.Deployed, len(s.resources)), Parameters: s.Settings.Parameters, Tags: s.Settings.Tags, Outputs: s.Outputs,
	}
	for logicalID, resource := range s.resources {
		if current := resource.Current(); current != nil {
			d.baseline.Resources[logicalID] = current.Deployed
		}
	}
	if s.Revision > 0 {
		d.previous, err = e.loadRevision(s, s.Revision)
	}
	return d, err
}

// draft returns the draft of a stack, or of a new one if there is none by that name.
func (e *Engine) draft(ref Ref) (draft, error) {
	e.mu.Lock()
	defer e.unlock()
	s, err := e.open(ref)
	if errors.Is(err, ErrNoStack) {
		return newDraft(ref), nil
	}
	if err != nil {
		return draft{}, err
	}
	return e.draftOf(s)
}

func (e *Engine) preparation(ctx context.Context, d draft, request Request, reviewed bool) preparation {
	identity := eval.Stack{Scope: d.stack.Scope, Name: d.stack.Name, ID: d.stack.ID}
	return preparation{Engine: e, ctx: ctx, request: request, identity: identity, previous: d.previous, reviewed: reviewed}
}

// errOvertaken says that another call changed the stack while this one was being prepared.
var errOvertaken = errors.New("the stack keeps changing; try again")

// claim returns the stack that a draft was made of, or registers the new one.
func (e *Engine) claim(d draft) (*liveStack, error) {
	if e.ctx.Err() != nil {
		return nil, ErrClosed
	}
	if d.exists {
		s, err := e.openStack(d.stack.ID)
		if err == nil && s.Pass != d.stack.Pass {
			err = errOvertaken
		}
		return s, err
	}
	switch _, err := resolve(e.config.Store, Ref{d.stack.Scope, d.stack.Name}); {
	case err == nil:
		return nil, errOvertaken
	case !errors.Is(err, ErrNoStack):
		return nil, err
	}
	return e.register(d.stack), nil
}

// retrying repeats a request that was overtaken; the next try sees why, and says so.
func retrying[T any](attempt func() (T, error)) (result T, err error) {
	const attempts = 5
	for range attempts {
		if result, err = attempt(); !errors.Is(err, errOvertaken) {
			break
		}
	}
	return result, err
}

// register records a new stack.
func (e *Engine) register(record stack.Stack) *liveStack {
	record.Created = e.now()
	s := e.keep(record)
	e.enrol(record, true)
	s.resources = map[string]*stack.Resource{}
	e.write(store.Put(key(namesBucket(s.Name), scopeName(s.Scope)), s.ID), store.Put(key(scopesBucket, scopeName(s.Scope)), s.Scope))
	return s
}

var namePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-zA-Z][-a-zA-Z0-9]*$`) })

// checkName refuses what cannot be the name of a stack or a change set. The member
// and its pattern are how AWS's message refers to it.
func checkName(name, member, pattern string) error {
	const longest, violation = 128, "1 validation error detected: Value '%s' at '%s' failed to satisfy constraint: Member must "
	switch {
	case !namePattern().MatchString(name):
		return diag.Invalid(violation+"satisfy regular expression pattern: %s", name, member, pattern)
	case len(name) > longest:
		return diag.Invalid(violation+"have length less than or equal to %d", name, member, longest)
	}
	return nil
}

const (
	plainName = `[a-zA-Z][-a-zA-Z0-9]*`
	nameOrARN = plainName + `|arn:[-a-zA-Z0-9:/._+]*`
)
