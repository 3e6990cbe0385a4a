package cloud

import (
	"cmp"
	"fmt"
	"time"

	"formwork/internal/aws"
	"formwork/internal/store"
)

// Notice is something that went wrong while a stack was in use, and that AWS would show only in a metric, if at all.
type Notice struct {
	Time time.Time `json:"time"`
	// About is the ARN of the resource whose work it was.
	About  string  `json:"about"`
	Text   string  `json:"text"`
	Denial *Denial `json:"denial,omitempty"`
}

const (
	noticeKind = "notice"
	// keptNotices is how many an account keeps.
	keptNotices = 1000
)

// Report tells the user, in `formwork logs`, of something that a resource failed to do or that formwork
// does not support. The sentence has no full stop. It is kept even if the transaction is undone.
func (tx *Tx) Report(aboutARN, format string, args ...any) {
	tx.notify(Notice{About: aboutARN, Text: fmt.Sprintf(format, args...)})
}

type pendingNotice struct {
	account string
	Notice
}

func (tx *Tx) notify(notice Notice) {
	if notice.Time = tx.Now(); !tx.IsForecast() && (notice.Denial == nil || tx.cloud.isNews(notice)) {
		about, _ := aws.ParseARN(notice.About)
		tx.log.notices = append(tx.log.notices, pendingNotice{cmp.Or(about.Scope.Account, tx.Scope.Account), notice})
	}
}

// isNews reports whether a denial has not just been told of. Whatever is denied tends to try again and again.
func (c *Cloud) isNews(notice Notice) bool {
	const lately = 10 * time.Second
	if notice.Time.Sub(c.denied[*notice.Denial]) < lately {
		return false
	}
	if len(c.denied) == keptNotices {
		clear(c.denied)
	}
	c.denied[*notice.Denial] = notice.Time
	return true
}

// keepNotices writes those of a transaction that has ended, in one of their own.
func (c *Cloud) keepNotices() {
	notices := c.log.notices
	if notices == nil {
		return
	}
	c.log.reset()
	for _, notice := range notices {
		tx := &Tx{Scope: aws.Scope{Account: notice.account}, cloud: c, log: &c.log}
		tx.Put(Row{Type: noticeKind, ID: TimeKey(notice.Time)}.WithNotes(func(n *Notes) { n.Notice = &notice.Notice }))
		for oldest := range tx.Scan(noticeKind, ByID, store.Range{}) {
			if tx.Count(noticeKind, ByID, store.Range{}) <= keptNotices {
				break
			}
			tx.Remove(noticeKind, oldest.ID)
		}
	}
	c.store.Append(c.log.writes...)
}

// Notices returns an account's notices after a time, oldest first.
func (c *Cloud) Notices(account string, after time.Time) ([]Notice, error) {
	return Get(c, aws.Scope{Account: account}, func(tx *Tx) (notices []Notice, _ error) {
		for row := range tx.Scan(noticeKind, ByID, store.Range{From: store.Successor(TimeKey(after))}) {
			notices = append(notices, *row.Notes().Notice)
		}
		return notices, nil
	})
}
