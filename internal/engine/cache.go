package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"formwork/internal/stack"
	"formwork/internal/store"
)

// Of the stacks without an operation, those that were used last stay in memory: so many
// stacks, and of the latest of those so many resources, with their compiled templates.
// The last tree stays whole, which AWS's quota bounds.
const (
	maxIdleStacks    = 1000
	maxIdleResources = 1000
)

// liveStack is a stack in memory. Outside a run, a pointer to one is good only
// while the engine's lock is held.
type liveStack struct {
	stack.Stack
	// These say where its records are, which is asked at every step.
	key                           store.Key
	resourcesBucket, eventsBucket string
	// lastUse orders the stacks by when they were last asked for.
	lastUse int
	// resources is nil, and recent may be, unless the stack is open.
	resources map[string]*stack.Resource
	// recent is the last batch of events, if it is not full.
	recent       []stack.Event
	hasNewEvents bool
	// These say what the journal already lists.
	isUnsaved        bool
	unsavedResources map[string]bool
	// revisions caches those that are compiled, by number.
	revisions map[int]*compiled
	proposed  *proposed
}

func (e *Engine) loadStack(id string) (*liveStack, error) {
	if s := e.stacks[id]; s != nil {
		e.uses++
		s.lastUse = e.uses
		return s, nil
	}
	record, _, err := store.Get[stack.Stack](e.config.Store, stackKey(id))
	if err != nil {
		return nil, err
	}
	if id == "" || record.ID != id {
		return nil, ErrNoStack
	}
	return e.keep(record), nil
}

func (e *Engine) keep(record stack.Stack) *liveStack {
	e.uses, e.grown = e.uses+1, e.grown+1
	s := &liveStack{
		Stack: record, key: stackKey(record.ID), resourcesBucket: resourcesBucket(record.ID), eventsBucket: eventsBucket(record.ID),
		revisions: map[int]*compiled{}, unsavedResources: map[string]bool{}, lastUse: e.uses,
	}
	e.stacks[s.ID] = s
	return s
}

// shed brings the idle stacks within their bounds, once they may have outgrown them by half.
func (e *Engine) shed() {
	if e.grown < maxIdleResources/2 {
		return
	}
	e.grown = 0
	idle := slices.DeleteFunc(slices.Collect(maps.Values(e.stacks)), func(s *liveStack) bool { return e.runs[s.TreeID()] != nil })
	slices.SortFunc(idle, func(a, b *liveStack) int { return cmp.Compare(b.lastUse, a.lastUse) })
	resources := 0
	for i, s := range idle {
		switch resources += s.weight(); {
		case i >= maxIdleStacks || s.Status == stack.DeleteComplete && resources > maxIdleResources:
			delete(e.stacks, s.ID)
		case resources > maxIdleResources && s.TreeID() != idle[0].TreeID():
			s.close()
		}
	}
}

// weight is about how many resources a stack holds in memory, in whichever form.
func (s *liveStack) weight() int {
	weight := len(s.resources)
	if s.proposed != nil {
		weight = max(weight, len(s.proposed.revision.Resources))
	}
	for _, revision := range s.revisions {
		weight = max(weight, len(revision.Resources))
	}
	return weight
}

// close lets go of all that can be read again when the stack is next changed.
func (s *liveStack) close() {
	if s.resources != nil || len(s.revisions) > 0 {
		s.resources, s.proposed, s.revisions, s.unsavedResources = nil, nil, map[int]*compiled{}, map[string]bool{}
	}
}

func (e *Engine) openStack(id string) (*liveStack, error) {
	s, err := e.loadStack(id)
	if err != nil || s.resources != nil {
		return s, err
	}
	if s.recent, _, err = store.Get[stack.Batch](e.config.Store, eventsKey(id, s.EventCount)); err != nil {
		return nil, err
	}
	records, err := store.List[*stack.Resource](e.config.Store, resourcesBucket(id))
	if err != nil {
		return nil, err
	}
	if n := len(s.recent); n > 0 && s.recent[n-1].Time.After(e.latest) {
		e.latest = s.recent[n-1].Time // the clock that wrote it may be ahead of this one
	}
	s.resources, e.grown = make(map[string]*stack.Resource, len(records)), e.grown+len(records)
	for _, resource := range records {
		s.resources[resource.LogicalID] = resource
	}
	return s, nil
}

func (e *Engine) loadRevision(s *liveStack, number int) (stack.Revision, error) {
	if cached := s.revisions[number]; cached != nil {
		return cached.Revision, nil
	}
	revision, found, err := store.Get[stack.Revision](e.config.Store, revisionKey(s.ID, number))
	if err == nil && !found {
		err = fmt.Errorf("the stack %s has no revision %d", s.Name, number)
	}
	return revision, err
}

// sortedResources returns those of a stack's resources that pass a test, by logical id.
func (s *liveStack) sortedResources(test func(*stack.Resource) bool) (resources []*stack.Resource) {
	for _, resource := range s.resources {
		if test(resource) {
			resources = append(resources, resource)
		}
	}
	slices.SortFunc(resources, func(a, b *stack.Resource) int { return strings.Compare(a.LogicalID, b.LogicalID) })
	return resources
}
