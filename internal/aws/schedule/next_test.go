package schedule

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

var nextCases = []struct{ expression, after, want string }{
	{"rate(2 hours)", "2030-01-01 05:00", "2030-01-01 06:30, 2030-01-01 08:30"},
	{"at(2030-07-01T09:00:00)", "2030-01-01 00:00", "2030-07-01 13:00, never"},
	{"cron(0/30 8 ? * MON-FRI *)", "2030-01-04 13:00", "2030-01-04 13:30, 2030-01-07 13:00"},
	{"cron(0 0 L * ? *)", "2032-02-01 00:00", "2032-02-29 05:00, 2032-03-31 04:00"},
	{"cron(0 0 1W * ? *)", "2030-05-15 00:00", "2030-06-03 04:00, 2030-07-01 04:00"},
	{"cron(0 0 ? * 6L *)", "2030-01-01 00:00", "2030-01-25 05:00, 2030-02-22 05:00"},
	{"cron(0 0 ? * SAT#3 2030)", "2030-12-01 00:00", "2030-12-21 05:00, never"},
	{"cron(0 0 30 2 ? *)", "2030-01-01 00:00", "never"},
	// The clocks go forward on 10 March, and back on 3 November.
	{"cron(30 2 * * ? *)", "2030-03-09 00:00", "2030-03-09 07:30, 2030-03-11 06:30"},
	{"cron(30 1 * * ? *)", "2030-11-03 00:00", "2030-11-03 05:30, 2030-11-04 06:30"},
}

var someStart = time.Date(2030, 1, 1, 0, 30, 0, 0, time.UTC)

func TestNextInNewYork(t *testing.T) {
	const layout = "2006-01-02 15:04"
	zone, _ := time.LoadLocation("America/New_York")
	for _, c := range nextCases {
		s, err := Parse(c.expression, Dialect{Rate: true, At: true})
		at, _ := time.Parse(layout, c.after)
		var got []string
		for len(got) < 2 && !at.IsZero() {
			if at = s.Next(at, someStart, zone); at.IsZero() {
				got = append(got, "never")
			} else {
				got = append(got, at.UTC().Format(layout))
			}
		}
		if err != nil || strings.Join(got, ", ") != c.want {
			t.Errorf("%s: %v, %v", c.expression, got, err)
		}
	}
}

// The next time is later, and is also the next from just before it.
func FuzzNext(f *testing.F) {
	for _, c := range nextCases {
		f.Add(c.expression, uint32(1900000000))
	}
	zone, _ := time.LoadLocation("America/New_York")
	f.Fuzz(func(t *testing.T, expression string, seconds uint32) {
		s, err := Parse(expression, Dialect{Rate: true, At: true})
		if err != nil {
			return
		}
		after := time.Unix(int64(seconds), 0)
		next := s.Next(after, someStart, zone)
		if !next.IsZero() && (!next.After(after) || !s.Next(next.Add(-time.Second), someStart, zone).Equal(next)) {
			t.Errorf("%v follows %v", next, after)
		}
	})
}
