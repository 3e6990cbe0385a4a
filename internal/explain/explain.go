// Package explain says why: what an update would do and because of what, why an
// operation failed, and what is suspect in a template. Each family of findings has a file.
//
// A finding is derived from the graph, the catalog and the cloud's answers; this package
// names no resource type. Nothing that it returns holds a secret, and it changes nothing.
package explain

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"formwork/internal/cloud"
	"formwork/internal/cloud/trail"
	"formwork/internal/engine"
	"formwork/internal/eval"
	"formwork/internal/plan"
	"formwork/internal/provider"
	"formwork/internal/stack"
	"formwork/internal/template"
	"formwork/internal/value"
)

// Explainer explains the stacks of one system.
type Explainer struct {
	Engine *engine.Engine
	Cloud  *cloud.Cloud
	Trail  *trail.Trail
}

// inquiry is one question. It keeps the first error of its many reads, so that the
// code which words findings need not pass errors along; a failed read gives nothing.
type inquiry struct {
	ctx     context.Context
	engine  *engine.Engine
	cloud   *cloud.Cloud
	trail   *trail.Trail
	history map[provider.Scope][]trail.Event
	err     error
}

func (x *Explainer) inquire(ctx context.Context) *inquiry {
	return &inquiry{ctx: ctx, engine: x.Engine, cloud: x.Cloud, trail: x.Trail, history: map[provider.Scope][]trail.Event{}}
}

func (q *inquiry) note(err error) { q.err = cmp.Or(q.err, err) }

// revision returns a stored revision. Number zero has no resources.
func (q *inquiry) revision(stackID string, number int) *revision {
	if number > 0 {
		record, err := q.engine.Revision(stackID, number)
		q.note(err)
		target, err := q.engine.Target(stackID, number)
		if q.note(err); err == nil {
			return newRevision(target, record)
		}
	}
	scope, _ := eval.NewScope(&template.Template{}, eval.Stack{}, nil, nil)
	target, _ := plan.Compile(scope, q.engine.Catalog(), nil)
	return newRevision(target, stack.Revision{})
}

func (q *inquiry) resources(stackID string) (stack.Stack, []stack.Resource) {
	s, resources, err := q.engine.Resources(engine.ByID(stackID))
	if !errors.Is(err, engine.ErrNoStack) { // a deleted nested stack expires
		q.note(err)
	}
	return s, resources
}

// isGone reports whether a resource that a stack holds no longer exists.
func (q *inquiry) isGone(scope provider.Scope, typeName string, resource provider.Resource) bool {
	if facts, known := q.engine.Catalog().Type(typeName); !known || facts.IsBuiltIn() || resource.Identifier == "" {
		return false
	}
	_, _, err := q.cloud.Read(q.ctx, scope, typeName, resource.Identifier)
	if errors.Is(err, provider.ErrNotFound) {
		return true
	}
	q.note(err)
	return false
}

// Script returns the user data that a resource's machines are given, with secrets masked.
func (x *Explainer) Script(ctx context.Context, stackID, logicalID string) (script string, found bool, err error) {
	q := x.inquire(ctx)
	s, resources := q.resources(stackID)
	r, read := q.revision(stackID, s.Revision), attributesOf(resources)
	resource := r.Resource(logicalID)
	if resource == nil {
		return "", false, q.err
	}
	for _, source := range r.launchSources(resource) {
		if path := source.Facts.Script(); path == nil || source.Definition.Properties.Follow(path).IsAbsent() {
			continue
		}
		return cmp.Or(r.script(source, read), "(binary, or made from a secret as a whole)\n"), true, q.err
	}
	return "", false, q.err
}

// attributesOf reads a stack's resources. One that does not exist shows as its name.
func attributesOf(resources []stack.Resource) attributes {
	byID := map[string]provider.Resource{}
	for _, resource := range resources {
		if bound := resource.Instance(resource.Bound); bound != nil {
			byID[resource.LogicalID] = bound.Resource
		}
	}
	return func(logicalID, attribute string) value.Value {
		if resource, exists := byID[logicalID]; exists {
			return resource.Attribute(attribute)
		}
		return value.String(fmt.Sprintf("(%s)", placeholder(logicalID, attribute)))
	}
}
