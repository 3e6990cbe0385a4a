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
		if t.isOwnARN(name) {
			t.formats[name] = []format{{text: "${" + formatARN + "}", guess: t.formats[formatARN][0].guess}}
		} else if s := t.root.at(path); s == nil || s.allows(text) && s.enum == nil && s.kinds&(list|object) == 0 {
			t.formats[name] = []format{{text: t.guess(path[len(path)-1], s), guess: true}}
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
	t.numbered = t.mentions(formatARN, "Serial")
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

func isScopeVariable(name string) bool {
	return name == "Partition" || name == "Region" || name == "Account" || name == "URLSuffix" || name == "Zone"
}

// isOwnARN reports whether a read-only property holds the ARN of the resource itself.
func (t *Type) isOwnARN(name string) bool {
	stem, ok := strings.CutSuffix(strings.ToLower(name), "arn")
	short := strings.ToLower(t.shortName())
	return ok && (strings.HasSuffix(short, stem) || strings.HasSuffix(stem, short) || stem == "resource" ||
		slices.Equal(t.PrimaryIdentifier, []string{name}))
}

// own returns a variable for the resource's own name or id, whichever is preferred and exists.
func (t *Type) own(preferName bool) string {
	id := ""
	for _, name := range slices.Concat([]string{t.shortName() + "Id", "Id"}, t.PrimaryIdentifier) {
		if t.isReadOnly(name) && !t.isOwnARN(name) && !t.mentions(name, formatARN) {
			id = name
			break
		}
	}
	if preferName {
		return "${" + cmp.Or(t.NameProperty, id, "uuid") + "}"
	}
	return "${" + cmp.Or(id, "uuid") + "}"
}

func (t *Type) mentions(name, variable string) bool {
	return slices.ContainsFunc(t.formats[name], func(f format) bool {
		return strings.Contains(f.text, variable) && slices.Contains(f.variables(), variable)
	})
}

// arnFormat turns the variables of an ARN template, which are IAM's, into the type's own.
func (t *Type) arnFormat(template string) format {
	if template == "" {
		return format{text: t.arnPrefix() + kebab(t.shortName()) + "/" + t.own(len(t.key) > 0), guess: true}
	}
	left := strings.Count(template, "${")
	return format{text: expand(template, func(variable string) string {
		left--
		known := func(name string) bool {
			return name == t.NameProperty || !t.isOwnARN(name) && (t.isReadOnly(name) || slices.Contains(t.root.required, name))
		}
		stem := strings.TrimSuffix(strings.TrimSuffix(variable, "Id"), "Name")
		switch {
		case isScopeVariable(variable) || known(variable):
			return "${" + variable + "}"
		case strings.HasSuffix(variable, "WithPath"):
			return "${Path|relative}" + t.own(true)
		case left == 0:
			return t.own(strings.Contains(variable, "Name") || len(t.key) > 0)
		}
		for _, suffix := range []string{"Id", "Name", "Identifier", "Arn", ""} {
			if known(stem+suffix) && stem+suffix != "" {
				return "${" + stem + suffix + "|last}"
			}
		}
		return "${lower:10}"
	})}
}

func (t *Type) arnPrefix() string {
	return "arn:${Partition}:" + t.arnService + ":${Region}:${Account}:"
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

// guess returns the format of a read-only text for which no fact gives one, going by its name.
func (t *Type) guess(name string, s *shape) string {
	ends := func(suffixes ...string) bool {
		return slices.ContainsFunc(suffixes, func(suffix string) bool {
			return strings.HasSuffix(name, suffix) || strings.HasSuffix(name, strings.ToUpper(suffix)) ||
				strings.EqualFold(name, suffix) || len(suffix) > 6 && strings.HasSuffix(strings.ToLower(name), strings.ToLower(suffix))
		})
	}
	host := "${lower:12}." + t.arnService + ".${Region}.${URLSuffix}"
	for _, referent := range referents() {
		if ends(referent.Suffixes[0]) || demands()[name+"s"].Type == referent.Type {
			return referent.Prefix + "${hex:17}"
		}
	}
	switch {
	case ends("Reason", "Message", "Description"):
		return ""
	case ends("RoleArn"):
		return "arn:${Partition}:iam::${Account}:role/${mixed:12}"
	case ends("SecretArn"):
		return "arn:${Partition}:secretsmanager:${Region}:${Account}:secret:${lower:12}-${mixed:6}"
	case ends("KeyArn"):
		return "arn:${Partition}:kms:${Region}:${Account}:key/${uuid}"
	case ends("TopicArn"):
		return "arn:${Partition}:sns:${Region}:${Account}:${mixed:12}"
	case ends("Arn"):
		return t.arnPrefix() + kebab(name[:len(name)-len("Arn")]) + "/${uuid}"
	case s != nil && s.format == "date-time" || ends("Time", "At", "Date", "Timestamp", "Created", "Modified", "On"):
		return "${Now}"
	case ends("AccountId", "OwnerId", "Owner", "Account"):
		return "${Account}"
	case ends("Region"):
		return "${Region}"
	case ends("AvailabilityZone"):
		return "${Region}a"
	case ends("HostedZoneId"):
		return "Z${upper:13}"
	case ends("Url", "Uri"):
		return "https://" + host
	case ends("Ipv6Address"):
		return "2600:1f18:${hex:4}::${hex:4}"
	case ends("Ip", "IpAddress", "Ipv4Address"):
		return "10.0.${octet}.${octet}"
	case ends("Endpoint", "DnsName", "DomainName", "Dns", "Address", "Hostname", "Domain"):
		return host
	case ends("Port"):
		return "443"
	case ends("Status", "State"):
		return "ACTIVE"
	case ends("Version", "VersionNumber", "Revision"):
		return "1"
	case ends("Name") && t.NameProperty != "":
		return "${" + t.NameProperty + "}"
	case ends("Name"):
		return "${Generated}"
	case ends("Id") && t.Service() == "EC2":
		return initials(t.shortName()) + "-${hex:17}"
	}
	return "${uuid}"
}

// initials turns TrafficMirrorFilter into tmf, as EC2 does for most of its ids.
func initials(name string) (letters string) {
	for word := range strings.SplitSeq(kebab(name), "-") {
		letters += word[:1]
	}
	return letters
}
