package sqs

import (
	"cmp"
	"crypto/md5"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"formwork/internal/aws"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

const dedupWindow = 5 * time.Minute

func messageKind(queue cloud.Row) string { return "sqs/messages/" + queue.Text("QueueName") }
func dedupKind(queue cloud.Row) string   { return "sqs/deduplication/" + queue.Text("QueueName") }

// wasUsed saves reading the store for the many queues that never get a message.
func wasUsed(queue cloud.Row) bool { return queue.Notes().Used }

func empty(tx *cloud.Tx, queue cloud.Row, kinds ...string) {
	for i := 0; i < len(kinds) && wasUsed(queue); i++ {
		for _, row := range tx.List(kinds[i]) {
			tx.Remove(row.Type, row.ID)
		}
	}
}

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }

func millis(at time.Time) string { return strconv.FormatInt(at.UnixMilli(), 10) }

func visibleAt(message cloud.Row) time.Time {
	at, _ := strconv.ParseInt(message.Notes().VisibleAt, 10, 64)
	return time.UnixMilli(at)
}

// Outgoing is a message to send.
type Outgoing struct {
	MessageBody, MessageGroupID, MessageDeduplicationID string
	DelaySeconds                                        *int
	// MessageAttributes maps names to a DataType and a StringValue or BinaryValue.
	MessageAttributes value.Value
}

// Sent is the receipt for a message.
type Sent struct{ MessageID, MD5OfMessageBody, MD5OfMessageAttributes, SequenceNumber string }

func (m Outgoing) check(queue cloud.Row) error {
	invalid := func(format string, args ...any) error { return refuse("InvalidParameterValue", "", format, args...) }
	for _, attribute := range m.MessageAttributes.Entries() {
		if attribute.Value.Has("StringValue") == attribute.Value.Has("BinaryValue") {
			return invalid("Message (user) attribute '%s' must contain a non-empty value of its type.", attribute.Key)
		}
	}
	switch most := Setting(queue, "MaximumMessageSize"); {
	case m.MessageBody == "":
		return refuse("MissingParameter", "", "The request must contain the parameter MessageBody.")
	case len(m.MessageBody)+len(encodeAttributes(m.MessageAttributes)) > most:
		return invalid("One or more parameters are invalid. Reason: Message must be shorter than %d bytes.", most)
	case m.DelaySeconds != nil && (*m.DelaySeconds < 0 || *m.DelaySeconds > 900):
		return invalid("Value %d for parameter DelaySeconds is invalid. Reason: Must be >= 0 and <= 900.", *m.DelaySeconds)
	case !isFIFO(queue):
	case m.MessageGroupID == "":
		return refuse("MissingParameter", "", "The request must contain the parameter MessageGroupId.")
	case m.MessageDeduplicationID == "" && !queue.Model.Get("ContentBasedDeduplication").IsTrue():
		return invalid("The queue should either have ContentBasedDeduplication enabled or MessageDeduplicationId provided explicitly")
	}
	return nil
}

// Send puts a message in the queue with this ARN or URL.
func (s *Service) Send(tx *cloud.Tx, address string, m Outgoing) (Sent, error) {
	tx, queue, err := find(tx, address)
	if err == nil {
		err = m.check(queue)
	}
	if err != nil {
		return Sent{}, err
	}
	now := tx.Now()
	sent := Sent{tx.Random("${uuid}"), digest([]byte(m.MessageBody)), digest(encodeAttributes(m.MessageAttributes)), ""}
	if isFIFO(queue) {
		m.MessageDeduplicationID = cmp.Or(m.MessageDeduplicationID, fmt.Sprintf("%x", sha256.Sum256([]byte(m.MessageBody))))
		sent.SequenceNumber = fmt.Sprintf("%020d", now.UnixMicro())
		if first := deduplicate(tx, queue, m, sent); first.Exists() {
			sent.MessageID, sent.SequenceNumber = first.Text("MessageId"), first.Text("SequenceNumber")
			return sent, nil
		}
	}
	delay := *cmp.Or(m.DelaySeconds, new(Setting(queue, "DelaySeconds")))
	s.enqueue(tx, queue, sent.MessageID, now.Add(seconds(delay)), value.Map(
		toolkit.Pair("Body", m.MessageBody), value.Pair("MessageAttributes", toolkit.NonEmpty(m.MessageAttributes)),
		value.Pair("Attributes", value.Map(
			toolkit.Pair("SenderId", tx.Scope.Account), toolkit.Pair("SentTimestamp", millis(now)),
			toolkit.Pair("MessageGroupId", m.MessageGroupID), toolkit.Pair("MessageDeduplicationId", m.MessageDeduplicationID),
			toolkit.Pair("SequenceNumber", sent.SequenceNumber),
		)),
	))
	return sent, nil
}

