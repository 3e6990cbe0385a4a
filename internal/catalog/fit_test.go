package catalog

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"formwork/internal/value"
)

// link says that a property is meant to take a value of another type.
type link struct {
	taker *Type
	path  value.Path
	giver *Type
	// names are the giver's properties and formats, of which one must fit.
	names []string
}

func (l link) String() string {
	return strings.ReplaceAll(l.taker.Name+" "+strings.Join(l.path, ".")+" "+l.giver.Name, "AWS::", "")
}

// statedLinks returns the relationships in AWS's schemas.
func statedLinks(t *testing.T) (links []link) {
	text, err := os.ReadFile("testdata/relationships.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		words := strings.Fields(line)
		taker, takerExists := New().Type("AWS::" + words[0])
		if giver, exists := New().Type("AWS::" + words[2]); exists && takerExists {
			links = append(links, link{taker, strings.Split(words[1], "."), giver, words[3:]})
		}
	}
	return links
}

// linksByName pairs a property such as ApplicationId with the Application of its own service.
func linksByName(taker *Type, s *shape, path value.Path) (links []link) {
	const deepest = 4
	if s.items != nil && len(path) <= deepest {
		return linksByName(taker, s.items, path.Child("*"))
	}
	for _, key := range s.keys() {
		if len(path) < deepest && !taker.readOnly.cover(path.Child(key)...) {
			links = append(links, linksByName(taker, s.properties[key], path.Child(key))...)
		}
	}
	if len(path) == 0 || s.kinds != text {
		return links
	}
	name := strings.TrimSuffix(strings.Join(path, "."), ".*")
	name = strings.TrimSuffix(name[strings.LastIndex(name, ".")+1:], "s")
	for _, suffix := range []string{"Id", "Arn", "ARN", "Name", "Identifier"} {
		stem, ok := strings.CutSuffix(name, suffix)
		if !ok {
			continue
		}
		if giver, exists := New().Type("AWS::" + taker.Service() + "::" + stem); exists && giver != taker {
			links = append(links, link{taker, path, giver, giver.namesFor(stem, suffix)})
		}
	}
	return links
}

// namesFor returns what a template would read from a resource for a property such as ApplicationId.
func (t *Type) namesFor(stem, suffix string) []string {
	if suffix == "Identifier" {
		return append([]string{formatRef}, t.attributes...)
	}
	for _, name := range slices.Concat(t.attributes, []string{t.NameProperty}) {
		if strings.EqualFold(name, stem+suffix) || strings.EqualFold(name, suffix) && !t.IsRef(name) {
			return []string{name}
		}
	}
	if strings.EqualFold(suffix, "Arn") {
		return []string{formatARN}
	}
	return []string{formatRef}
}

// world has one resource of each type, which refers to the others as a template's would.
type world struct {
	links            map[*Type][]link
	models           map[*Type]value.Value
	stack, logicalID string
}

func (w world) birth(t *Type) Birth {
	birth := testBirth(t.Name)
	birth.Name = t.GenerateName(w.stack, w.logicalID, t.Name)
	return birth
}

func (w world) model(t *Type) value.Value {
	if model, ok := w.models[t]; ok {
		return model
	}
	properties := t.Normalize(t.Skeleton(w.birth(t)))
	if t.Service() == "ImageBuilder" && properties.Has("Version") {
		properties = properties.With("Version", value.String("1.0.0")) // no schema says that it has three parts
	}
	w.models[t] = t.Realize(properties, w.birth(t)) // for a cycle of links
	for _, l := range w.links[t] {
		if given, fits := w.given(l); fits && given != "" && properties.Get(l.path...).IsString() {
			properties = properties.WithPath(l.path, value.String(given))
		}
	}
	w.models[t] = t.Realize(properties, w.birth(t))
	return w.models[t]
}

