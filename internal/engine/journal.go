package engine

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"formwork/internal/plan"
	"formwork/internal/stack"
	"formwork/internal/store"
)

// journal collects the changes that are made under one hold of the engine's lock. With
// whatever providers write meanwhile they are one append: after a crash they are all there,
// or none is. So a record is copied for the store only once, however many steps it takes.
type journal struct {
	isOpen    bool
	stacks    []*liveStack
	resources []resourceOf
	notices   []notice
}

type resourceOf struct {
	stack     *liveStack
	logicalID string
}

// notice is an event that is still to be announced.
type notice struct {
	stack *liveStack
	event stack.Event
}

func (e *Engine) openJournal() {
	if !e.journal.isOpen {
		e.journal.isOpen = true
		e.config.Store.BeginGroup()
	}
}

func (e *Engine) write(writes ...store.Write) {
	e.openJournal()
	e.config.Store.Append(writes...)
}

func (e *Engine) saveStack(s *liveStack) {
	if e.openJournal(); !s.isUnsaved {
		s.isUnsaved, e.journal.stacks = true, append(e.journal.stacks, s)
	}
}

// saveResource journals a resource, or its removal if the stack no longer has it.
func (e *Engine) saveResource(s *liveStack, logicalID string) {
	if e.openJournal(); !s.unsavedResources[logicalID] {
		s.unsavedResources[logicalID], e.journal.resources = true, append(e.journal.resources, resourceOf{s, logicalID})
	}
}

func (e *Engine) saveRevision(s *liveStack, revision *compiled) {
	s.revisions[revision.Number], revision.learned = revision, false
	e.write(store.Put(revisionKey(s.ID, revision.Number), revision.Revision))
}

// flush takes the records as they are now, and ends the append.
func (e *Engine) flush() {
	entry := e.journal
	if !entry.isOpen {
		return
	}
	for _, s := range entry.stacks {
		if e.write(store.Put(s.key, s.Stack)); s.hasNewEvents {
			e.write(s.recentEvents())
		}
		s.isUnsaved, s.hasNewEvents = false, false
	}
	for _, changed := range entry.resources {
		at := key(changed.stack.resourcesBucket, changed.logicalID)
		if resource := changed.stack.resources[changed.logicalID]; resource != nil {
			e.write(store.Put(at, resource.Snapshot()))
		} else {
			e.write(store.Delete(at))
		}
		delete(changed.stack.unsavedResources, changed.logicalID)
	}
	e.journal = journal{stacks: slices.Delete(entry.stacks, 0, len(entry.stacks)), resources: slices.Delete(entry.resources, 0, len(entry.resources))}
	e.config.Store.EndGroup()
	for _, notice := range entry.notices {
		e.announce(notice.stack.Stack, notice.event)
	}
	if e.changed != nil {
		close(e.changed)
		e.changed = nil
	}
}

// record completes an event and adds it to a stack's history.
func (e *Engine) record(s *liveStack, event stack.Event) stack.Event {
	event.Time, event.Operation = e.now(), s.Operation.OperationEntry
	root := s
	if r := e.runs[s.TreeID()]; r != nil {
		event.Clock, root = r.clock, r.root
	}
	event.Lead = max(leadAfter(s.LastTimestamp, event), leadAfter(root.LastTimestamp, event), 0)
	s.LastTimestamp, root.LastTimestamp = event.Timestamp(), event.Timestamp()
	if event = e.appendEvent(s, event); e.config.Observe != nil || len(s.Settings.NotificationARNs) > 0 {
		e.journal.notices = append(e.journal.notices, notice{s, event})
	}
	return event
}

// leadAfter returns how far ahead of its time an event must be shown, to follow an earlier timestamp.
// It gets a millisecond of its own while that keeps it within a second of the clock. Failures may
// use more of that second than other events, since it is their order that clients report.
func leadAfter(last time.Time, event stack.Event) time.Duration {
	ahead, allowance := last.Sub(event.Time), 500*time.Millisecond
	if event.Status.IsFailure() {
		allowance = 950 * time.Millisecond
	}
	if ahead < allowance {
		return ahead + time.Millisecond
	}
	return ahead + time.Microsecond
}

func (e *Engine) appendEvent(s *liveStack, event stack.Event) stack.Event {
	event.Number = s.EventCount
	s.EventCount++
	s.recent, s.hasNewEvents = append(s.recent, event), true // what is already queued never looks past its own length
	if len(s.recent) == eventsPerRecord {
		e.write(s.recentEvents())
		s.recent, s.hasNewEvents = make([]stack.Event, 0, eventsPerRecord), false
	}
	e.saveStack(s)
	return event
}

func (s *liveStack) recentEvents() store.Write {
	return store.Put(key(s.eventsBucket, batchOf(s.recent[0].Number)), stack.Batch(s.recent))
}

// setStatus changes a stack's status, with an event.
func (e *Engine) setStatus(s *liveStack, status stack.Status, reason string, trouble *stack.Trouble) {
	if s.Status, s.Reason = status, reason; status == stack.DeleteComplete {
		e.enrol(s.Stack, true)
	}
	e.record(s, stack.Event{PhysicalID: s.ID, Type: plan.StackType, Status: status, Reason: reason, Trouble: trouble})
}

func (e *Engine) announce(s stack.Stack, event stack.Event) {
	if e.config.Observe != nil {
		e.config.Observe(s, event)
	}
	for _, topic := range s.Settings.NotificationARNs {
		// As on AWS, a topic that is gone does not stop the stack.
		_ = e.config.Account.Notify(e.ctx, s.Scope, topic, "AWS CloudFormation Notification", notification(s, event))
	}
}

// notification returns an event in the form that CloudFormation publishes.
func notification(s stack.Stack, event stack.Event) string {
	var text strings.Builder
	for _, field := range [][2]string{
		{"StackId", s.ID},
		{"Timestamp", event.Timestamp().Format(stack.TimeFormat)},
		{"EventId", event.ID(s)},
		{"LogicalResourceId", event.Subject(s)},
		{"Namespace", s.Scope.Account},
		{"PhysicalResourceId", event.PhysicalID},
		{"ResourceProperties", event.Properties.Redacted().Stringified().JSON()},
		{"ResourceStatus", string(event.Status)},
		{"ResourceStatusReason", event.Reason},
		{"ResourceType", event.Type},
		{"StackName", s.Name},
		{"ClientRequestToken", event.Operation.Token},
	} {
		fmt.Fprintf(&text, "%s='%s'\n", field[0], field[1])
	}
	return text.String()
}
