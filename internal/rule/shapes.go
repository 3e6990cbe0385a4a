package rule

import (
	"iter"
	"strconv"
	"strings"

	"formwork/internal/value"
)

// These functions make the Check of the commonest rules. A property is a dotted path.
// Each says which arguments it gives the rule's Message, which picks them as %[1]s and %[2]s.

func (c *Context) property(path string) Cursor {
	at := c.Get()
	for key := range strings.SplitSeq(path, ".") {
		at = at.Get(key)
	}
	return at
}

// When returns a check that applies only if a test holds.
func When(test func(c *Context) bool, check func(c *Context)) func(c *Context) {
	return func(c *Context) {
		if test(c) {
			check(c)
		}
	}
}

// Requires holds that a property is set only together with others. The argument is the name of one that is not.
func Requires(property string, others ...string) func(c *Context) {
	return func(c *Context) {
		if given := c.property(property); given.IsSet() {
			c.separately(len(others), func(i int) bool {
				if !c.property(others[i]).IsSet() {
					c.Fail(given, others[i])
				}
				return true
			})
		}
	}
}

// Excludes holds that a property is not set together with any of some others. The argument is the name of one that is.
func Excludes(property string, others ...string) func(c *Context) {
	return func(c *Context) {
		if c.property(property).IsSet() {
			c.separately(len(others), func(i int) bool {
				if other := c.property(others[i]); other.IsSet() {
					c.Fail(other, others[i])
				}
				return true
			})
		}
	}
}

// OneOf holds that exactly one of some properties is set. It has no arguments.
func OneOf(properties ...string) func(c *Context) {
	return func(c *Context) {
		found := false
		for _, property := range properties {
			given := c.property(property)
			if !given.IsSet() {
				continue
			}
			if found {
				c.Fail(given)
				return
			}
			found = true
		}
		if !found {
			c.Fail(c.Get())
		}
	}
}

// UniqueAmong holds that no two items of some lists have the same text under a key. The argument is that text.
func UniqueAmong(key string, lists ...string) func(c *Context) {
	return func(c *Context) {
		first := map[string]Cursor{}
		for _, list := range lists {
			before := c.doubts // what one list lacks does not excuse the next
			for item := range c.property(list).Each() {
				name := item.Get(key)
				if twin, isRepeat := first[name.Text()]; isRepeat && twin.Text() != "" {
					c.Fail(name, name)
				} else {
					first[name.Text()] = name
				}
			}
			c.doubts = before
		}
	}
}

// SameAs holds that the resources which two properties name agree in a property of theirs. The arguments are the two resources.
func SameAs(shared, property, typeName, otherProperty, otherType string) func(c *Context) {
	return func(c *Context) {
		one, other := c.property(property).Follow(typeName), c.property(otherProperty).Follow(otherType)
		if one.IsKnown() && other.IsKnown() && one.Get(shared).Text() != other.Get(shared).Text() {
			c.Fail(c.property(property), one, other)
		}
	}
}

// NotInUse holds that a resource has no holders. The arguments are the resource and the first holder.
func NotInUse(holders func(c *Context) iter.Seq[Resource]) func(c *Context) {
	return func(c *Context) {
		if sure := c.Holders(holders(c)); sure != nil {
			c.Fail(c.Get(), c.Resource, sure[0])
		}
	}
}

// CannotChange holds that an update leaves some properties alone. The arguments are the name of one that it changes, and its old value.
func CannotChange(properties ...string) func(c *Context) {
	return func(c *Context) {
		c.separately(len(properties), func(i int) bool {
			now := c.property(properties[i])
			if old := c.Old().At(now.path()); !value.Equal(now.Value(), old.Value()) {
				c.Fail(now, properties[i], old)
			}
			return true
		})
	}
}

// Between holds that a number, if it is given, is within bounds. The arguments are the property's name and its value.
func Between(property string, least, most int) func(c *Context) {
	return func(c *Context) {
		given := c.property(property)
		if n := given.Value().IntOr(least - 1); given.IsSet() && (n < least || n > most) {
			c.Fail(given, property, given).Explain("%s must be from %d to %d, not %s", property, least, most, given).
				Suggest(given.String(), []string{strconv.Itoa(least), strconv.Itoa(most)})
		}
	}
}

// Each makes one check of several. What one reads does not count against another.
func Each(checks ...func(c *Context)) func(c *Context) {
	return func(c *Context) {
		c.separately(len(checks), func(i int) bool {
			checks[i](c)
			return true
		})
	}
}

// Concat makes one loop of several. What one reads does not count against another.
func Concat[T any](c *Context, loops ...iter.Seq[T]) iter.Seq[T] {
	return func(yield func(T) bool) {
		c.separately(len(loops), func(i int) bool {
			for item := range loops[i] {
				if !yield(item) {
					return false
				}
			}
			return true
		})
	}
}

// Where keeps the turns of a loop that pass a test.
func Where[T any](loop iter.Seq[T], test func(T) bool) iter.Seq[T] {
	return func(yield func(T) bool) {
		for item := range loop {
			if test(item) && !yield(item) {
				return
			}
		}
	}
}
