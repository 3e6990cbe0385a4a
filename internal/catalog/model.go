package catalog

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"formwork/internal/aws"
	"formwork/internal/value"
)

// A model is a live resource in the schema's shape: its properties and what AWS adds to them.

// Birth is what a resource's generated values follow from.
type Birth struct {
	Scope aws.Scope
	// Token seeds everything random.
	Token string
	// Name is used if the resource needs a name and has none.
	Name string
	Time time.Time
	// Earlier counts the revisions before this one, for a type that is [Type.Numbered].
	Earlier int
}

// Numbered reports whether resources of one name are numbered revisions, as task definitions are.
func (t *Type) Numbered() bool { return t.numbered }

// Normalize returns properties as a service keeps them: in the schema's types, in
// lower case where the service does that, and without read-only ones.
func (t *Type) Normalize(properties value.Value) value.Value {
	return t.lowercase.edit(t.Writable(t.Coerce(properties)), func(v value.Value) value.Value {
		if !v.IsString() {
			return v
		}
		return v.WithText(strings.ToLower(v.Text()))
	})
}

// Writable returns a model without its read-only properties.
func (t *Type) Writable(model value.Value) value.Value { return t.readOnly.strip(model) }

// Readable returns a model without its write-only properties, and without those that hold nothing else.
func (t *Type) Readable(model value.Value) value.Value {
	readable := t.writeOnly.strip(model)
	for _, entry := range readable.Entries() {
		if entry.Value.IsMap() && entry.Value.Len() == 0 && model.Get(entry.Key).Len() > 0 {
			readable = readable.Without(entry.Key)
		}
	}
	return readable
}

// KeepWriteOnly gives an edited [Type.Readable] model back what was hidden in the
// properties that the edit left alone.
func (t *Type) KeepWriteOnly(old, edited value.Value) value.Value {
	readable := t.Readable(old)
	for _, entry := range old.Entries() {
		if value.Equal(readable.Get(entry.Key), edited.Get(entry.Key)) {
			edited = edited.With(entry.Key, entry.Value)
		}
	}
	return edited
}

// KeepReadOnly adds old's read-only values to properties, but for those that are
// spelt from a property that has changed.
func (t *Type) KeepReadOnly(old, properties value.Value) value.Value {
	for _, path := range t.readOnly {
		name := strings.Join(path, ".")
		stale := !slices.Contains(t.PrimaryIdentifier, name) && slices.ContainsFunc(properties.Entries(),
			func(e value.Entry) bool { return !value.Equal(e.Value, old.Get(e.Key)) && t.mentions(name, e.Key) })
		if kept := old.Get(path...); !stale && !kept.IsAbsent() && t.hasPlaceFor(properties, path) {
			properties = properties.WithPath(path, kept)
		}
	}
	return properties
}

// hasPlaceFor reports whether a model should hold a read-only value: not inside a
// writable property that was left out.
func (t *Type) hasPlaceFor(model value.Value, path value.Path) bool {
	parent := path[:len(path)-1]
	if len(parent) == 0 || model.Get(parent...).IsMap() || t.readOnly.cover(parent...) {
		return true
	}
	s := t.root.at(parent)
	return s == nil || t.hasPlaceFor(model, parent) &&
		!slices.ContainsFunc(s.keys(), func(key string) bool { return !t.readOnly.cover(parent.Child(key)...) })
}

// Realize completes a model with whatever it lacks of its name, defaults, ids and
// other read-only values.
func (t *Type) Realize(model value.Value, birth Birth) value.Value {
	r := t.realizer(model, birth)
	for _, path := range t.generated {
		if name := strings.Join(path, "."); t.hasPlaceFor(r.model, path) || slices.Contains(t.PrimaryIdentifier, name) {
			r.get(name)
		}
	}
	return r.model
}

// realizer starts on a model by giving it its name and defaults.
func (t *Type) realizer(model value.Value, birth Birth) *realizer {
	r := &realizer{t: t, birth: birth, model: model}
	if t.needsName(model) {
		r.model = r.model.Without(t.NameProperty)
		r.model = r.model.With(t.NameProperty, r.get(t.NameProperty))
	}
	for _, entry := range t.defaults {
		if !r.model.Has(entry.Key) {
			r.model = r.model.With(entry.Key, entry.Value)
		}
	}
	return r
}

