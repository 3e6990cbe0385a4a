package engine

import (
	"cmp"
	"iter"
	"slices"
	"sort"

	"formwork/internal/aws"
	"formwork/internal/plan"
	"formwork/internal/stack"
	"formwork/internal/store"
)

// Stack returns a stack. One that was deleted answers only to its id.
func (e *Engine) Stack(ref Ref) (stack.Stack, error) {
	e.mu.Lock()
	defer e.unlock()
	s, err := e.find(ref)
	if err != nil {
		return stack.Stack{}, err
	}
	return s.Stack, nil
}

// Stacks returns a scope's stacks, deleted ones too, newest first.
func (e *Engine) Stacks(scope aws.Scope) ([]stack.Stack, error) {
	stacks, err := store.List[stack.Stack](e.config.Store, stacksBucket(scope))
	slices.SortFunc(stacks, func(a, b stack.Stack) int { return b.Created.Compare(a.Created) })
	return stacks, err
}

// Scopes returns every account and region that has had a stack.
func (e *Engine) Scopes() ([]aws.Scope, error) {
	return store.List[aws.Scope](e.config.Store, scopesBucket)
}

// AllStacks returns the stacks of every scope, deleted ones too.
func (e *Engine) AllStacks() (all []stack.Stack, err error) {
	scopes, err := e.Scopes()
	if err != nil {
		return nil, err
	}
	for _, scope := range scopes {
		stacks, err := e.Stacks(scope)
		if err != nil {
			return nil, err
		}
		all = append(all, stacks...)
	}
	return all, nil
}

// Busy returns the ids of the stacks on which an operation was started, and is still open.
func (e *Engine) Busy() ([]string, error) { return store.List[string](e.config.Store, RunningBucket) }

// Named returns the ids of the stacks that have a name, in any scope.
func (e *Engine) Named(name string) ([]string, error) {
	return store.List[string](e.config.Store, namesBucket(name))
}

// Resources returns a stack and its resources, by logical id, as of one moment.
func (e *Engine) Resources(ref Ref) (stack.Stack, []stack.Resource, error) {
	e.mu.Lock()
	defer e.unlock()
	s, err := e.open(ref)
	if err != nil {
		return stack.Stack{}, nil, err
	}
	resources := make([]stack.Resource, 0, len(s.resources))
	for _, resource := range s.sortedResources(func(*stack.Resource) bool { return true }) {
		resources = append(resources, resource.Snapshot())
	}
	return s.Stack, resources, nil
}

// Resource returns a stack and one of its resources, which has no logical id if there is none.
func (e *Engine) Resource(ref Ref, logicalID string) (stack.Stack, stack.Resource, error) {
	e.mu.Lock()
	defer e.unlock()
	s, err := e.find(ref)
	if err != nil {
		return stack.Stack{}, stack.Resource{}, err
	}
	resource, _, err := store.Get[stack.Resource](e.config.Store, key(s.resourcesBucket, logicalID))
	return s.Stack, resource, err
}

// EventsBefore visits a stack's events, newest first, from the one before a number. An error is the last thing that it yields.
func (e *Engine) EventsBefore(s stack.Stack, end int) iter.Seq2[stack.Event, error] {
	return func(yield func(stack.Event, error) bool) {
		for end := min(end, s.EventCount); end > 0; {
			first := (end - 1) / eventsPerRecord * eventsPerRecord
			batch, err := e.Events(s, first, end)
			if end = first; err != nil {
				yield(stack.Event{}, err)
				return
			}
			for _, event := range slices.Backward(batch) {
				if !yield(event, nil) {
					return
				}
			}
		}
	}
}

// Opening returns the first event of the operation that an event is of.
func (e *Engine) Opening(s stack.Stack, event stack.Event) (opening stack.Event, err error) {
	isOfIt := func(number int) bool {
		events, readErr := e.Events(s, number, number+1)
		err = cmp.Or(err, readErr)
		found := len(events) > 0 && events[0].Operation.ID == event.Operation.ID
		if found && number < opening.Number {
			opening = events[0]
		}
		return found
	}
	// The events of one operation are in a row, and the stack knows where its latest began.
	if opening = event; s.Operation.FirstEvent > event.Number || !isOfIt(s.Operation.FirstEvent) {
		sort.Search(event.Number, isOfIt)
	}
	return opening, err
}

// Events returns a stack's events with numbers from first up to, but without, end.
func (e *Engine) Events(s stack.Stack, first, end int) ([]stack.Event, error) {
	first, end = max(first, 0), min(end, s.EventCount)
	var events []stack.Event
	for number := first - first%eventsPerRecord; number < end; number += eventsPerRecord {
		batch, err := e.eventBatch(s.ID, number)
		if err != nil {
			return nil, err
		}
		for _, event := range batch {
			if first <= event.Number && event.Number < end {
				events = append(events, event)
			}
		}
	}
	return events, nil
}

func (e *Engine) eventBatch(stackID string, first int) (batch []stack.Event, err error) {
	e.mu.Lock()
	if s := e.stacks[stackID]; s != nil && len(s.recent) > 0 && s.recent[0].Number == first {
		batch = s.recent
	}
	e.unlock()
	if batch == nil {
		batch, _, err = store.Get[stack.Batch](e.config.Store, eventsKey(stackID, first))
	}
	return batch, err
}

// Revision returns one of the revisions that [stack.Stack.Revisions] lists.
func (e *Engine) Revision(stackID string, number int) (stack.Revision, error) {
	e.mu.Lock()
	defer e.unlock()
	s, err := e.loadStack(stackID)
	if err != nil {
		return stack.Revision{}, err
	}
	return e.loadRevision(s, number)
}

// Target returns a revision with its template checked and evaluated as far as it
// can be without resources. Revision zero is empty.
func (e *Engine) Target(stackID string, number int) (*plan.Target, error) {
	e.mu.Lock()
	defer e.unlock()
	s, err := e.loadStack(stackID)
	if err != nil {
		return nil, err
	}
	revision, err := e.compiled(s, number)
	if err != nil {
		return nil, err
	}
	return revision.Target, nil
}
