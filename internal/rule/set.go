package rule

import (
	"slices"
	"strings"
	"sync"
)

// Source is some rules. They are made only when a type of one of their services is first changed, since a command needs few of all there are.
type Source struct {
	// Services are the middle parts of the types' names: EC2. With none, the rules may be for any type.
	Services []string
	Rules    func() []Rule
}

// Set runs rules. It is safe for concurrent use.
type Set struct {
	sources []Source
	// byType holds, by a type's name, its own rules. Those under "" apply to every type.
	byType sync.Map
	// broken holds the rules that have reported something, by their names. Any other is found in index, which makes them all.
	broken sync.Map
	index  func() map[string]*Rule
	// contexts are reused, since most rules read a little and find nothing.
	contexts sync.Pool
}

// NewSet returns a set that checks the rules in the order given.
func NewSet(sources ...Source) *Set {
	s := &Set{sources: slices.Clone(sources)}
	s.contexts.New = func() any { return new(Context) }
	s.index = sync.OnceValue(func() map[string]*Rule {
		byName := map[string]*Rule{}
		for _, r := range s.All() {
			byName[r.Name()] = r
		}
		return byName
	})
	for i, source := range sources {
		s.sources[i].Rules = sync.OnceValue(source.Rules)
	}
	return s
}

// All returns the rules in order. The caller must not change them.
func (s *Set) All() (all []*Rule) {
	for _, source := range s.sources {
		for i := range source.Rules() {
			all = append(all, &source.Rules()[i])
		}
	}
	return all
}

// Of returns a type's own rules, or for "" those that apply to every type.
func (s *Set) Of(typeName string) (own []*Rule) {
	for _, r := range s.typed(typeName) {
		own = append(own, r.Rule)
	}
	return own
}

func (s *Set) typed(typeName string) (own []*typedRule) {
	if known, isKnown := s.byType.Load(typeName); isKnown {
		return known.([]*typedRule)
	}
	_, service, _ := strings.Cut(typeName, "::")
	service, _, _ = strings.Cut(service, "::")
	for _, source := range s.sources {
		if len(source.Services) > 0 && !slices.Contains(source.Services, service) {
			continue
		}
		for i, rules := 0, source.Rules(); i < len(rules); i++ {
			if r := &rules[i]; slices.Contains(r.Types, typeName) || typeName == "" && len(r.Types) == 0 {
				own = append(own, &typedRule{Rule: r})
			}
		}
	}
	s.byType.Store(typeName, own)
	return own
}

// Rule returns a rule by its [Rule.Name], or nil.
func (s *Set) Rule(name string) *Rule {
	if known, isKnown := s.broken.Load(name); isKnown {
		return known.(*Rule)
	}
	return s.index()[name]
}

// Verdict is all that the rules say about a change.
type Verdict struct {
	// Refusals fail the change. AWS reports only one, so the first is the service's answer.
	Refusals []Violation
	// Warnings are of the rules that only warn.
	Warnings []Violation
	// Ignored are the ids of the rules that are broken, but turned off.
	Ignored []string
}

// Check judges a change.
func (s *Set) Check(change Change, world World) (verdict Verdict) {
	lists := [2][]*typedRule{1: s.typed(change.Type)}
	if len(change.Problems)+len(change.References) > 0 || change.Caller.Role != "" {
		lists[0] = s.typed("")
	} else if len(lists[1]) == 0 {
		return verdict
	}
	if !change.ByStack { // the schema is CloudFormation's, and a service's own API has its own words
		lists[0], lists[1] = lists[1], lists[0]
	}
	c := s.contexts.Get().(*Context)
	defer s.contexts.Put(c)
	defer c.release()
	c.change, c.world = change, world
	keys := keysOf(&change)
	for _, list := range lists {
		for _, r := range list {
			if r.Actions()&change.Action == 0 || r.When != change.Stage && r.When != Throughout {
				continue
			}
			needs := r.needsFor(&change)
			known := keySet(needs.Load())
			if known != 0 && known&keys == 0 {
				continue
			}
			violations := c.run(r.Rule)
			if known == 0 && len(r.Types) > 0 {
				needs.CompareAndSwap(0, uint64(c.soughtInVain()))
			}
			if len(violations) == 0 {
				continue
			}
			switch s.broken.Store(r.Name(), r.Rule); {
			case slices.Contains(change.Ignore, r.ID):
				verdict.Ignored = append(verdict.Ignored, r.ID)
			case r.OnlyWarns():
				verdict.Warnings = append(verdict.Warnings, violations...)
			default:
				verdict.Refusals = append(verdict.Refusals, violations...)
			}
		}
	}
	return verdict
}