// given returns a link's value. It is "" if the template of the giver has to choose it.
func (w world) given(l link) (given string, fits bool) {
	model, s := w.model(l.giver), l.taker.root.at(l.path)
	if s != nil && l.taker != l.giver {
		stated := *s
		stated.issued, s = nil, &stated // as validation has it
	}
	for _, name := range l.names {
		spelt := follow(model, name).Text()
		switch {
		case name == formatRef:
			spelt = l.giver.Ref(model, w.birth(l.giver))
		case name == formatARN:
			spelt = l.giver.ARN(model, w.birth(l.giver))
		case slices.Contains(l.giver.root.required, name):
			return "", true
		}
		if spelt != "" && s.accepts(spelt) {
			return spelt, true
		}
		given = cmp.Or(given, spelt)
	}
	return given, given == ""
}

func (s *shape) limits() string {
	if s == nil {
		return ""
	}
	return fmt.Sprintf("%s %v ", s.pattern, s.length) + s.issued.limits()
}

var (
	longStackName = "My-" + strings.Repeat("Stack-1", 18)[:125]
	longLogicalID = strings.Repeat("Logical1", 32)[:255]
)

// allLinks also links each generated attribute to itself, since its own schema and API say what it looks like.
func allLinks(t *testing.T) []link {
	all := statedLinks(t)
	for _, name := range New().Names() {
		typ, _ := New().Type(name)
		all = append(all, slices.DeleteFunc(linksByName(typ, typ.root, nil), func(guessed link) bool {
			return slices.ContainsFunc(all, func(l link) bool { return l.taker == typ && slices.Equal(l.path, guessed.path) })
		})...)
		for _, attribute := range typ.attributes {
			if typ.formats[attribute] != nil {
				all = append(all, link{typ, strings.Split(attribute, "."), typ, []string{attribute}})
			}
		}
	}
	return all
}

func TestValuesFitThePropertiesThatTakeThem(t *testing.T) {
	links, all := map[*Type][]link{}, allLinks(t)
	for _, l := range all {
		if l.giver != l.taker {
			links[l.taker] = append(links[l.taker], l)
		}
	}
	if t.Logf("%d links", len(all)); len(all) < 2000 {
		t.Fatal("too few")
	}
	excused := readMisfits(t)
	for _, names := range [][2]string{{"my-stack", "Thing"}, {"S", "9"}, {longStackName, longLogicalID}} {
		w := world{links, map[*Type]value.Value{}, names[0], names[1]}
		for _, l := range all {
			given, fits := w.given(l)
			if _, isExcused := excused[l.String()]; !fits && !isExcused {
				s := l.taker.root.at(l.path)
				t.Errorf("%s %s: %q does not fit %s", l, l.names[0], given, s.limits())
			} else if !fits {
				excused[l.String()] = true
			}
		}
	}
	for l, isNeeded := range excused {
		if !isNeeded {
			t.Errorf("%s fits, and needs no excuse", l)
		}
	}
}

func readMisfits(t *testing.T) map[string]bool {
	text, err := os.ReadFile("testdata/misfits.txt")
	if err != nil {
		t.Fatal(err)
	}
	excused := map[string]bool{}
	for line := range strings.Lines(string(text)) {
		if words := strings.Fields(line); len(words) > 0 && words[0] != "#" {
			excused[strings.Join(words, " ")] = false
		}
	}
	return excused
}

func TestGeneratedNamesFitTheirProperty(t *testing.T) {
	for _, name := range New().Names() {
		typ, _ := New().Type(name)
		if !typ.needsName(value.Map()) || slices.Contains(typ.root.required, typ.NameProperty) {
			continue
		}
		for _, names := range [][2]string{{"S", "9"}, {longStackName, "A"}, {"s", longLogicalID}, {longStackName, longLogicalID}} {
			generated := typ.GenerateName(names[0], names[1], name)
			if s := typ.root.properties[typ.NameProperty]; !s.accepts(generated) || len(generated) > typ.naming.limit {
				t.Errorf("%s: %s %q does not fit %s", name, typ.NameProperty, generated, s.limits())
			}
		}
	}
}
