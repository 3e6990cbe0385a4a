// Package trail keeps a bounded history of the API calls that change something, and
// serves it as CloudTrail's LookupEvents.
//
// Of a call's text it keeps only names and ids, so no secret can get in, whether or
// not an API model marks it as one.
package trail

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"formwork/internal/aws"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud/service/sts"
	"formwork/internal/store"
	"formwork/internal/value"
)

const (
	// Capacity is how many events an account keeps in each region.
	Capacity = 5000
	// maxKept bounds what one event keeps of its call, in bytes of JSON.
	maxKept      = 8 << 10
	maxResources = 100
)

// Event is one call.
type Event struct {
	// Sequence counts a scope's events from 1.
	Sequence  int       `json:"sequence"`
	RequestID string    `json:"requestId"`
	Time      time.Time `json:"time"`
	// Service is the name of the API model, such as "lambda".
	Service   string       `json:"service"`
	Operation string       `json:"operation"`
	Caller    sts.Identity `json:"caller"`
	AccessKey string       `json:"accessKey,omitempty"`
	UserAgent string       `json:"userAgent,omitempty"`
	// Parameters are the input's names, ids, numbers and booleans.
	Parameters value.Value `json:"parameters,omitzero"`
	// Resources are the names and ids in the input and the output.
	Resources []string `json:"resources,omitempty"`
	// ErrorCode is set if the call was refused.
	ErrorCode string `json:"errorCode,omitempty"`
}

// Touches reports whether the call named a resource, by its id or by an ARN or URL that ends in it.
func (e Event) Touches(id string) bool {
	endsIn := func(long, short string) bool {
		rest, found := strings.CutSuffix(long, short)
		return found && (rest == "" || strings.HasSuffix(rest, ":") || strings.HasSuffix(rest, "/"))
	}
	return id != "" && slices.ContainsFunc(e.Resources, func(name string) bool { return endsIn(name, id) || endsIn(id, name) })
}

// Concerns reports whether the call could be about a resource of a type, since resources of different types share names.
func (e Event) Concerns(typeName string) bool {
	if e.Service == "cloudcontrol" {
		return cmp.Or(e.Parameters.Get("TypeName").Text(), typeName) == typeName
	}
	_, rest, _ := strings.Cut(strings.ToLower(typeName), "::")
	service, _, _ := strings.Cut(rest, "::")
	return e.Service == strings.Replace(service, "elasticloadbalancing", "elb", 1)
}

// Trail is the history of every scope.
type Trail struct {
	store   *store.Store
	callers *sts.Service

	mu    sync.Mutex
	count map[aws.Scope]int
}

// New returns the history in a store.
func New(records *store.Store, callers *sts.Service) *Trail {
	return &Trail{store: records, callers: callers, count: map[aws.Scope]int{}}
}

func bucket(scope aws.Scope) string { return "trail/" + scope.Account + "/" + scope.Region }

// Observe records a call, unless it only reads or only moves data.
func (t *Trail) Observe(call wire.Outcome) {
	if !isManagement(call.Operation) {
		return
	}
	// A store that cannot be read fails the call itself; the history has nothing to add.
	caller, err := t.callers.Caller(call.Scope, call.AccessKey)
	if err != nil {
		return
	}
	event := Event{
		RequestID: call.RequestID, Service: call.Service, Operation: call.Operation, Caller: caller,
		AccessKey: clip(call.AccessKey), UserAgent: clip(call.Request.UserAgent()),
	}
	if kept := event.filterMember("", call.Input); len(kept.JSON()) <= maxKept {
		event.Parameters = kept
	}
	event.filterMember("", call.Output())
	if call.Refusal != nil {
		event.ErrorCode = call.Refusal.Code
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	counter := counterKey(call.Scope)
	count, known := t.count[call.Scope]
	if !known {
		if count, _, err = store.Get[int](t.store, counter); err != nil {
			return
		}
	}
	event.Sequence, event.Time = count+1, time.Now()
	t.count[call.Scope] = event.Sequence
	t.store.Append(store.Put(slotKey(call.Scope, event.Sequence), event), store.Put(counter, event.Sequence))
}

// Events visits a scope's history, newest first, from the event before a sequence number. An error is the last thing that it yields.
func (t *Trail) Events(scope aws.Scope, before int) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		count, _, err := store.Get[int](t.store, counterKey(scope))
		for sequence := min(count, before-1); sequence > max(count-Capacity, 0) && err == nil; sequence-- {
			var event Event
			event, _, err = store.Get[Event](t.store, slotKey(scope, sequence))
			// A newer event may have taken the slot meanwhile.
			if err == nil && (event.Sequence != sequence || !yield(event, nil)) {
				return
			}
		}
		if err != nil {
			yield(Event{}, err)
		}
	}
}

func counterKey(scope aws.Scope) store.Key {
	return store.Key{Bucket: "trail/counts", ID: bucket(scope)}
}

func slotKey(scope aws.Scope, sequence int) store.Key {
	return store.Key{Bucket: bucket(scope), ID: strconv.Itoa((sequence - 1) % Capacity)}
}

// filterMember returns what may be kept of the member v, and notes the resources that it names.
func (e *Event) filterMember(member string, v value.Value) value.Value {
	switch {
	case v.IsSecret() || isFreeForm(member):
		return value.Value{}
	case v.IsList():
		return v.MapChildren(func(item value.Value) value.Value { return e.filterMember(member, item) })
	case v.IsMap():
		entries := make([]value.Entry, v.Len())
		for i, entry := range v.Entries() {
			entries[i] = value.Pair(entry.Key, e.filterMember(entry.Key, entry.Value))
		}
		return value.Map(entries...)
	case !v.IsString():
		return v
	case !isName(member) && member != "ParameterKey" && member != "TypeName" && !strings.HasSuffix(member, "Type"):
		return value.Value{}
	}
	text := clip(v.Text())
	if isName(member) && text != "" && len(e.Resources) < maxResources && !slices.Contains(e.Resources, text) {
		e.Resources = append(e.Resources, text)
	}
	return value.String(text)
}

// clip also copies, so that an event does not keep a whole request's body in memory.
func clip(text string) string {
	const longest = 1024
	return strings.Clone(text[:min(len(text), longest)])
}

// isFreeForm reports whether the keys inside a member are the caller's own.
func isFreeForm(member string) bool {
	return member == "Tags" || member == "Attributes" || member == "Environment"
}

func isName(member string) bool {
	member = strings.TrimSuffix(strings.ToLower(member), "s")
	for _, ending := range []string{"name", "id", "arn", "identifier", "queueurl", "bucket", "resource", "publicip"} {
		if strings.HasSuffix(member, ending) {
			return member != "typename" && member != "externalid" && member != "ownerid"
		}
	}
	return false
}

func isManagement(operation string) bool {
	for _, verb := range []string{
		"Get", "Describe", "List", "Head", "Lookup", "Validate", "Estimate", "Filter", "BatchGet",
		"SendMessage", "ReceiveMessage", "DeleteMessage", "ChangeMessage", "Invoke", "UploadPart", "PutLogEvents", "PublishBatch",
		"PutItem", "UpdateItem", "DeleteItem", "BatchWriteItem", "Transact", "Query", "Scan",
	} {
		if strings.HasPrefix(operation, verb) {
			return false
		}
	}
	movesData := strings.HasSuffix(operation, "Object") || strings.HasSuffix(operation, "MultipartUpload")
	return !movesData && operation != "DeleteObjects" && operation != "Publish"
}
