package jsonata

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

func addTimes(l library) {
	l.add("millis", "", func(e *evaluator, _ arguments) datum { return float64(e.now.UnixMilli()) })
	l.add("now", "s? s?", func(e *evaluator, a arguments) datum { return formatTime(e.now, a.text(0), a.text(1)) })
	l.add("fromMillis", "n-! s? s?", func(_ *evaluator, a arguments) datum {
		return formatTime(time.UnixMilli(int64(a.number(0, 0))), a.text(1), a.text(2))
	})
	l.add("toMillis", "s-! s?", func(_ *evaluator, a arguments) datum {
		if a.at(1) != nil {
			return parseTime(a.text(0), a.text(1))
		}
		for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", time.DateOnly, "2006-01", "2006"} {
			if at, err := time.Parse(layout, a.text(0)); err == nil {
				return float64(at.UnixMilli())
			}
		}
		fail("%q is not a time in the form of ISO 8601", a.text(0))
		return nil
	})
}

// marker is a part of one of XPath's pictures: a text, and then a component such as [M01] or [MNn,3-3], unless the picture ends.
type marker struct {
	before      string
	component   byte
	form        string
	least, most int
}

func markers(picture string) (all []marker) {
	for text := ""; ; {
		before, after, isOpen := strings.Cut(picture, "[")
		text += strings.ReplaceAll(before, "]]", "]")
		if !isOpen {
			return append(all, marker{before: text})
		} else if strings.HasPrefix(after, "[") {
			all, text, picture = append(all, marker{before: text + "["}), "", after[1:]
			continue
		}
		inside, rest, isClosed := strings.Cut(after, "]")
		if inside = strings.Join(strings.Fields(inside), ""); !isClosed || inside == "" {
			fail("a [ of the picture has no component, or is not closed")
		}
		form, widths, _ := strings.Cut(inside[1:], ",")
		least, most, _ := strings.Cut(widths, "-")
		usual := map[byte]string{'F': "n", 'P': "n", 'm': "01", 's': "01", 'Z': "01:01", 'z': "01:01"}[inside[0]]
		all, text, picture = append(all, marker{text, inside[0], cmp.Or(form, usual, "1"), width(least), width(most)}), "", rest
	}
}

func width(text string) int {
	const widest = 32
	number, _ := strconv.Atoi(text)
	return min(max(number, 0), widest)
}

func (m marker) refuse() {
	fail("formwork does not implement [%c%s] in a picture", m.component, m.form)
}

func formatTime(at time.Time, picture, zone string) string {
	offset, _ := strconv.Atoi(zone) // as ±HHMM
	at = at.In(time.FixedZone("", (offset/100*60+offset%100)*60))
	if picture == "" {
		return at.Format("2006-01-02T15:04:05.000Z07:00")
	}
	var out strings.Builder
	for _, m := range markers(picture) {
		if out.WriteString(m.before); m.component != 0 {
			out.WriteString(m.format(at))
		}
	}
	return out.String()
}

func (m marker) format(at time.Time) string {
	if m.component == 'Z' || m.component == 'z' {
		layout := "-0700"
		if strings.Contains(m.form, ":") {
			layout = "-07:00"
		}
		if strings.HasSuffix(m.form, "t") {
			layout = "Z" + layout[1:]
		}
		return map[byte]string{'z': "GMT"}[m.component] + at.Format(layout)
	}
	if name := map[byte]string{'M': at.Month().String(), 'F': at.Weekday().String(), 'P': at.Format("PM")}[m.component]; name != "" {
		name = name[:min(cmp.Or(m.most, len(name)), len(name))]
		if cased := map[string]string{"Nn": name, "N": strings.ToUpper(name), "n": strings.ToLower(name)}[m.form]; cased != "" {
			return cased
		}
	}
	weekYear, week := at.ISOWeek()
	number, isKnown := map[byte]int{
		'Y': at.Year(), 'M': int(at.Month()), 'D': at.Day(), 'd': at.YearDay(), 'F': (int(at.Weekday())+6)%7 + 1, 'W': week, 'X': weekYear,
		'H': at.Hour(), 'h': (at.Hour()+11)%12 + 1, 'm': at.Minute(), 's': at.Second(), 'f': at.Nanosecond() / 1e6,
	}[m.component]
	form, isOrdinal := strings.CutSuffix(m.form, "o")
	if !isKnown || strings.Trim(form, digits+"#") != "" {
		m.refuse()
	}
	text := fmt.Sprintf("%0*d", max(len(strings.Trim(form, "#")), m.least), number)
	if most := cmp.Or(m.most, len(form)); m.component == 'Y' && most > 1 {
		text = text[max(len(text)-most, 0):]
	}
	if isOrdinal && number%100/10 != 1 {
		return text + cmp.Or(map[int]string{1: "st", 2: "nd", 3: "rd"}[number%10], "th")
	} else if isOrdinal {
		return text + "th"
	}
	return text
}

// parseTime returns the milliseconds of a text in the form of a picture, or undefined if it has another.
func parseTime(text, picture string) datum {
	parts, all := map[byte]int{'M': 1, 'D': 1}, markers(picture)
	if !slices.ContainsFunc(all, func(m marker) bool { return m.component == 'Y' }) {
		fail("formwork does not implement $toMillis with a picture that has no year")
	}
	for _, m := range all {
		var matches bool
		if text, matches = strings.CutPrefix(text, m.before); matches && m.component != 0 {
			parts[m.component], text, matches = m.cut(text)
		}
		if !matches {
			return nil
		}
	}
	if text != "" {
		return nil
	}
	hour, minute := parts['H']+parts['h']%12+parts['P'], parts['m']-parts['Z']
	return float64(time.Date(parts['Y'], time.Month(parts['M']), parts['D'], hour, minute, parts['s'], 0, time.UTC).UnixMilli() + int64(parts['f']))
}

// cut reads a component from the start of a text. That of P is in hours, and that of Z in minutes.
func (m marker) cut(text string) (number int, rest string, matches bool) {
	switch {
	case m.component == 'Z':
		for _, layout := range []string{"Z07:00", "Z0700"} {
			if at, err := time.Parse(layout, text); err == nil {
				_, seconds := at.Zone()
				return seconds / 60, "", true
			}
		}
	case m.component == 'P':
		half := strings.ToLower(text[:min(2, len(text))])
		return map[string]int{"pm": 12}[half], text[min(2, len(text)):], half == "am" || half == "pm"
	case m.component == 'M' && strings.ContainsAny(m.form, "Nn"):
		for month := time.January; month <= time.December; month++ {
			if name := m.format(time.Date(1, month, 1, 0, 0, 0, 0, time.UTC)); strings.EqualFold(name, text[:min(len(name), len(text))]) {
				return int(month), text[len(name):], true
			}
		}
	case strings.IndexByte("YMDHhmsf", m.component) < 0 || strings.Trim(m.form, digits+"#") != "":
		m.refuse()
	default:
		length := len(text) - len(strings.TrimLeft(text, digits))
		if len(m.form) > 1 {
			length = min(length, len(m.form))
		}
		number, err := strconv.Atoi(text[:length])
		return number, text[length:], err == nil
	}
	return 0, "", false
}
