// Package schedule parses the cron, rate and at expressions of EventBridge and of the services that borrow them, and tells when they fire.
package schedule

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Schedule is one of a cron, a rate and an at expression.
type Schedule struct {
	Kind Kind
	Cron Cron
	Rate time.Duration
	// At has UTC for its zone, whatever zone the service reads it in.
	At time.Time
}

// Kind is a kind of expression.
type Kind string

// The kinds.
const (
	KindCron Kind = "cron"
	KindRate Kind = "rate"
	KindAt   Kind = "at"
)

// Dialect is what a service takes besides a cron expression of six fields.
type Dialect struct {
	Rate, At bool
	// IsStrict asks for a unit that agrees with its number, and for no space before the expression or next to the brackets of a rate.
	IsStrict bool
	ZeroRate bool
	// Seconds may come first, and the year may be left out.
	Seconds, NoYear bool
}

// Parse reads an expression.
func Parse(text string, d Dialect) (s Schedule, err error) {
	kind, rest, _ := strings.Cut(strings.TrimRight(text, " \t\r\n"), "(")
	if !d.IsStrict {
		kind = strings.TrimSpace(kind)
	}
	inner, isClosed := strings.CutSuffix(rest, ")")
	switch s.Kind = Kind(kind); {
	case isClosed && s.Kind == KindCron:
		s.Cron, err = parseCron(strings.Fields(strings.ToUpper(inner)), d)
	case isClosed && s.Kind == KindRate && d.IsStrict && strings.TrimSpace(inner) != inner:
		err = errors.New("a rate has no space next to its brackets")
	case isClosed && s.Kind == KindRate && d.Rate:
		s.Rate, err = parseRate(strings.Fields(inner), d)
	case isClosed && s.Kind == KindAt && d.At:
		s.At, err = parseAt(inner)
	default:
		err = errors.New("it must be written " + d.forms())
	}
	return s, err
}

func (d Dialect) forms() string {
	switch {
	case d.At:
		return "cron(…), rate(…) or at(…)"
	case d.Rate:
		return "cron(…) or rate(…)"
	}
	return "cron(…)"
}

func parseAt(text string) (time.Time, error) {
	for _, layout := range [...]string{"2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if at, err := time.Parse(layout, text); err == nil {
			return at, nil
		}
	}
	return time.Time{}, errors.New("a time is written at(2030-01-31T12:00:00), without a zone")
}

func parseRate(words []string, d Dialect) (time.Duration, error) {
	if len(words) != 2 {
		return 0, errors.New("a rate is a number, a space and a unit, as in rate(5 minutes)")
	}
	n, err := strconv.ParseUint(words[0], 10, 63)
	if err != nil || n == 0 && !d.ZeroRate {
		return 0, errors.New("a rate's number must be whole and above zero")
	}
	unit := words[1]
	if !d.IsStrict {
		unit = strings.ToLower(unit)
	}
	unit, isPlural := strings.CutSuffix(unit, "s")
	length := map[string]time.Duration{"minute": time.Minute, "hour": time.Hour, "day": 24 * time.Hour}[unit]
	switch {
	case length == 0:
		return 0, errors.New("a rate's unit is minutes, hours or days")
	case d.IsStrict && isPlural == (n == 1):
		return 0, fmt.Errorf("the unit is %s after 1, and %[1]ss after any other number", unit)
	}
	const longest = 200 * 365 * 24 * time.Hour // so that it does not overflow
	return min(time.Duration(n), longest/length) * length, nil
}
