package dynamodb

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"time"

	"formwork/internal/aws/item"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/store"
	"formwork/internal/value"
)

const (
	maxTransaction = 4 << 20
	// A row of tokenKind holds the digest of the transaction that a client token has stood for, during tokenLife.
	tokenKind = "dynamodb/token"
	tokenLife = 10 * time.Minute

	errLargeTransaction item.Invalid = "Transaction request cannot be larger than 4 MB"
)

func (s *Service) serveTransactions(api *wire.Service) {
	s.serve(api, "TransactGetItems", transactGet)
	s.serve(api, "TransactWriteItems", transactWrite)
}

// parseTransaction takes the name under which the transaction's capacity is told.
func (ts *tables) parseTransaction(in value.Value, units string) (actions []*action, _ error) {
	for _, p := range partsOf("", in) {
		if p.verb == "" {
			return nil, item.Invalid("TransactItems can only contain one of Check, Put, Update or Delete")
		}
		a, err := ts.parse(p.verb, p.in)
		if err != nil {
			return nil, err
		}
		a.table.spent.kind, actions = units, append(actions, a)
	}
	if repeatsItem(actions) {
		return nil, item.Invalid("Transaction request cannot include multiple operations on one item")
	}
	return actions, checkChoices(in)
}

func transactGet(ts *tables, in value.Value) (value.Value, error) {
	actions, err := ts.parseTransaction(in, "ReadCapacityUnits")
	if err != nil {
		return value.Value{}, err
	}
	responses, total := make([]value.Value, len(actions)), 0
	for i, a := range actions {
		it, size, err := a.read()
		if total += size; total > maxTransaction {
			err = errLargeTransaction
		}
		if err != nil {
			return value.Value{}, err
		}
		responses[i] = toolkit.One("Item", it.Show())
	}
	return ts.withCosts(in, toolkit.One("Responses", value.List(responses...))), nil
}

func transactWrite(ts *tables, in value.Value) (value.Value, error) {
	actions, err := ts.parseTransaction(in, "WriteCapacityUnits")
	if err != nil {
		return value.Value{}, err
	}
	isRepeat, err := useToken(ts.tx, in)
	switch {
	case err != nil:
	case isRepeat: // as on AWS, it costs a read of its items
		for i := 0; i < len(actions) && err == nil; i++ {
			actions[i].table.spent.kind = "ReadCapacityUnits"
			_, _, err = actions[i].read()
		}
	default:
		err = performAll(actions)
	}
	return ts.withCosts(in, value.Map()), err
}

// performAll tries every action, so that the refusal, which undoes them all, can give each one's reason.
func performAll(actions []*action) error {
	reasons, total := make([]value.Value, len(actions)), 0
	for i, a := range actions {
		c, err := a.perform()
		invalid, isInvalid := errors.AsType[item.Invalid](err)
		refusal, isRefusal := errors.AsType[*wire.Error](err)
		switch total += c.after.Size(); {
		case total > maxTransaction:
			return errLargeTransaction
		case err == nil:
			reasons[i] = value.Map(toolkit.Pair("Code", "None"))
		case isInvalid:
			reasons[i] = value.Map(toolkit.Pair("Code", "ValidationError"), toolkit.Pair("Message", string(invalid)))
		case isRefusal && refusal.Code == conditionFailed:
			reasons[i] = value.Map(toolkit.Pair("Code", "ConditionalCheckFailed"), toolkit.Pair("Message", refusal.Message),
				value.Pair("Item", refusal.Details.Get("Item")))
		default:
			return err
		}
	}
	if !slices.ContainsFunc(reasons, func(reason value.Value) bool { return reason.Has("Message") }) {
		return nil
	}
	all := value.List(reasons...)
	cancelled := wire.Errorf("TransactionCanceledException", "Transaction cancelled, please refer cancellation reasons for specific reasons [%s]",
		strings.Join(toolkit.Pluck(all, "Code"), ", "))
	cancelled.Details = toolkit.One("CancellationReasons", all)
	return cancelled
}

// useToken reports whether a transaction has been made already, and otherwise remembers it.
func useToken(tx *cloud.Tx, in value.Value) (isRepeat bool, _ error) {
	token := in.Get("ClientRequestToken").Text()
	if token == "" {
		return false, nil
	}
	oldest, forgotten := tx.Now().Add(-tokenLife), 0
	for row := range tx.Scan(tokenKind, cloud.ByAge, store.Range{}) {
		// Each call adds one, so this keeps up.
		if forgotten++; forgotten > 2 || row.Created.After(oldest) {
			break
		}
		tx.Remove(tokenKind, row.ID)
	}
	sum := sha256.Sum256(sorted(in.Get("TransactItems")).AppendJSON(nil))
	digest := value.String(hex.EncodeToString(sum[:]))
	switch earlier := tx.Get(tokenKind, token); {
	case !earlier.Created.After(oldest):
		tx.Put(cloud.Row{Type: tokenKind, ID: strings.Clone(token), Model: digest})
		return false, nil
	case !value.Equal(earlier.Model, digest):
		return false, wire.Errorf("IdempotentParameterMismatchException", "The request uses the same client token as a previous, but non-identical request")
	}
	return true, nil
}

// sorted returns a value with the keys of all its maps in order.
func sorted(v value.Value) value.Value {
	if v = v.MapChildren(sorted); !v.IsMap() {
		return v
	}
	return value.Map(slices.SortedFunc(slices.Values(v.Entries()), func(a, b value.Entry) int { return strings.Compare(a.Key, b.Key) })...)
}