// deduplicate returns the note of an equal message in the last five minutes, or else notes this one.
func deduplicate(tx *cloud.Tx, queue cloud.Row, m Outgoing, sent Sent) cloud.Row {
	id := m.MessageDeduplicationID
	if queue.Text("DeduplicationScope") == "messageGroup" {
		id = m.MessageGroupID + " " + id
	}
	for note := range olderThan(tx, dedupKind(queue), dedupWindow) {
		tx.Remove(note.Type, note.ID)
	}
	first := tx.Get(dedupKind(queue), id)
	if !first.Exists() {
		note := value.Map(toolkit.Pair("MessageId", sent.MessageID), toolkit.Pair("SequenceNumber", sent.SequenceNumber))
		tx.Put(cloud.Row{Type: dedupKind(queue), ID: id, Model: note})
	}
	return first
}

func (s *Service) enqueue(tx *cloud.Tx, queue cloud.Row, id string, visible time.Time, message value.Value) {
	if !wasUsed(queue) {
		tx.Put(queue.WithNotes(func(n *cloud.Notes) { n.Used = true }))
	}
	row := cloud.Row{Type: messageKind(queue), ID: id, Model: message}
	tx.Maintain(row.Type, cloud.ByAge, byTime)
	isBehind := isFIFO(queue) && tx.Oldest(row.Type, byGroup, groupOf(row)).Exists()
	tx.Put(row.WithNotes(func(n *cloud.Notes) { n.VisibleAt, n.Behind, n.Lineage = millis(visible), isBehind, tx.Lineage() }))
	s.announce()
}

// Message is a received message.
type Message struct {
	MessageID, ReceiptHandle, Body, MD5OfBody, MD5OfMessageAttributes string
	// Attributes are SQS's own, such as ApproximateReceiveCount.
	Attributes, MessageAttributes value.Value
	Lineage                       aws.Lineage
}

// Receive takes up to limit messages and hides them, for the queue's own time if
// hideFor is nil. If it finds fewer, it also returns when the next hidden one shows, or the zero time.
func (s *Service) Receive(tx *cloud.Tx, address string, limit int, hideFor *int) (taken []Message, next time.Time, err error) {
	tx, queue, err := find(tx, address)
	if err != nil || !wasUsed(queue) {
		return nil, next, err
	}
	expireMessages(tx, queue)
	now := tx.Now()
	until := now.Add(seconds(*cmp.Or(hideFor, new(Setting(queue, "VisibilityTimeout")))))
	var rows []cloud.Row
	for isSettled := false; !isSettled; {
		rows, next = due(tx, queue, now, limit)
		isSettled = !slices.ContainsFunc(rows, func(row cloud.Row) bool { return s.redrive(tx, queue, row) })
	}
	for _, row := range rows {
		attributes := toolkit.One("ApproximateFirstReceiveTimestamp", value.String(millis(now))).Merge(row.Model.Get("Attributes")).
			With("ApproximateReceiveCount", value.String(strconv.Itoa(receives(row)+1)))
		receipt := row.ID + tx.Random(".${mixed:32}")
		row.Model = row.Model.With("Attributes", attributes)
		tx.Put(row.WithNotes(func(n *cloud.Notes) { n.VisibleAt, n.Receipt = millis(until), receipt }))
		own := row.Model.Get("MessageAttributes")
		taken = append(taken, Message{
			row.ID, receipt, row.Text("Body"), digest([]byte(row.Text("Body"))), digest(encodeAttributes(own)), attributes, own, row.Notes().Lineage,
		})
	}
	return taken, next, nil
}

