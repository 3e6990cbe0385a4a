package dynamodb

import (
	"formwork/internal/aws/item"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

const (
	maxBatchGets   = 100
	maxBatchWrites = 25
	maxBatchAnswer = 16 << 20

	errRepeatedKey item.Invalid = "Provided list of item keys contains duplicates"
)

func (s *Service) serveBatches(api *wire.Service) {
	s.serve(api, "BatchGetItem", batchGet)
	s.serve(api, "BatchWriteItem", batchWrite)
}

// part is one request of a batch or a transaction, in the shape of the call for one item.
type part struct {
	verb verb
	in   value.Value
}

// partsOf takes a call apart. A request that is none, or several at once, has no verb.
func partsOf(operation string, in value.Value) (parts []part) {
	for _, entry := range in.Get("RequestItems").Entries() {
		name := value.String(entry.Key)
		for _, key := range entry.Value.Get("Keys").Items() {
			parts = append(parts, part{getVerb, entry.Value.Without("Keys").With("TableName", name).With("Key", key)})
		}
		for _, request := range entry.Value.Items() {
			p := onlyPart(request, "Request")
			parts = append(parts, part{p.verb, p.in.With("TableName", name)})
		}
	}
	for _, request := range in.Get("TransactItems").Items() {
		parts = append(parts, onlyPart(request, ""))
	}
	if in.Has("TableName") {
		for _, v := range []verb{getVerb, putVerb, updateVerb, deleteVerb} {
			if operation == string(v)+"Item" {
				return []part{{v, in}}
			}
		}
	}
	return parts
}

func onlyPart(request value.Value, suffix string) part {
	for _, v := range []verb{getVerb, putVerb, updateVerb, deleteVerb, checkVerb} {
		if in := request.Get(string(v) + suffix); in.IsMap() && request.Len() == 1 {
			return part{v, in}
		}
	}
	return part{in: value.Map()}
}

func (ts *tables) parseBatch(operation string, in value.Value, most int) ([]*action, error) {
	parts := partsOf(operation, in)
	if len(parts) > most {
		return nil, item.Invalidf("Too many items requested for the %s call", operation)
	}
	actions := make([]*action, len(parts))
	for i, p := range parts {
		if p.verb == "" {
			return nil, item.Invalid("Supplied AttributeValue has more than one datatypes set, must contain exactly one of the supported datatypes")
		}
		a, err := ts.parse(p.verb, p.in)
		if a != nil && p.verb == putVerb && a.target != nil && !a.table.primary.hasKey(a.target) {
			err = errKeySchema
		}
		if actions[i] = a; err != nil {
			return nil, err
		}
	}
	if repeatsItem(actions) {
		return nil, errRepeatedKey
	}
	return actions, checkChoices(in)
}

func batchGet(ts *tables, in value.Value) (value.Value, error) {
	actions, err := ts.parseBatch("BatchGetItem", in, maxBatchGets)
	if err != nil {
		return value.Value{}, err
	}
	responses, unprocessed, total := in.Get("RequestItems").MapChildren(func(value.Value) value.Value { return value.List() }), value.Map(), 0
	for _, a := range actions {
		name := a.in.Get("TableName").Text()
		if total > maxBatchAnswer-item.MaxSize {
			keys := unprocessed.Get(name, "Keys").Or(value.List()).Append(a.in.Get("Key"))
			unprocessed = unprocessed.With(name, in.Get("RequestItems", name).With("Keys", keys))
			continue
		}
		it, size, err := a.read()
		if err != nil {
			return value.Value{}, err
		}
		if total += size; it != nil {
			responses = responses.With(name, responses.Get(name).Append(it.Show()))
		}
	}
	return ts.withCosts(in, value.Map(value.Pair("Responses", responses), value.Pair("UnprocessedKeys", unprocessed))), nil
}

func batchWrite(ts *tables, in value.Value) (value.Value, error) {
	actions, err := ts.parseBatch("BatchWriteItem", in, maxBatchWrites)
	for i := 0; i < len(actions) && err == nil; i++ {
		_, err = actions[i].perform()
	}
	if err != nil {
		return value.Value{}, err
	}
	return ts.withCosts(in, toolkit.One("UnprocessedItems", value.Map())), nil
}
