package check

import (
	"maps"
	"slices"
	"strings"

	"formwork/internal/diag"
	"formwork/internal/template"
	"formwork/internal/template/eval"
	"formwork/internal/value"
)

// domain holds the values that are worth trying for a parameter, that of the first trial first.
type domain struct {
	values []string
	// madeUp, unless the parameter has AllowedValues, stands for every value that the template does not mention.
	madeUp *string
}

// usual returns a parameter's value in the first trial.
func (b *branches) usual(parameter *template.Parameter) value.Value {
	return b.first.values[parameter.Name].Or(parameter.Body.Get("Default"))
}

// domainOf returns a parameter's AllowedValues, or else the values that the template compares it with and one more.
func (b *branches) domainOf(name string) *domain {
	if known := b.domains[name]; known != nil {
		return known
	}
	parameter, d := b.outline.Parameter(name), &domain{}
	candidates := parameter.Body.Get("AllowedValues").Texts()
	if candidates == nil {
		d.madeUp = new(b.first.guesses.choose(name, b.first.subject, wish{name: name, parameter: parameter}))
		candidates = append(b.mentioned(name), *d.madeUp)
	}
	for _, candidate := range append([]string{b.usual(parameter).Text()}, candidates...) {
		_, findings := eval.Bind([]*template.Parameter{parameter}, map[string]value.Value{name: value.String(candidate)}, nil)
		if !findings.HasErrors() && !slices.Contains(d.values, candidate) {
			d.values = append(d.values, candidate)
		}
	}
	b.domains[name] = d
	return d
}

// mentioned returns the texts that conditions compare a parameter with, and the keys that they look it up by.
func (b *branches) mentioned(name string) (texts []string) {
	isRef := func(v value.Value) bool { return v.Get("Ref").Text() == name }
	b.outline.Conditions.Walk(func(part value.Value) bool {
		if operands := part.Get("Fn::Equals"); operands.Contains(isRef) {
			for _, operand := range operands.Items() {
				if operand.IsScalar() {
					texts = append(texts, operand.Text())
				}
			}
		}
		if lookup := part.Get("Fn::FindInMap"); isRef(lookup.Index(1)) {
			texts = append(texts, b.outline.Mappings.Get(lookup.Index(0).Text()).Keys()...)
		}
		return true
	})
	return texts
}

// differing returns the parameters to which chosen gives other values than the first trial did.
func (b *branches) differing(chosen assignment) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(chosen)), func(name string) bool { return chosen[name] == b.usual(b.outline.Parameter(name)).Text() })
}

// isInvented reports whether a value is none that the template offers for a parameter.
func (b *branches) isInvented(name, text string) bool {
	madeUp := b.domainOf(name).madeUp
	return madeUp != nil && *madeUp == text && text != b.outline.Parameter(name).Body.Get("Default").Text() && !slices.Contains(b.mentioned(name), text)
}

func (b *branches) valueIn(chosen assignment, name string) string {
	if text, isChosen := chosen[name]; isChosen {
		return text
	}
	return b.usual(b.outline.Parameter(name)).Text()
}

// describe says what some parameters are.
func (b *branches) describe(chosen assignment, names []string, is, and string) string {
	parts := make([]string, len(names))
	for i, name := range names {
		text := b.valueIn(chosen, name)
		if parts[i] = name + is + diag.ShellQuote(text); b.outline.Parameter(name).NoEcho() && text != "" {
			parts[i] = name + is + value.Mask
		}
	}
	return strings.Join(parts, and)
}
