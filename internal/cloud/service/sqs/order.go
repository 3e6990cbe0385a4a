package sqs

import (
	"iter"
	"time"

	"formwork/internal/cloud"
	"formwork/internal/store"
)

// A call on a queue reads only the messages that it is about, however deep the queue is.
const (
	// byTime has each message under its state and the time at which it shows.
	byTime cloud.Index = "visibility"
	// byGroup has the messages of a FIFO queue under their group.
	byGroup cloud.Index = "message group"
)

// The states of a message. It is either delayed or received, and also first unless it waits behind another of its group.
const (
	delayedState  = "d"
	receivedState = "r"
	firstState    = "f"
)

func defineIndexes(c *cloud.Cloud) {
	c.DefineIndex(byGroup, func(message cloud.Row) []string { return cloud.Keyed(groupOf(message)) })
	c.DefineIndex(byTime, func(message cloud.Row) []string {
		notes, at := message.Notes(), cloud.TimeKey(visibleAt(message))
		keys := []string{delayedState + at, firstState + at}
		if notes.Receipt != "" {
			keys[0] = receivedState + at
		}
		if notes.Behind {
			return keys[:1]
		}
		return keys
	})
}

func groupOf(message cloud.Row) string { return message.Text("Attributes", "MessageGroupId") }

// countHidden returns how many messages in a state show only after a time.
func countHidden(tx *cloud.Tx, queue cloud.Row, state string, now time.Time) int {
	return tx.Count(messageKind(queue), byTime, store.Prefix(state).After(state+cloud.TimeKey(now)+"\x01"))
}

// countMessages returns how many messages a queue has: those that show, those received, and those delayed.
func countMessages(tx *cloud.Tx, queue cloud.Row) (visible, hidden, delayed int) {
	if !wasUsed(queue) {
		return 0, 0, 0
	}
	expireMessages(tx, queue)
	now := tx.Now()
	hidden, delayed = countHidden(tx, queue, receivedState, now), countHidden(tx, queue, delayedState, now)
	return tx.Count(messageKind(queue), cloud.ByAge, store.Range{}) - hidden - delayed, hidden, delayed
}

// due returns up to limit of the messages that may be received, and if those are fewer, when the next hidden one shows.
func due(tx *cloud.Tx, queue cloud.Row, now time.Time, limit int) (messages []cloud.Row, next time.Time) {
	kind := messageKind(queue)
	for first := range tx.Scan(kind, byTime, store.Prefix(firstState)) {
		if at := visibleAt(first); at.After(now) {
			return messages, at
		}
		if !isFIFO(queue) {
			messages = append(messages, first)
		} else if tx.Oldest(kind, byGroup, groupOf(first)).ID == first.ID {
			// A FIFO queue gives out nothing of a group behind a message that is hidden.
			for message := range tx.Scan(kind, byGroup, cloud.Under(groupOf(first))) {
				if len(messages) == limit || visibleAt(message).After(now) {
					break
				}
				messages = append(messages, message)
			}
		}
		if len(messages) == limit {
			break
		}
	}
	return messages, next
}

// remove takes a message out of its queue, and lets the next of its group move up.
func remove(tx *cloud.Tx, queue, message cloud.Row) {
	if tx.Remove(message.Type, message.ID); !isFIFO(queue) {
		return
	}
	if next := tx.Oldest(message.Type, byGroup, groupOf(message)); next.Notes().Behind {
		tx.Put(next.WithNotes(func(n *cloud.Notes) { n.Behind = false }))
	}
}

func expireMessages(tx *cloud.Tx, queue cloud.Row) {
	for message := range olderThan(tx, messageKind(queue), seconds(Setting(queue, "MessageRetentionPeriod"))) {
		remove(tx, queue, message)
	}
}

func olderThan(tx *cloud.Tx, kind string, age time.Duration) iter.Seq[cloud.Row] {
	return tx.Scan(kind, cloud.ByAge, store.Range{To: cloud.Position("", cloud.Row{Created: tx.Now().Add(-age)})})
}

// Peek reports whether the queue with an ARN has a message to receive, and if not, when a hidden one shows.
func Peek(tx *cloud.Tx, arn string) (has bool, next time.Time) {
	tx, queue, err := find(tx, arn)
	if err != nil || !wasUsed(queue) {
		return false, next
	}
	messages, next := due(tx, queue, tx.Now(), 1)
	return messages != nil, next
}
