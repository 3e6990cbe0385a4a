package template

import (
	"slices"
	"strings"

	"formwork/internal/value"
)

// throughModules rewrites what refers to a resource inside a module, as in Ref: NetworkVpc or Ref: Network.Vpc,
// to an attribute of the module itself. What a module holds is not known here.
func throughModules(document value.Value) value.Value {
	resources := document.Get("Resources")
	modules := slices.DeleteFunc(slices.Clone(resources.Entries()), func(resource value.Entry) bool {
		return !strings.HasSuffix(resource.Value.Get("Type").Text(), "::MODULE")
	})
	if len(modules) == 0 || len(modules) > MaxResources {
		return document
	}
	// split returns an empty module if a name is not inside one.
	split := func(name string) (module, inner string) {
		if head, _, _ := strings.Cut(name, "."); !resources.Has(head) && !document.Get("Parameters").Has(head) || resources.Has(head) && head != name {
			for _, each := range modules {
				if rest, isInside := strings.CutPrefix(name, each.Key); isInside && (!resources.Has(head) || head == each.Key) {
					return each.Key, strings.TrimPrefix(rest, ".")
				}
			}
		}
		return "", ""
	}
	getAtt := func(call value.Value, name string) value.Value {
		if module, inner := split(name); module != "" {
			return call.WithEntries([]value.Entry{{Key: "Fn::GetAtt", KeyAt: call.Range(), Value: value.Strings(module, inner).At(call.Range())}})
		}
		return call
	}
	dependency := func(name value.Value) value.Value {
		if module, _ := split(name.Text()); module != "" {
			return name.WithText(module)
		}
		return name
	}
	return document.Rewrite(func(part value.Value) value.Value {
		switch function, argument := Call(part); function {
		case "Ref":
			return getAtt(part, argument.Text())
		case "Fn::GetAtt":
			if resource, attribute := GetAttArguments(argument); attribute.IsString() {
				return getAtt(part, resource.Text()+"."+attribute.Text())
			}
		case "Fn::Sub":
			return part.With(function, subThroughModules(argument, split))
		}
		if waits := part.Get("DependsOn"); part.Has("Type") && !waits.IsAbsent() {
			return part.With("DependsOn", dependency(waits).MapChildren(dependency))
		}
		return part
	})
}

func subThroughModules(argument value.Value, split func(name string) (module, inner string)) value.Value {
	text, variables := SubArguments(argument)
	var renames []string
	for part := range SubParts(text.Text()) {
		if module, inner := split(part.Text); part.IsVariable && module != "" && !variables.Has(part.Text) {
			renames = append(renames, "${"+part.Text+"}", "${"+module+"."+inner+"}")
		}
	}
	if renames == nil {
		return argument
	}
	if text = text.WithText(strings.NewReplacer(renames...).Replace(text.Text())); argument.IsList() {
		return argument.WithItems([]value.Value{text, variables})
	}
	return text
}
