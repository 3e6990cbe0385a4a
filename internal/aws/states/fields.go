package states

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"formwork/internal/aws/jsonpath"
	"formwork/internal/diag"
	"formwork/internal/value"
)

// node is a place in a definition.
type node struct {
	value.Value
	path value.Path
	scope
}

// scope is what a node inherits.
type scope struct {
	*parser
	language  Language
	isExpress bool
}

func (n node) report(kind Kind, format string, args ...any) {
	n.problems = append(n.problems, Problem{Kind: kind, Path: n.path, Text: fmt.Sprintf(format, args...)})
}

// quote gives the latest problem Step Functions' words for it, which are about the place some levels above the node.
func (n node) quote(levels int, format string, args ...any) {
	p := &n.problems[len(n.problems)-1]
	p.quote, p.quoteAt = fmt.Sprintf(format, args...), n.path[:len(n.path)-levels]
}

func (n node) child(key string) node { return node{n.Get(key), n.path.Child(key), n.scope} }

// is reports whether the node is of a kind. One that is there and of another is a problem.
func (n node) is(kind value.Kind, name string) bool {
	if n.Kind() != kind && !n.IsAbsent() {
		n.report(WrongType, "it must be %s", name)
	}
	return n.Kind() == kind
}

func (n node) text() string {
	n.is(value.KindString, "a text")
	return n.Text()
}

func (n node) among(texts ...string) string {
	if n.is(value.KindString, "a text") && !slices.Contains(texts, n.Text()) {
		n.report(WrongValue, "it must be one of %s", strings.Join(texts, ", "))
	}
	return n.Text()
}

func (n node) items() []node {
	n.is(value.KindList, "a list")
	items := make([]node, len(n.Items()))
	for i, item := range n.Items() {
		items[i] = node{item, n.path.Child(strconv.Itoa(i)), n.scope}
	}
	return items
}

func (n node) someItems() []node {
	if n.IsList() && n.Len() == 0 {
		n.report(WrongValue, "the list cannot be empty")
	}
	return n.items()
}

func (n node) literal() Expression {
	if n.IsAbsent() {
		return Expression{}
	}
	return Expression{Form: Literal, Value: n.Value}
}

func (n node) timestamp() {
	if _, isTime := timeOf(n.Value); n.is(value.KindString, "a text") && !isTime {
		n.report(WrongValue, "it must be a time such as 2030-01-31T12:00:00Z")
		n.quote(0, "String does not match RFC3339 timestamp")
	}
}

// number returns a check of a number's range.
func number(least, most float64) func(node) {
	return func(n node) {
		f, _ := strconv.ParseFloat(n.Text(), 64)
		switch {
		case !n.is(value.KindNumber, "a number, and not one in quotes or from a Ref"):
		case f < least:
			n.report(WrongValue, "it must be at least %.0f", least)
		case f > most:
			n.report(WrongValue, "it must be at most %.0f", most)
		}
	}
}

// whole is number for whole numbers.
func whole(least, most float64) func(node) {
	return func(n node) {
		if f, _ := strconv.ParseFloat(n.Text(), 64); f != math.Trunc(f) {
			n.report(WrongType, "it must be a whole number")
			return
		}
		number(least, most)(n)
	}
}

// scalar reads a value that a check accepts, or in JSONata an expression in its place.
func (n node) scalar(check func(node)) Expression {
	if n.isQuery() {
		return n.query(0)
	}
	check(n)
	return n.literal()
}

func (n node) selection() Expression {
	if !n.is(value.KindString, "a path") {
		return Expression{}
	}
	path, err := jsonpath.Parse(n.Text())
	if err != nil {
		n.report(BadPath, "%v", err)
	}
	return Expression{Form: Selection, Path: path}
}

func (n node) selectionOrNull() Expression {
	if n.Kind() == value.KindNull {
		return n.literal()
	}
	return n.selection()
}

func (n node) resultPath() Expression {
	e := n.selectionOrNull()
	if e.Path.Root != "" && (e.Path.Root != "$" || !e.Path.IsReference()) {
		n.report(BadPath, "it must name one place in the state's input, as $.result does")
	}
	return e
}

// object is a map that knows which of its fields were asked for.
type object struct {
	node
	asked []string
}

func (n node) object() *object {
	n.is(value.KindMap, "an object")
	return &object{node: n, asked: []string{"Comment"}}
}

func (o *object) field(key string) node {
	o.asked = append(o.asked, key)
	if !o.Has(key) {
		return node{path: o.path, scope: o.scope}
	}
	return o.child(key)
}

func (o *object) required(key string) node {
	if o.IsMap() && !o.Has(key) {
		o.report(MissingField, "it needs %s", key)
		o.problems[len(o.problems)-1].field = key
	}
	return o.field(key)
}

// only returns a field that one language has. In the other it is absent.
func (o *object) only(language Language, key string) node {
	n := o.field(key)
	if o.language != language && !n.IsAbsent() {
		n.report(WrongLanguage, "%s is for %s, and the state's QueryLanguage is %s", key, language, o.language)
		n.Value = value.Value{}
	}
	return n
}

// orPath reads a field that JSONPath lets a twin replace, whose name ends in Path.
func (o *object) orPath(key string, check func(node), twin func(node) Expression) Expression {
	o.atMostOne(key, key+"Path")
	given := o.field(key).scalar(check)
	if path := o.only(JSONPath, key+"Path"); !path.IsAbsent() {
		return twin(path)
	}
	return given
}

func (o *object) present(keys []string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !o.Has(key) })
}

func (o *object) atMostOne(keys ...string) {
	if given := o.present(keys); len(given) > 1 {
		o.report(ExclusiveFields, "it cannot have both %s and %s", given[0], given[1])
	}
}

func (o *object) exactlyOne(keys ...string) {
	if o.atMostOne(keys...); o.IsMap() && len(o.present(keys)) == 0 {
		o.report(MissingField, "it needs one of %s", strings.Join(keys, ", "))
	}
}

// finish reports the fields that nothing has asked for.
func (o *object) finish(what string) {
	for _, key := range o.Keys() {
		if slices.Contains(o.asked, key) {
			continue
		}
		hint := ""
		if closest := diag.Closest(key, o.asked); closest != "" {
			hint = "; did you mean " + closest + "?"
		}
		o.child(key).report(UnknownField, "%s has no field %s%s", what, key, hint)
		o.quote(0, "Field '%s' is not supported", key)
	}
}
