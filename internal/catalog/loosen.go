package catalog

import (
	"slices"
	"strconv"
	"strings"
)

// loosen applies the facts by which a property takes more than its schema says.
func (t *Type) loosen() {
	for _, args := range t.facts.each("allows") {
		s := t.root.at(strings.Split(args[0], "."))
		if s == nil {
			continue // a newer schema has dropped the property
		}
		switch keyword, values := args[1], args[2:]; {
		case keyword == "pattern":
			s.newerPattern = lazyPattern(values[0])
		case keyword == "enum" && s.enum != nil:
			s.enum = slices.Concat(s.enum, values)
		case keyword == "maxItems":
			most, _ := strconv.ParseFloat(values[0], 64)
			s.count.max = max(s.count.max, most)
		}
	}
}