func (t *Type) needsName(model value.Value) bool {
	name := t.NameProperty
	return name != "" && model.Get(name).Text() == "" &&
		(t.createOnly.cover(name) || slices.Contains(t.key, name) || t.facts.has("name") || t.facts.has("naming"))
}

// Identifier returns a model's primary identifier, its parts joined by |.
func (t *Type) Identifier(model value.Value) string {
	parts := make([]string, len(t.PrimaryIdentifier))
	for i, name := range t.PrimaryIdentifier {
		parts[i] = follow(model, name).Text()
	}
	return strings.Join(parts, "|")
}

// Foresee returns the identifier that [Type.Realize] would give normal properties, and makes nothing else.
func (t *Type) Foresee(properties value.Value, birth Birth) string {
	r := t.realizer(properties, birth)
	for _, name := range t.PrimaryIdentifier {
		r.get(name)
	}
	return t.Identifier(r.model)
}

// follow returns the part of a model at a dotted name, in which * is a list's first item.
func follow(model value.Value, name string) value.Value {
	for key := range strings.SplitSeq(name, ".") {
		if key == "*" {
			model = model.Index(0)
		} else {
			model = model.Get(key)
		}
	}
	return model
}

// Ref returns what Ref gives for a complete model.
func (t *Type) Ref(model value.Value, birth Birth) string {
	return strings.Trim((&realizer{t: t, birth: birth, model: model}).get(formatRef).Text(), "|")
}

// ARN returns the ARN of a complete model, also for types that have no such attribute.
func (t *Type) ARN(model value.Value, birth Birth) string {
	return (&realizer{t: t, birth: birth, model: model}).get(formatARN).Text()
}

// AttributeValues returns every attribute of a model by its Fn::GetAtt name. One
// that does not apply to this resource is empty.
func (t *Type) AttributeValues(model value.Value) value.Value {
	entries := make([]value.Entry, len(t.attributes))
	for i, name := range t.attributes {
		found := follow(model, name)
		if found.IsAbsent() {
			if s := t.root.at(strings.Split(name, ".")); s != nil && s.kinds == list {
				found = value.List()
			} else {
				found = value.String("")
			}
		}
		entries[i] = value.Pair(name, found)
	}
	if prefix := t.AttributesUnder(); prefix != "" {
		for _, entry := range model.Get(prefix).Entries() {
			entries = append(entries, value.Pair(prefix+"."+entry.Key, entry.Value))
		}
	}
	return value.Map(entries...)
}

// realizer fills a model on demand, so that formats may refer to each other in any order.
type realizer struct {
	t     *Type
	birth Birth
	model value.Value
	busy  []string
	// zone numbers the item that is being spelt.
	zone int
}

func (r *realizer) get(name string) value.Value {
	if found := follow(r.model, name); !found.IsAbsent() || slices.Contains(r.busy, name) {
		return found
	}
	if name == r.t.NameProperty && r.t.formats[name] == nil {
		return value.String(r.birth.Name)
	}
	path := strings.Split(name, ".")
	r.busy = append(r.busy, name)
	made := r.generate(name, r.t.root.at(path))
	r.busy = r.busy[:len(r.busy)-1]
	if !made.IsAbsent() && name != formatRef && name != formatARN {
		r.model = r.model.WithPath(path, made)
	}
	return made
}

func (r *realizer) generate(name string, s *shape) value.Value {
	formats := r.t.formats[name]
	if formats == nil && !r.t.isReadOnly(name) {
		return value.Value{}
	}
	random := &rng{seed: r.birth.Token, purpose: name}
	if formats == nil {
		return r.sample(name, s, random, 0)
	}
	for _, f := range formats {
		if f.applies(r.model) {
			return r.spellEach(name, f, s, random)
		}
	}
	return value.Value{}
}

// spellEach spells a value once, or else for each item of the property that it goes with.
func (r *realizer) spellEach(name string, f format, s *shape, random *rng) value.Value {
	spelt := r.spell(f, s, random)
	if per := r.t.facts.words("per"); len(per) > 0 && slices.Contains(per[1:], name) {
		for r.zone = 1; r.zone < r.model.Get(per[0]).Len(); r.zone++ {
			spelt = spelt.Append(r.spell(f, s, random).Items()...)
		}
		r.zone = 0
	}
	return spelt
}

