package engine

import "sync"

// fairLock is a mutex that goes to whoever has been waiting, and that can tell whether anyone
// is. A run releases and takes the lock in one breath, and with a plain mutex would get it again.
type fairLock struct{ held, next sync.Mutex }

func (l *fairLock) Lock() {
	l.next.Lock()
	l.held.Lock()
	l.next.Unlock()
}

func (l *fairLock) Unlock() { l.held.Unlock() }

func (l *fairLock) isWanted() bool {
	if !l.next.TryLock() {
		return true
	}
	l.next.Unlock()
	return false
}
