package events

import (
	"slices"
	"time"

	"formwork/internal/aws"
	"formwork/internal/aws/eventpattern"
	"formwork/internal/aws/jsontext"
	"formwork/internal/cloud"
	"formwork/internal/value"
)

// bySource has each enabled rule with a pattern under its bus and each source that it lists, or
// under the bus alone if it may match any. So an event meets only the rules that it may match.
const bySource cloud.Index = "bus and source"

func sourceKey(busName, source string) string { return busName + " " + source }

func sourceKeys(rule cloud.Row) (keys []string) {
	pattern, err := patternOf(rule)
	if err != nil || !isEnabled(rule) || len(pattern.Fields)+len(pattern.Or) == 0 {
		return nil
	}
	name := busNameOf(rule)
	for _, field := range pattern.Fields {
		if field.Name != "source" {
			continue
		}
		for _, m := range field.Matchers {
			if m.Operator != eventpattern.Exactly {
				return []string{name}
			}
			keys = append(keys, sourceKey(name, m.Operand.Text()))
		}
		return slices.Compact(slices.Sorted(slices.Values(keys)))
	}
	return []string{name}
}

func patternOf(rule cloud.Row) (eventpattern.Pattern, error) {
	given := rule.Model.Get("EventPattern")
	if given.IsString() {
		given, _ = jsontext.Parse(given.Text())
	}
	return eventpattern.Parse(given)
}

// compiledRule is a rule with all its languages parsed.
type compiledRule struct {
	arn, name string
	modified  time.Time
	pattern   eventpattern.Pattern
	targets   []target
}

func (s *service) compile(rule cloud.Row) *compiledRule {
	if known := s.compiled[rule.ID]; known != nil && known.modified.Equal(rule.Modified) {
		return known
	}
	r := &compiledRule{arn: rule.ID, name: rule.Text("Name"), modified: rule.Modified}
	r.pattern, _ = patternOf(rule) // one that is not valid is not in the index
	for _, given := range rule.Model.Get("Targets").Items() {
		r.targets = append(r.targets, compileTarget(given))
	}
	s.compiled[rule.ID] = r
	return r
}

// arrival is an event on a bus.
type arrival struct {
	event value.Value
	// isForwarded says that a rule of another bus has sent it.
	isForwarded bool
}

// route hands an event to the targets of the rules that match it. It fails only if there is no such bus.
func (s *service) route(tx *cloud.Tx, b bus, a arrival) error {
	var matched []*compiledRule
	rules := append(tx.Lookup(ruleType, bySource, b.name), tx.Lookup(ruleType, bySource, sourceKey(b.name, a.event.Get("source").Text()))...)
	for _, row := range rules {
		rule := s.compile(row)
		if matches, err := rule.pattern.Matches(a.event); err != nil {
			tx.Report(rule.arn, "the event %s was passed over: %v", a.event.Get("id").Text(), err)
		} else if matches {
			matched = append(matched, rule)
		}
	}
	if matched == nil {
		// A stack may have put rules on a bus that was never made here.
		if _, err := b.find(tx); rules == nil {
			return err
		}
		return nil
	}
	if onward, err := tx.Through(b.arn()); err == nil { // a loop is reported
		for _, rule := range matched {
			rule.deliver(onward, a)
		}
	}
	return nil
}

func serviceOf(arn string) string {
	fields, _ := aws.SplitARN(arn)
	return fields.Service
}
