package catalog

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"formwork/internal/value"
)

// Two formats belong to no property.
const (
	formatRef = "@Ref"
	formatARN = "@ARN"
)

// format spells a value from a resource's other values. See overrides.txt.
type format struct {
	text  string
	guard string // "", Property, Property=Value or Property!=Value
	guess bool   // it follows from a name alone, so the schema's pattern overrules it
}

func (f format) applies(model value.Value) bool {
	if f.guard == "" {
		return true
	}
	name, wanted, compares := strings.Cut(f.guard, "=")
	name, negated := strings.CutSuffix(name, "!")
	actual := follow(model, name)
	return !actual.IsAbsent() && (!compares || (actual.Text() == wanted) != negated)
}

// expand replaces each ${variable}. It is os.Expand with one allocation, since every resource is spelt with it.
func expand(text string, lookUp func(variable string) string) string {
	spelt := make([]byte, 0, 256)
	for {
		literal, opened, _ := strings.Cut(text, "${")
		variable, rest, closed := strings.Cut(opened, "}")
		if !closed {
			return string(append(spelt, text...))
		}
		spelt, text = append(append(spelt, literal...), lookUp(variable)...), rest
	}
}

// modified applies what follows the | in a variable.
func modified(spelt, modifier string) string {
	if marker, ok := strings.CutPrefix(modifier, "after"); ok {
		if _, rest, found := strings.Cut(spelt, marker); found {
			return rest
		}
	}
	switch modifier {
	case "last":
		return spelt[strings.LastIndexAny(spelt, "/:")+1:]
	case "host":
		return strings.TrimPrefix(spelt, "https://")
	case "tail":
		return spelt[strings.Index(spelt, "/")+1:]
	case "relative":
		return strings.TrimPrefix(spelt, "/")
	case "parent":
		return spelt[:max(strings.LastIndexAny(spelt, "/:"), 0)]
	case "slug":
		return strings.ToLower(strings.NewReplacer(" ", "-", "_", "-").Replace(spelt))
	case "lower":
		return strings.ToLower(spelt)
	}
	return spelt
}

func (f format) variables() (names []string) {
	expand(f.text, func(variable string) string {
		name, _, _ := strings.Cut(variable, "|")
		names = append(names, name)
		return ""
	})
	return names
}

func (t *Type) loadFormats(extras value.Value) {
	t.loadNaming()
	t.formats = map[string][]format{}
	add := func(name string, args []string) {
		f := format{text: args[0]}
		if len(args) == 3 && args[1] == "if" {
			f.guard = args[2]
		}
		t.formats[name] = append(t.formats[name], f)
	}
	for _, f := range t.facts {
		switch f.kind {
		case "ref":
			add(formatRef, f.args)
		case "arn":
			add(formatARN, f.args)
		case "value":
			if add(f.args[0], f.args[1:]); len(t.formats[f.args[0]]) == 1 {
				t.generated = append(t.generated, dotted(f.args[0])...)
			}
		}
	}
	ref := extras.Get("ref").Texts()
	if ref == nil {
		ref = t.PrimaryIdentifier
	}
	add(formatRef, []string{"${" + strings.Join(ref, "}|${") + "}"})
	t.arnService = cmp.Or(extras.Get("service").Text(), strings.ToLower(t.Service()))
	t.formats[formatARN] = append(t.formats[formatARN], t.arnFormat(extras.Get("arn").Text()))

	for _, path := range t.readOnly {
		name := strings.Join(path, ".")
		if t.formats[name] != nil || slices.Contains(path, "*") {
			continue
		}
		t.generated = append(t.generated, path)
		if t.isLegacyID(name) {
			t.formats[name] = []format{{text: "${" + formatRef + "}"}}
		} else if t.isOwnARN(name) {
			t.formats[name] = []format{{text: "${" + formatARN + "}", guess: t.formats[formatARN][0].guess}}
		} else if s := t.root.at(path); s == nil || s.allows(text) && s.enum == nil && s.kinds&(list|object) == 0 {
			t.formats[name] = t.guesses(path, s)
		}
	}
	if !t.facts.has("ref") {
		t.completeIdentity(ref)
	}
	t.completeIdentity(t.PrimaryIdentifier)
	for _, key := range t.Properties() {
		s := t.root.properties[key]
		// A default with <placeholders> is documentation.
		if text := s.fallback.Text(); text != "" && !strings.Contains(text, "<") && t.formats[key] == nil && !t.writeOnly.cover(key) {
			t.defaults = append(t.defaults, value.Pair(key, s.coerce(s.fallback)))
		}
	}
	if t.key == nil && t.identifiedByName() {
		t.key = []string{t.NameProperty}
	}
	for name := range t.formats {
		t.spellsGenerated = t.spellsGenerated || name != t.NameProperty && t.mentions(name, "Generated")
	}
	t.numbered = slices.ContainsFunc(append([]string{formatARN}, t.PrimaryIdentifier...), func(name string) bool { return t.mentions(name, "Serial") })
	t.namedApart = t.facts.has("unique") && !slices.Equal(t.key, t.PrimaryIdentifier) && !t.identifiedByName()
}

// completeIdentity has the parts of a Ref or an identifier generated, if a template may leave out all of them.
func (t *Type) completeIdentity(parts []string) {
	if slices.ContainsFunc(parts, func(name string) bool {
		return t.isReadOnly(name) || t.formats[name] != nil || slices.Contains(t.root.required, name)
	}) {
		return
	}
	for _, path := range dotted(parts...) {
		name, s := strings.Join(path, "."), t.root.at(path)
		f := format{text: t.guess(path[len(path)-1], s), guess: true}
		if name == t.NameProperty {
			f = format{text: "${Generated}"}
		} else if s != nil && s.enum != nil {
			f = format{text: s.enum[0]}
		}
		t.formats[name], t.generated = []format{f}, append(t.generated, path)
	}
}

// identifiedByName reports whether the identifier follows from the name alone, as most ARNs do.
func (t *Type) identifiedByName() bool {
	var named, varies bool
	var visit func(name string, depth int)
	visit = func(name string, depth int) {
		switch formats := t.formats[name]; {
		case name == t.NameProperty && name != "":
			named = true
		case isScopeVariable(name):
		case formats == nil || depth > 4:
			varies = true
		default:
			for _, variable := range formats[0].variables() {
				visit(variable, depth+1)
			}
		}
	}
	for _, name := range t.PrimaryIdentifier {
		visit(name, 0)
	}
	return named && !varies
}

// isLegacyID reports whether a property is the Id under which an older schema listed the physical id.
func (t *Type) isLegacyID(name string) bool {
	return t.IsRef(name) && !slices.Contains(t.PrimaryIdentifier, name)
}

func isScopeVariable(name string) bool {
	return name == "Partition" || name == "Region" || name == "Account" || name == "URLSuffix" || name == "Zone"
}

func (t *Type) mentions(name, variable string) bool {
	return slices.ContainsFunc(t.formats[name], func(f format) bool {
		return strings.Contains(f.text, variable) && slices.Contains(f.variables(), variable)
	})
}

// kebab turns DBClusterEndpoint into db-cluster-endpoint.
func kebab(name string) string {
	var out strings.Builder
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) &&
			(unicode.IsLower(rune(name[i-1])) || i+1 < len(name) && unicode.IsLower(rune(name[i+1]))) {
			out.WriteByte('-')
		}
		out.WriteRune(unicode.ToLower(r))
	}
	return out.String()
}