func receives(message cloud.Row) int {
	return message.Model.Get("Attributes", "ApproximateReceiveCount").IntOr(0)
}

// redrive moves a message that has been received too often to the dead-letter queue.
func (s *Service) redrive(tx *cloud.Tx, queue, message cloud.Row) bool {
	policy := aws.Document(queue.Model.Get("RedrivePolicy"))
	if most, limited := policy.Get("maxReceiveCount").Int(); !limited || receives(message) < most {
		return false
	}
	there, target, err := find(tx, policy.Get("deadLetterTargetArn").Text())
	if err != nil || target.ID == queue.ID {
		return false
	}
	remove(tx, queue, message)
	s.enqueue(there.Following(message.Notes().Lineage), target, message.ID, tx.Now(),
		message.Model.WithPath([]string{"Attributes", "DeadLetterQueueSourceArn"}, queue.Model.Get("Arn")))
	return true
}

// received returns the message of a receipt, or the zero Row if it has been deleted.
func received(tx *cloud.Tx, queue cloud.Row, receipt string) (cloud.Row, error) {
	id, _, valid := strings.Cut(receipt, ".")
	if !valid {
		return cloud.Row{}, refuse("ReceiptHandleIsInvalid", "", "The input receipt handle %q is not a valid receipt handle.", receipt)
	}
	return tx.Get(messageKind(queue), id), nil
}

// Delete removes a received message.
func (s *Service) Delete(tx *cloud.Tx, address, receipt string) error {
	tx, queue, err := find(tx, address)
	if err != nil {
		return err
	}
	message, err := received(tx, queue, receipt)
	if message.Exists() {
		remove(tx, queue, message)
		// The rest of its group may have been waiting for that.
		s.announce()
	}
	return err
}

func (s *Service) hide(tx *cloud.Tx, queue cloud.Row, receipt string, hideFor int) error {
	message, err := received(tx, queue, receipt)
	if err = cmp.Or(err, checkVisibility(hideFor)); err != nil {
		return err
	}
	if message.Notes().Receipt != receipt {
		return refuse("InvalidParameterValue", "", "Value %s for parameter ReceiptHandle is invalid. "+
			"Reason: Message does not exist or is not available for visibility timeout change.", receipt)
	}
	until := tx.Now().Add(seconds(hideFor))
	tx.Put(message.WithNotes(func(n *cloud.Notes) { n.VisibleAt = millis(until) }))
	s.announce()
	return nil
}

func checkVisibility(hideFor int) error {
	if hideFor < 0 || hideFor > 43_200 {
		return refuse("InvalidParameterValue", "", "Value %d for parameter VisibilityTimeout is invalid. "+
			"Reason: Must be between 0 and 43200.", hideFor)
	}
	return nil
}

func digest(data []byte) string {
	if len(data) == 0 {
		return ""
	}
	sum := md5.Sum(data)
	return hex.EncodeToString(sum[:])
}

// encodeAttributes returns the bytes whose MD5 SDKs check, as SQS's guide lays them out.
func encodeAttributes(attributes value.Value) (encoded []byte) {
	add := func(data string) {
		encoded = append(binary.BigEndian.AppendUint32(encoded, uint32(len(data))), data...)
	}
	for _, name := range slices.Sorted(slices.Values(attributes.Keys())) {
		attribute := attributes.Get(name)
		add(name)
		add(attribute.Get("DataType").Text())
		if data, err := base64.StdEncoding.DecodeString(attribute.Get("BinaryValue").Text()); err == nil && len(data) > 0 {
			encoded = append(encoded, 2)
			add(string(data))
		} else {
			encoded = append(encoded, 1)
			add(attribute.Get("StringValue").Text())
		}
	}
	return encoded
}