func (r *realizer) spell(f format, s *shape, random *rng) value.Value {
	spelt := expand(f.text, func(variable string) string { return r.variable(variable, random) })
	if f.guess && !s.accepts(spelt) {
		if matching, ok := random.matching(s); ok {
			spelt = r.localized(matching, s)
		}
	}
	if s != nil && s.kinds == list {
		return value.Strings(strings.FieldsFunc(spelt, func(c rune) bool { return c == ',' })...)
	}
	return s.coerce(value.String(spelt))
}

// localized puts the resource's own partition, region and account into an ARN made from a pattern.
func (r *realizer) localized(arn string, s *shape) string {
	fields := strings.SplitN(arn, ":", 6)
	if len(fields) < 6 || fields[0] != "arn" {
		return arn
	}
	scope := r.birth.Scope
	for i, own := range []string{1: scope.Partition(), 3: scope.Region, 4: scope.Account} {
		if was := fields[i]; own != "" && (was != "" || i == 1) {
			if fields[i] = own; !s.accepts(strings.Join(fields, ":")) {
				fields[i] = was
			}
		}
	}
	return strings.Join(fields, ":")
}

func (r *realizer) variable(variable string, random *rng) string {
	name, modifier, _ := strings.Cut(variable, "|")
	switch scope := r.birth.Scope; name {
	case "Partition":
		return scope.Partition()
	case "Region":
		return scope.Region
	case "Zone":
		return scope.Region + string(rune('a'+r.zone%26))
	case "Account":
		return scope.Account
	case "URLSuffix":
		return scope.URLSuffix()
	case "Now":
		return r.birth.Time.UTC().Format("2006-01-02T15:04:05.000Z")
	case "Epoch":
		return strconv.FormatInt(r.birth.Time.Unix(), 10)
	case "Serial":
		return strconv.Itoa(r.birth.Earlier + 1)
	}
	if text, ok := random.variable(name); ok {
		return text
	}
	spelt := r.birth.Name
	if name != "Generated" {
		spelt = r.get(name).Text()
	}
	return modified(spelt, modifier)
}

// sample returns a plausible value for a shape that has no format.
func (r *realizer) sample(name string, s *shape, random *rng, depth int) value.Value {
	name = name[strings.LastIndex(name, ".")+1:]
	switch {
	case s == nil || depth > 3:
		return value.Value{}
	case s.enum != nil:
		settled := overrides()["*"].words("settled")
		i := slices.IndexFunc(s.enum, func(e string) bool { return slices.Contains(settled, strings.ToUpper(e)) })
		return s.coerce(value.String(s.enum[max(i, 0)]))
	case s.kinds&list != 0:
		if s.items == nil || s.items.kinds != text {
			return value.List()
		}
		// How many AWS gives is not known, and a template may pick one for each of three zones.
		singular, items := strings.Replace(strings.TrimSuffix(strings.TrimSuffix(name, "List"), "s"), "Addresse", "Address", 1), value.List()
		for range int(min(s.count.max, 3)) {
			if item := r.sample(singular, s.items, random, depth+1); item.Text() != "" && (s.items.enum == nil || items.Len() == 0) {
				items = items.Append(item)
			}
		}
		return items
	case s.kinds&object != 0:
		var entries []value.Entry
		for _, key := range s.keys() {
			entries = append(entries, value.Pair(key, r.sample(key, s.properties[key], random, depth+1)))
		}
		return value.Map(entries...)
	case s.allows(text):
		return r.spell(format{text: r.t.guess(name, s), guess: true}, s, random)
	case s.allows(boolean):
		return value.Bool(false)
	case strings.HasSuffix(name, "Port") && s.size.min <= 443 && s.size.max >= 443:
		return value.Int(443)
	case strings.Contains(name, "Version") || strings.Contains(name, "Revision"):
		return value.Int(1)
	}
	return value.Number(decimal(min(max(s.size.min, 0), s.size.max)))
}
