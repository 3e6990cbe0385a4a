package engine

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"formwork/internal/provider"
	"formwork/internal/stack"
	"formwork/internal/store"
)

// RunningBucket has a record for each tree of stacks with an open operation, under its root's id.
const RunningBucket = "running"

// Where the other records are. A stack is found by point reads alone, so the cost of
// reading one does not grow with the number of others.
const (
	scopesBucket     = "scopes"     // every scope that has had a stack
	changeSetsBucket = "changesets" // by id
	handlesBucket    = "handles"    // by token
	detectionsBucket = "detections" // by id
	deletedBucket    = "deleted"    // the stacks that will expire
)

func scopeName(scope provider.Scope) string     { return scope.Account + "/" + scope.Region }
func uuidOf(arn string) string                  { return arn[strings.LastIndex(arn, "/")+1:] }
func stacksBucket(scope provider.Scope) string  { return "stacks/" + scopeName(scope) }
func namesBucket(name string) string            { return "names/" + name }
func resourcesBucket(stackID string) string     { return "resources/" + uuidOf(stackID) }
func revisionsBucket(stackID string) string     { return "revisions/" + uuidOf(stackID) }
func eventsBucket(stackID string) string        { return "events/" + uuidOf(stackID) }
func exportsBucket(scope provider.Scope) string { return "exports/" + scopeName(scope) }

func importsBucket(scope provider.Scope, export string) string {
	return "imports/" + scopeName(scope) + "/" + export
}

func key(bucket, id string) store.Key { return store.Key{Bucket: bucket, ID: id} }

func stackKey(id string) store.Key {
	scope, _, _ := stack.ParseARN(id)
	return key(stacksBucket(scope), uuidOf(id))
}

func revisionKey(stackID string, number int) store.Key {
	return key(revisionsBucket(stackID), strconv.Itoa(number))
}

// eventsPerRecord is the size of the batches in which events are stored.
const eventsPerRecord = 64

func batchOf(eventNumber int) string { return strconv.Itoa(eventNumber / eventsPerRecord) }

func eventsKey(stackID string, number int) store.Key {
	return key(eventsBucket(stackID), batchOf(number))
}

// maxIdleStacks bounds the stacks that stay in memory without an operation.
const maxIdleStacks = 256

// liveStack is a stack in memory. Outside a run, a pointer to one is good only
// while the engine's lock is held.
type liveStack struct {
	stack.Stack
	// These say where its records are, which is asked at every step.
	key                           store.Key
	resourcesBucket, eventsBucket string
	// resources and recent are nil until the stack is opened.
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

// Ref names a stack, by its name in a scope or by its id.
type Ref struct {
	Scope    provider.Scope `json:"scope"`
	NameOrID string         `json:"name"`
}

// ByID returns the Ref of a stack's id.
func ByID(id string) Ref {
	scope, _, _ := stack.ParseARN(id)
	return Ref{scope, id}
}

// resolve returns the id that a Ref means. A deleted stack no longer has its name.
func resolve(records *store.Store, ref Ref) (string, error) {
	if scope, _, isID := stack.ParseARN(ref.NameOrID); isID && scope == ref.Scope {
		return ref.NameOrID, nil
	}
	id, found, err := store.Get[string](records, key(namesBucket(ref.NameOrID), scopeName(ref.Scope)))
	if err == nil && !found {
		err = ErrNoStack
	}
	return id, err
}

// find returns a stack without its resources.
func (e *Engine) find(ref Ref) (*liveStack, error) {
	id, err := resolve(e.config.Store, ref)
	if err != nil {
		return nil, err
	}
	return e.loadStack(id)
}

// open returns a stack that is ready to be changed.
func (e *Engine) open(ref Ref) (*liveStack, error) {
	id, err := resolve(e.config.Store, ref)
	if err != nil {
		return nil, err
	}
	return e.openStack(id)
}

func (e *Engine) loadStack(id string) (*liveStack, error) {
	if s := e.stacks[id]; s != nil {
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
	if len(e.stacks) >= maxIdleStacks+len(e.runs) && len(e.journal.stacks) == 0 {
		maps.DeleteFunc(e.stacks, func(_ string, s *liveStack) bool { return e.runs[s.TreeID()] == nil })
	}
	s := &liveStack{
		Stack: record, key: stackKey(record.ID), resourcesBucket: resourcesBucket(record.ID), eventsBucket: eventsBucket(record.ID),
		revisions: map[int]*compiled{}, unsavedResources: map[string]bool{},
	}
	e.stacks[s.ID] = s
	return s
}

func (e *Engine) openStack(id string) (*liveStack, error) {
	s, err := e.loadStack(id)
	if err != nil || s.resources != nil {
		return s, err
	}
	if s.recent, _, err = store.Get[[]stack.Event](e.config.Store, eventsKey(id, s.EventCount)); err != nil {
		return nil, err
	}
	records, err := store.List[*stack.Resource](e.config.Store, resourcesBucket(id))
	if err != nil {
		return nil, err
	}
	if n := len(s.recent); n > 0 && s.recent[n-1].Time.After(e.latest) {
		e.latest = s.recent[n-1].Time // the clock that wrote it may be ahead of this one
	}
	s.resources = make(map[string]*stack.Resource, len(records))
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

// sortedResources returns a stack's resources by logical id.
func (s *liveStack) sortedResources() []*stack.Resource {
	return slices.SortedFunc(maps.Values(s.resources), func(a, b *stack.Resource) int { return strings.Compare(a.LogicalID, b.LogicalID) })
}
