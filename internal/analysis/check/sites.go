package check

import (
	"slices"
	"strconv"
	"strings"

	"formwork/internal/catalog"
	"formwork/internal/template"
	"formwork/internal/template/eval"
	"formwork/internal/value"
)

// site is an expression that gives a property its value.
type site struct {
	catalog.Slot
	expression value.Value
	service    string
	// protocol is that of the resource, which says what form an Endpoint has.
	protocol string
}

// reader is a template, as far as that tells what a made-up value must be like.
type reader struct {
	outline *template.Template
	stack   eval.Stack
	sites   []site
	// values are those that the parameters have so far. The others are unknown.
	values map[string]value.Value
}

func newReader(types *catalog.Catalog, d *source, document value.Value) *reader {
	r := &reader{outline: d.outline, stack: eval.Stack{Scope: d.scope, Name: d.Name}, values: d.values}
	for _, resource := range document.Get("Resources").Entries() {
		if facts, known := types.Type(resource.Value.Get("Type").Text()); known {
			properties := resource.Value.Get("Properties")
			protocol := properties.Get("Protocol")
			protocol = document.Get("Parameters", protocol.Get("Ref").Text(), "Default").Or(protocol)
			r.collect(facts, nil, properties, protocol.Text())
		}
	}
	for _, output := range document.Get("Outputs").Entries() {
		r.sites = append(r.sites, site{expression: output.Value.Get("Value")})
	}
	return r
}

func (r *reader) collect(facts *catalog.Type, path value.Path, v value.Value, protocol string) {
	switch function, argument := template.Call(v); {
	case function == "Fn::If":
		r.collect(facts, path, argument.Index(1), protocol)
		r.collect(facts, path, argument.Index(2), protocol)
	case function != "" || strings.Contains(v.Text(), "{{resolve:"):
		r.sites = append(r.sites, site{facts.Slot(path), v, facts.Service(), protocol})
	default:
		for _, entry := range v.Entries() {
			r.collect(facts, path.Child(entry.Key), entry.Value, protocol)
		}
		for i, item := range v.Items() {
			r.collect(facts, path.Child(strconv.Itoa(i)), item, protocol)
		}
	}
}

// wish is one value that has to be made up.
type wish struct {
	name string
	// Exactly one of these says where it goes: into a parameter, a lookup, or an attribute of a resource.
	parameter *template.Parameter
	lookup    eval.Lookup
	attribute value.Origin
}

// mayBeIn reports whether an expression is worth evaluating for the wish.
func (w wish) mayBeIn(expression value.Value) bool {
	return expression.Contains(func(part value.Value) bool {
		switch text := part.Text(); {
		case w.parameter != nil:
			return text == w.parameter.Name || strings.Contains(text, "${"+w.parameter.Name+"}")
		case w.lookup.Kind != "":
			return part.Has("Fn::ImportValue") || part.Has("Fn::GetStackOutput") || strings.Contains(text, "{{resolve:")
		default:
			return strings.Contains(text, w.attribute.Detail)
		}
	})
}

// trying returns an evaluation in which the wish has a value. That tells whether the value was read.
func (r *reader) trying(w wish, text string) func(site) (result value.Value, isRead, isSound bool) {
	parameters := make([]eval.Parameter, len(r.outline.Parameters))
	for i, declared := range r.outline.Parameters {
		parameters[i] = eval.Parameter{Key: declared.Name, IsList: declared.IsList(), Given: value.Unknown("not chosen yet")}
		if known := r.values[declared.Name].Or(declared.Body.Get("Default")); w.parameter != nil && declared.Name == w.parameter.Name {
			parameters[i].Given = value.String(text)
		} else if known.IsScalar() && !declared.IsStored() {
			parameters[i].Given = known
		}
	}
	scope := eval.Undecided(r.outline, r.stack, parameters)
	return func(s site) (value.Value, bool, bool) {
		isRead := w.parameter != nil
		answer := func(isWished bool) value.Value {
			if isRead = isRead || isWished; isWished {
				return value.String(text)
			}
			return value.Unknown("not chosen yet")
		}
		result, report := scope.Evaluate(s.expression, eval.Env{
			Outside: func(lookup eval.Lookup) (value.Value, error) { return answer(lookup == w.lookup), nil },
			Resource: func(logicalID, attribute string) value.Value {
				return answer(logicalID == w.attribute.Name && attribute == w.attribute.Detail)
			},
		})
		return result, isRead, !report.Findings.HasErrors()
	}
}

// use is a site that reads a wish.
type use struct {
	site
	// isPlain says that the value is the property's, or a part of it between before and after.
	isPlain       bool
	before, after string
}

func (u use) isWhole() bool { return u.isPlain && u.before+u.after == "" }

func (r *reader) usesOf(w wish) (uses []use) {
	const marker, most = "\x01", 50
	evaluate := r.trying(w, strings.Repeat(marker+",", listLength-1)+marker)
	for _, s := range r.sites {
		if !w.mayBeIn(s.expression) || len(uses) == most {
			continue
		}
		if result, isRead, _ := evaluate(s); isRead {
			text := result.Index(0).Or(result).Text()
			first, last := strings.Index(text, marker), strings.LastIndex(text, marker)
			uses = append(uses, use{s, first >= 0, text[:max(first, 0)], text[last+1:]})
		}
	}
	return uses
}

// fits reports whether every use would take a text.
func (r *reader) fits(w wish, uses []use, text string) bool {
	evaluate := r.trying(w, text)
	return !slices.ContainsFunc(uses, func(u use) bool {
		result, _, isSound := evaluate(u.site)
		return !isSound || !u.Accepts(result)
	})
}

// cut is one Fn::Split of a wish, and how many pieces it must give.
type cut struct {
	delimiter string
	pieces    int
}

// cutsOf returns how some uses take a wish apart, the last cut first.
func cutsOf(w wish, uses []use) (cuts []cut) {
	for _, u := range uses {
		pieces := listLength
		u.expression.Walk(func(part value.Value) bool {
			pieces = max(pieces, min(part.Get("Fn::Select").Index(0).IntOr(0)+1, 20))
			if split := part.Get("Fn::Split"); w.mayBeIn(split.Index(1)) {
				delimiter := split.Index(0).Text()
				cuts = append(slices.DeleteFunc(cuts, func(known cut) bool { return known.delimiter == delimiter && known.pieces <= pieces }), cut{delimiter, pieces})
			}
			return true
		})
	}
	return cuts[:min(len(cuts), 3)]
}

// keysFor returns the keys of the mappings that a parameter selects from.
func (r *reader) keysFor(name string) (keys []string) {
	isRef := func(v value.Value) bool { return v.Len() == 1 && v.Get("Ref").Text() == name }
	r.outline.Document.Walk(func(part value.Value) bool {
		lookup := part.Get("Fn::FindInMap")
		switch mapping := r.outline.Mappings.Get(lookup.Index(0).Text()); {
		case isRef(lookup.Index(1)):
			keys = mapping.Keys()
		case isRef(lookup.Index(2)) && mapping.Len() > 0:
			keys = mapping.Entries()[0].Value.Keys()
		}
		return keys == nil
	})
	return keys
}
