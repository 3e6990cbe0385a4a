package schedule

import (
	"slices"
	"time"
)

// Next returns the first time after another at which a schedule fires, or the zero time if there is none.
// A rate counts from start, at which it fires too. The other kinds are read in the zone, where a
// time that a change of the clocks skips does not fire, and one that it repeats fires once.
func (s Schedule) Next(after, start time.Time, zone *time.Location) time.Time {
	switch s.Kind {
	case KindRate:
		if start.After(after) {
			return start
		}
		return after.Add(s.Rate - after.Sub(start)%s.Rate)
	case KindAt:
		if at := s.AtIn(zone); at.After(after) {
			return at
		}
		return time.Time{}
	}
	return s.Cron.next(after.In(zone))
}

// AtIn returns the time of an at expression in a zone.
func (s Schedule) AtIn(zone *time.Location) time.Time {
	return time.Date(s.At.Year(), s.At.Month(), s.At.Day(), s.At.Hour(), s.At.Minute(), s.At.Second(), 0, zone)
}

func (c Cron) next(after time.Time) time.Time {
	today := date(after.Year(), int(after.Month()), after.Day())
	for _, year := range c.Years {
		for _, month := range c.Months {
			if date(year, month+1, 0).Before(today) {
				continue
			}
			for _, day := range c.daysIn(year, month) {
				if on := date(year, month, day); !on.Before(today) {
					if at := c.firstOn(on, after); !at.IsZero() {
						return at
					}
				}
			}
		}
	}
	return time.Time{}
}

func date(year, month, day int) time.Time {
	return time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
}

func (c Cron) firstOn(day, after time.Time) time.Time {
	for _, hour := range c.Hours {
		for _, minute := range c.Minutes {
			for _, second := range c.Seconds {
				at := time.Date(day.Year(), day.Month(), day.Day(), hour, minute, second, 0, after.Location())
				if at.After(after) && at.Day() == day.Day() && at.Hour() == hour && at.Minute() == minute {
					return at
				}
			}
		}
	}
	return time.Time{}
}

// daysIn returns the days of a month that match, in order.
func (c Cron) daysIn(year, month int) (days []int) {
	last := date(year, month+1, 0).Day()
	for day := 1; day <= last; day++ {
		switch weekday := date(year, month, day).Weekday(); {
		case slices.Contains(c.Weekdays, int(weekday)+1):
			if (c.Nth == 0 || (day+6)/7 == c.Nth) && (!c.IsLast || day+7 > last) {
				days = append(days, day)
			}
		case !c.IsLast && !slices.Contains(c.Days, day), c.IsLast && !slices.Contains(c.Days, last-day):
		case c.NearestWeekday:
			days = append(days, nearestWeekday(day, last, weekday))
		default:
			days = append(days, day)
		}
	}
	slices.Sort(days)
	return days
}

func nearestWeekday(day, last int, weekday time.Weekday) int {
	switch {
	case weekday == time.Saturday && day == 1:
		return 3
	case weekday == time.Saturday:
		return day - 1
	case weekday == time.Sunday && day == last:
		return day - 2
	case weekday == time.Sunday:
		return day + 1
	}
	return day
}
