package transform

import (
	"slices"

	"formwork/internal/diag"
	"formwork/internal/template/transform/sam"
	"formwork/internal/value"
)

func (p *pipeline) serverless(document value.Value) (value.Value, diag.Findings) {
	values := map[string]string{}
	for _, parameter := range p.Parameters {
		if parameter.Given.IsScalar() {
			values[parameter.Key] = parameter.Given.Text()
		}
	}
	return sam.Transform(document, sam.Input{Region: p.Stack.Region, Partition: p.Stack.Partition(), Parameters: values})
}

// suppliedKey is the parameter in which packaging hands SAM's transform the properties that it has worked out.
const suppliedKey = "FormworkPackaged"

// Supplying returns a call of SAM's transform that first sets some properties, which are given by logical id.
func Supplying(properties value.Value) value.Value {
	return value.Map(value.Pair("Name", value.String(Serverless)), value.Pair("Parameters", value.Map(value.Pair(suppliedKey, properties))))
}

func supply(document, supplied value.Value) value.Value {
	if supplied.IsAbsent() {
		return document
	}
	resources := slices.Clone(document.Get("Resources").Entries())
	for i, resource := range resources {
		if properties := supplied.Get(resource.Key); properties.IsMap() {
			resources[i].Value = overlaid(resource.Value, value.Map(value.Pair("Properties", properties)), resource.KeyAt)
		}
	}
	return document.With("Resources", document.Get("Resources").WithEntries(resources))
}

// overlaid merges maps at every depth. What is new gets the place of what it replaces, or else of its resource.
func overlaid(written, over value.Value, at diag.Range) value.Value {
	if !written.IsMap() || !over.IsMap() {
		return placeLike(over, written, at)
	}
	for _, entry := range over.Entries() {
		written = written.With(entry.Key, overlaid(written.Get(entry.Key), entry.Value, at))
	}
	return written
}
