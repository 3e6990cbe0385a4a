package openapi

import (
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"formwork/internal/aws/pattern"
	"formwork/internal/value"
)

// MaxSchemaSteps bounds how many schemas a body is held to, since references may go round or fan out.
const MaxSchemaSteps = 1_000_000

// Conforms reports whether a body fits one of an API's models, which are JSON Schemas of draft 4.
// It ignores format. A body that takes more than [MaxSchemaSteps] does not fit.
func Conforms(body value.Value, model string, models map[string]value.Value) bool {
	v := validation{models: models, patterns: map[string]pattern.Pattern{}}
	return v.fits(body, models[model], models[model]) && v.steps <= MaxSchemaSteps
}

type validation struct {
	models       map[string]value.Value
	patterns     map[string]pattern.Pattern
	steps, depth int
}

// fits holds data to a schema that is a part of root.
func (v *validation) fits(data, schema, root value.Value) bool {
	if v.steps++; v.depth > 4*value.MaxDepth {
		v.steps += MaxSchemaSteps
	}
	if v.steps > MaxSchemaSteps {
		return false
	}
	v.depth++
	defer func() { v.depth-- }()
	if ref := schema.Get("$ref").Text(); ref != "" {
		// What is not in the model itself is another model, by its URL or its place in an imported definition.
		if local := root.Follow(SplitPath(strings.TrimPrefix(ref, "#"))); strings.HasPrefix(ref, "#") && local.IsMap() {
			return v.fits(data, local, root)
		}
		return v.fits(data, v.models[path.Base(ref)], v.models[path.Base(ref)])
	}
	fitting := func(keyword string) (count int) {
		for _, other := range schema.Get(keyword).Items() {
			if v.fits(data, other, root) {
				count++
			}
		}
		return count
	}
	switch types := schema.Get("type"); {
	case !types.IsAbsent() && !slices.ContainsFunc(append(types.Texts(), types.Text()), func(name string) bool { return isOfType(data, name) }),
		schema.Has("enum") && !slices.ContainsFunc(schema.Get("enum").Items(), func(item value.Value) bool { return isSame(item, data) }),
		fitting("allOf") != schema.Get("allOf").Len(), schema.Has("anyOf") && fitting("anyOf") == 0, schema.Has("oneOf") && fitting("oneOf") != 1,
		schema.Has("not") && v.fits(data, schema.Get("not"), root):
		return false
	case data.IsMap():
		return v.objectFits(data, schema, root)
	case data.IsList():
		return v.arrayFits(data, schema, root)
	case data.IsString():
		return isBetween(utf8.RuneCountInString(data.Text()), schema, "Length") && v.matches(schema.Get("pattern").Text(), data.Text())
	}
	return data.Kind() != value.KindNumber || numberFits(numberOf(data), schema)
}

func (v *validation) matches(expression, text string) bool {
	if _, isCompiled := v.patterns[expression]; !isCompiled {
		v.patterns[expression] = pattern.Compile(expression)
	}
	return v.patterns[expression].Test(text) == pattern.Accepted
}

// allows is fits for a keyword that may also be a boolean.
func (v *validation) allows(data, schema, root value.Value) bool {
	return schema.Text() != "false" && v.fits(data, schema, root)
}

func (v *validation) objectFits(data, schema, root value.Value) bool {
	lacks := func(names value.Value) bool {
		return slices.ContainsFunc(names.Texts(), func(name string) bool { return !data.Has(name) })
	}
	for _, entry := range data.Entries() {
		var schemas []value.Value
		if own := schema.Get("properties", entry.Key); !own.IsAbsent() {
			schemas = append(schemas, own)
		}
		for _, patterned := range schema.Get("patternProperties").Entries() {
			if v.matches(patterned.Key, entry.Key) {
				schemas = append(schemas, patterned.Value)
			}
		}
		if schemas == nil {
			schemas = append(schemas, schema.Get("additionalProperties"))
		}
		dependency := schema.Get("dependencies", entry.Key)
		if slices.ContainsFunc(schemas, func(each value.Value) bool { return !v.allows(entry.Value, each, root) }) ||
			lacks(dependency) || dependency.IsMap() && !v.fits(data, dependency, root) {
			return false
		}
	}
	return !lacks(schema.Get("required")) && isBetween(data.Len(), schema, "Properties")
}

func (v *validation) arrayFits(data, schema, root value.Value) bool {
	seen := map[string]bool{}
	for i, item := range data.Items() {
		own := schema.Get("items")
		if own.IsList() {
			own = own.Index(i).Or(schema.Get("additionalItems"))
		}
		if !v.allows(item, own, root) {
			return false
		}
		if schema.Get("uniqueItems").IsTrue() {
			if seen[item.JSON()] {
				return false
			}
			seen[item.JSON()] = true
		}
	}
	return isBetween(data.Len(), schema, "Items")
}

func numberFits(n float64, schema value.Value) bool {
	least, most, step := numberOf(schema.Get("minimum")), numberOf(schema.Get("maximum")), numberOf(schema.Get("multipleOf"))
	// No comparison holds for the NaN of a keyword that is left out.
	isOut := n < least || n > most || n == least && schema.Get("exclusiveMinimum").IsTrue() || n == most && schema.Get("exclusiveMaximum").IsTrue() ||
		math.Abs(n/step-math.Round(n/step)) > 1e-9
	return !isOut
}

func numberOf(v value.Value) float64 {
	if n, err := strconv.ParseFloat(v.Text(), 64); err == nil || math.IsInf(n, 0) {
		return n
	}
	return math.NaN()
}

func isBetween(size int, schema value.Value, of string) bool {
	return size >= schema.Get("min"+of).IntOr(0) && size <= schema.Get("max"+of).IntOr(math.MaxInt)
}

func isSame(a, b value.Value) bool { return a.Kind() == b.Kind() && value.Equal(a, b) }

func isOfType(data value.Value, name string) bool {
	switch data.Kind() {
	case value.KindNumber:
		return name == "number" || name == "integer" && !strings.ContainsAny(data.Text(), ".eE")
	case value.KindString:
		return name == "string"
	case value.KindBool:
		return name == "boolean"
	case value.KindList:
		return name == "array"
	case value.KindMap:
		return name == "object"
	}
	return name == "null"
}
