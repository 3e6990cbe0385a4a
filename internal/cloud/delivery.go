package cloud

import (
	"fmt"
	"slices"

	"formwork/internal/aws"
	"formwork/internal/store"
	"formwork/internal/value"
)

// Delivery is a payload that a service hands to a target: a rule's event, a bucket's notification, a function's result.
type Delivery struct {
	// Service is the sender's principal, such as events.amazonaws.com, and Source the ARN of the rule, bucket or function.
	// With a Role, that must allow the delivery; without, the target's own policy must.
	Service, Source, Role string
	// To is the target's ARN.
	To      string
	Payload string
	// These are for a queue or a topic. Attributes are in the shape of their APIs.
	Subject, GroupID, DeduplicationID string
	Attributes                        value.Value
}

// Recipient takes the deliveries to one service's resources.
type Recipient struct {
	// Action is what a sender must be allowed to do on the target.
	Action string
	// Take runs in the target's scope. If it returns an error, all that it did is undone.
	Take func(tx *Tx, d Delivery) error
}

// Accept says who takes deliveries to the ARNs of a service, which is named as in them.
func (c *Cloud) Accept(service string, recipient Recipient) { c.recipients[service] = recipient }

// Deliver hands a payload to its target, as a part of the transaction. A failure is never silent: it is reported as a
// [Notice], and is returned only for a dead-letter queue's sake. It is a *[Denial], a refusal, or an [Undeliverable].
func (tx *Tx) Deliver(d Delivery) error {
	if tx.IsForecast() {
		return nil
	}
	target, _ := aws.ParseARN(d.To)
	recipient, isServed := tx.cloud.recipients[target.Service]
	var err error = Undeliverable("formwork does not run this kind of target")
	if isServed {
		if denial := tx.Authorize(Access{Role: d.Role, Service: d.Service, Source: d.Source, Action: recipient.Action, Resource: d.To}); denial != nil {
			return denial
		}
		err = tx.Try(func() error { return recipient.Take(tx.In(target.Scope), d) })
	}
	if err != nil {
		tx.Report(d.Source, "nothing was delivered to %s: %v", d.To, err)
	}
	return err
}

// Undeliverable says why formwork itself did not make a delivery that AWS might have.
type Undeliverable string

func (u Undeliverable) Error() string { return string(u) }

// Lineage returns what has led to the transaction.
func (tx *Tx) Lineage() aws.Lineage { return tx.lineage }

// Following returns the same transaction, as work with another lineage.
func (tx *Tx) Following(lineage aws.Lineage) *Tx {
	following := *tx
	following.lineage = lineage
	return &following
}

// Through returns the transaction as work that a function, a bus or a state machine
// has been set off to do. If that would go on with a loop, it reports so and returns an [Undeliverable].
func (tx *Tx) Through(arn string) (*Tx, error) {
	lineage, isAllowed := tx.lineage.Through(arn)
	// A loop that fans out would take for ever to run out of rounds.
	if !isAllowed || slices.Contains(tx.lineage, arn) && tx.In(aws.Scope{}).Count(jobKind, byDue, store.Range{}) > longestBacklog {
		err := Undeliverable(fmt.Sprintf("a loop was stopped: %s keeps setting itself off (%d rounds at most)", arn, aws.MaxRounds))
		tx.Report(arn, "%v", err)
		return tx, err
	}
	return tx.Following(lineage), nil
}
