package engine

import (
	"errors"
	"time"

	"formwork/internal/stack"
	"formwork/internal/store"
)

// DeletedRetention is how long a deleted stack can still be read, as on AWS.
const DeletedRetention = 90 * 24 * time.Hour

// expiry is a deleted stack that is still on record.
type expiry struct {
	StackID string    `json:"stackId"`
	Deleted time.Time `json:"deleted"`
}

// Expire forgets the stacks that were deleted more than [DeletedRetention] ago.
func (e *Engine) Expire() error {
	deleted, err := store.List[expiry](e.config.Store, deletedBucket)
	for _, entry := range deleted {
		if err == nil && time.Since(entry.Deleted) > DeletedRetention {
			err = e.forget(entry.StackID)
		}
	}
	return err
}

func (e *Engine) forget(stackID string) error {
	e.mu.Lock()
	defer e.unlock()
	s, err := e.loadStack(stackID)
	if errors.Is(err, ErrNoStack) {
		return nil
	}
	if err != nil {
		return err
	}
	e.dropChangeSets(s, func(stack.ChangeSetSummary) bool { return true })
	e.flush()
	writes := []store.Write{store.Delete(stackKey(stackID)), store.Delete(key(deletedBucket, stackID))}
	for _, id := range s.Detections {
		writes = append(writes, store.Delete(key(detectionsBucket, id)))
	}
	for _, bucket := range []string{resourcesBucket(stackID), revisionsBucket(stackID), eventsBucket(stackID)} {
		more, err := e.config.Store.Clear(bucket)
		if err != nil {
			return err
		}
		writes = append(writes, more...)
	}
	e.write(writes...)
	e.enrol(s.Stack, false)
	delete(e.stacks, stackID)
	return nil
}
