package jsonata

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// matcher returns a regular expression, which as a function gives its first match.
func (e *evaluator) matcher(source string) *function {
	pattern := e.patterns[source]
	if pattern == nil {
		var err error
		if pattern, err = regexp.Compile(source); err != nil {
			fail("formwork cannot run the regular expression /%s/, since it has RE2's syntax: %v", source, err)
		}
		if e.patterns == nil {
			e.patterns = map[string]*regexp.Regexp{}
		}
		e.patterns[source] = pattern
	}
	return &function{arity: 1, pattern: pattern, run: func(e *evaluator, a arguments) datum {
		if found := e.find(a.text(0), &function{pattern: pattern}, 1); a.at(0) != nil && found != nil {
			return e.match(a.text(0), found[0])
		}
		return nil
	}}
}

// find returns the places of a text's or a regular expression's matches, as [regexp.Regexp.FindAllStringSubmatchIndex] does.
func (e *evaluator) find(text string, sought datum, limit int) (found [][]int) {
	if limit < 0 {
		fail("a limit cannot be negative")
	}
	if f, isFunction := sought.(*function); isFunction && f.pattern != nil {
		e.spend(len(text) * (1 + len(f.pattern.String())/bytesPerStep))
		return f.pattern.FindAllStringSubmatchIndex(text, limit)
	}
	part, _ := sought.(string)
	if part == "" {
		fail("a pattern must be a regular expression, or a string that is not empty")
	}
	for from := 0; len(found) < limit; {
		at := strings.Index(text[from:], part)
		if e.spend(1); at < 0 {
			break
		}
		found, from = append(found, []int{from + at, from + at + len(part)}), from+at+len(part)
	}
	return found
}

func captured(text string, place []int, group int) string {
	if 2*group >= len(place) || place[2*group] < 0 {
		return ""
	}
	return text[place[2*group]:place[2*group+1]]
}

func (e *evaluator) match(text string, place []int) datum {
	groups := &array{}
	for group := 1; 2*group < len(place); group++ {
		groups.items = append(groups.items, captured(text, place, group))
	}
	index := float64(utf8.RuneCountInString(e.text(text[:place[0]])))
	return new(object).set("match", captured(text, place, 0)).set("index", index).set("groups", groups)
}

func addPatterns(l library) {
	l.add("contains", "s-! sf", func(e *evaluator, a arguments) datum { return a[1] == "" || e.find(a.text(0), a[1], 1) != nil })
	l.add("match", "s-! f n?", func(e *evaluator, a arguments) datum {
		var matches []datum
		for _, place := range e.find(a.text(0), a[1], a.whole(2, MaxSteps)) {
			matches = append(matches, e.match(a.text(0), place))
		}
		return sequence(matches)
	})
	l.add("split", "s-! sf n?", func(e *evaluator, a arguments) datum {
		text, limit, from := a.text(0), a.whole(2, MaxSteps), 0
		var parts []string
		if a[1] == "" && limit >= 0 {
			e.spend(len(text))
			parts = strings.Split(text, "")
		} else {
			for _, place := range e.find(text, a[1], limit) {
				parts, from = append(parts, text[from:place[0]]), place[1]
			}
			parts = append(parts, text[from:])
		}
		return arrayOf(parts[:min(limit, len(parts))])
	})
	l.add("replace", "s-! sf sf n?", func(e *evaluator, a arguments) datum {
		var out strings.Builder
		text, from := a.text(0), 0
		for _, place := range e.find(text, a[1], a.whole(3, MaxSteps)) {
			replacement, isText := a[2].(string)
			if _, isPattern := a[1].(*function); !isText {
				replacement = listOf[string](e, []datum{e.callBack(a[2], e.match(text, place))})[0]
			} else if isPattern {
				replacement = e.expand(replacement, text, place)
			}
			out.WriteString(text[from:place[0]] + e.text(replacement))
			from = place[1]
		}
		return out.String() + text[from:]
	})
}

// expand fills in $1 and its like.
func (e *evaluator) expand(template, text string, place []int) string {
	var out strings.Builder
	for {
		before, after, isFound := strings.Cut(template, "$")
		if out.WriteString(before); !isFound {
			return out.String()
		}
		length := min(len(after)-len(strings.TrimLeft(after, digits)), len(strconv.Itoa(len(place)/2-1)))
		group, _ := strconv.Atoi(after[:length])
		if 2*group >= len(place) && length > 1 {
			length, group = length-1, group/10
		}
		if e.spend(1); length == 0 {
			out.WriteByte('$')
			template = strings.TrimPrefix(after, "$")
		} else {
			out.WriteString(e.text(captured(text, place, group)))
			template = after[length:]
		}
	}
}
