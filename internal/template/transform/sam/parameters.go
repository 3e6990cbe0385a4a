package sam

import (
	"strings"

	"formwork/internal/template"
	"formwork/internal/value"
)

// parameter returns the value of a parameter or pseudo parameter, absent if the
// transform does not know it. The value takes the place of the reference to it.
func (t *transformer) parameter(name string, reference value.Value) value.Value {
	switch name {
	case "AWS::Region":
		return when(t.Region != "", reference.WithText(t.Region))
	case "AWS::Partition":
		return reference.WithText(t.Partition)
	}
	declaration := t.document.Get("Parameters", name)
	v := given(declaration.Get("Default"))
	if supplied, ok := t.Parameters[name]; ok {
		v = str(supplied)
	}
	switch kind := declaration.Get("Type").Text(); {
	case v.IsAbsent():
		return v
	case v.IsScalar() && strings.HasPrefix(kind, "AWS::SSM::Parameter::Value"):
		// This is the name of the value, which only CloudFormation can read.
		return value.Value{}
	case v.IsScalar() && (kind == "CommaDelimitedList" || strings.HasPrefix(kind, "List<")):
		items := strings.Split(v.Text(), ",")
		for i, item := range items {
			items[i] = strings.TrimSpace(item)
		}
		v = value.Strings(items...)
	}
	t.limits.spend(t.limits.read, v)
	if declaration.Get("NoEcho").IsTrue() {
		v = v.Secret()
	}
	return v.At(reference.Range()).From(value.Origin{Kind: value.FromParameter, Name: name, At: reference.Range()})
}

// resolve puts the values of parameters in place of each Ref and each variable of a
// Fn::Sub that names one. SAM does so only where it needs the value, as for a hash.
func (s *source) resolve(v value.Value) value.Value {
	return v.Rewrite(func(part value.Value) value.Value {
		switch {
		case !isCall(part):
			return part
		case part.Has("Ref"):
			return s.parameter(part.Get("Ref").Text(), part).Or(part)
		}
		var inputs []value.Value
		return replaceVariables(part, func(name string) (string, bool) {
			v := s.parameter(name, part)
			if v.IsList() || v.IsMap() {
				s.failStructure(part, "Invalid Fn::Sub variable value %s. Fn::Sub expects all variables to be strings.", v)
			}
			inputs = append(inputs, v)
			return v.Text(), v.IsScalar()
		}).DerivedFrom(inputs...)
	})
}

// lookUp is resolve for the few settings in which SAM also follows Fn::FindInMap.
func (s *source) lookUp(v value.Value) value.Value {
	return s.resolve(v).Rewrite(func(part value.Value) value.Value {
		if keys := part.Get("Fn::FindInMap"); isCall(part) && keys.IsList() && keys.Len() == 3 {
			found := s.document.Get("Mappings").Get(keys.Texts()...)
			s.limits.spend(s.limits.read, found)
			return found.Or(part).DerivedFrom(keys.Items()...)
		}
		return part
	})
}

// replaceVariables rewrites the ${variables} of a Fn::Sub, other than those that it
// defines itself. Any other value is returned as it is.
func replaceVariables(call value.Value, replace func(name string) (string, bool)) value.Value {
	arguments := call.Get("Fn::Sub")
	pattern, variables := template.SubArguments(arguments)
	if !pattern.IsString() {
		return call
	}
	var rewritten strings.Builder
	for rest := pattern.Text(); rest != ""; {
		literal, opened, _ := strings.Cut(rest, "${")
		name, after, complete := strings.Cut(opened, "}")
		if !complete {
			rewritten.WriteString(rest)
			break
		}
		replacement := "${" + name + "}"
		if !variables.Has(name) {
			if replaced, ok := replace(name); ok {
				replacement = replaced
			}
		}
		rewritten.WriteString(literal + replacement)
		rest = after
	}
	if rewritten.String() == pattern.Text() {
		return call
	}
	pattern = pattern.WithText(rewritten.String())
	if arguments.IsList() {
		pattern = arguments.WithItems(append([]value.Value{pattern}, arguments.Items()[1:]...))
	}
	return call.With("Fn::Sub", pattern)
}
