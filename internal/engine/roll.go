package engine

import (
	"iter"
	"slices"
	"strings"
	"time"

	"formwork/internal/aws"
	"formwork/internal/stack"
	"formwork/internal/store"
)

// roll lists a scope's stacks, oldest first. It is made when they are first paged through, and then kept up to date.
type roll []enrolled

type enrolled struct {
	created   time.Time
	id        string
	isDeleted bool
}

func enrolmentOf(s stack.Stack) enrolled {
	return enrolled{s.Created, s.ID, s.Status == stack.DeleteComplete}
}

func (a enrolled) compare(b enrolled) int {
	if order := a.created.Compare(b.created); order != 0 {
		return order
	}
	return strings.Compare(a.id, b.id)
}

// enrol tells a stack's roll, if there is one, that it is new, deleted, or no longer on record.
func (e *Engine) enrol(s stack.Stack, isOnRecord bool) {
	r, isKept := e.rolls[s.Scope]
	switch i, found := slices.BinarySearchFunc(r, enrolmentOf(s), enrolled.compare); {
	case found && isOnRecord:
		r[i] = enrolmentOf(s)
	case found:
		e.rolls[s.Scope] = slices.Delete(r, i, i+1)
	case isKept && isOnRecord:
		e.rolls[s.Scope] = slices.Insert(r, i, enrolmentOf(s))
	}
}

// olderStacks returns, newest first, up to limit of the stacks that are older than one, or than any if that is the zero value.
func (e *Engine) olderStacks(scope aws.Scope, than enrolled, withDeleted bool, limit int) (older []enrolled, _ error) {
	e.mu.Lock()
	defer e.unlock()
	r, isKept := e.rolls[scope]
	if !isKept {
		stacks, err := store.List[stack.Stack](e.config.Store, stacksBucket(scope))
		if err != nil {
			return nil, err
		}
		for _, s := range stacks {
			r = append(r, enrolmentOf(s))
		}
		slices.SortFunc(r, enrolled.compare)
		e.rolls[scope] = r
	}
	end := len(r)
	if than.id != "" {
		end, _ = slices.BinarySearchFunc(r, than, enrolled.compare)
	}
	for i := end - 1; i >= 0 && len(older) < limit; i-- {
		if withDeleted || !r[i].isDeleted {
			older = append(older, r[i])
		}
	}
	return older, nil
}

// EachStack visits a scope's stacks, newest first, from the one with an id if that is not "". It reads only
// those that are taken from it. An error, which is [ErrNoStack] for an unknown id, is the last thing that it yields.
func (e *Engine) EachStack(scope aws.Scope, fromID string, withDeleted bool) iter.Seq2[stack.Stack, error] {
	const atOnce = 128
	return func(yield func(stack.Stack, error) bool) {
		var last enrolled
		if fromID != "" {
			s, err := e.Stack(Ref{scope, fromID})
			if last = enrolmentOf(s); (err != nil || withDeleted || !last.isDeleted) && !yield(s, err) || err != nil {
				return
			}
		}
		for {
			older, err := e.olderStacks(scope, last, withDeleted, atOnce)
			if err != nil {
				yield(stack.Stack{}, err)
			}
			for _, last = range older {
				s, found, err := store.Get[stack.Stack](e.config.Store, stackKey(last.id))
				if (found || err != nil) && !yield(s, err) || err != nil {
					return
				}
			}
			if len(older) < atOnce {
				return
			}
		}
	}
}
