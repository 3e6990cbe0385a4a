package states

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"formwork/internal/value"
)

// Diagnostic is a problem as Step Functions' API shows it.
type Diagnostic struct{ Code, Message, Location string }

// Placeholders returns each placeholder of some DefinitionSubstitutions, followed by its text.
func Placeholders(substitutions value.Value) (pairs []string) {
	for _, entry := range substitutions.Entries() {
		pairs = append(pairs, "${"+entry.Key+"}", entry.Value.Text())
	}
	return pairs
}

// Diagnose returns what is wrong with a definition, in Step Functions' words where those are known.
func Diagnose(definition string, isExpress bool) (all []Diagnostic) {
	const schema = "SCHEMA_VALIDATION_FAILED"
	if strings.TrimSpace(definition) == "" {
		return []Diagnostic{{Code: schema, Message: "Definition must be a valid JSON object"}}
	}
	_, problems := Parse(definition, isExpress)
	for i, p := range problems {
		d := Diagnostic{schema, p.Text, p.Path.String()}
		sharesPlace := func(other Problem) bool { return other.field != "" && slices.Equal(other.Path, p.Path) }
		switch {
		case p.Kind == NotJSON:
			message, end := WhyNotJSON(definition)
			d.Code, d.Location = "INVALID_JSON_DESCRIPTION", fmt.Sprintf("[Source: (String)\"%.500s\"; line: %d, column: %d]",
				definition, 1+strings.Count(definition[:end], "\n"), end-strings.LastIndexByte(definition[:end], '\n'))
			d.Message = message + "\n at " + d.Location
		case p.quote != "":
			d.Message, d.Location = p.quote, p.quoteAt.String()
		case p.field != "" && i > 0 && sharesPlace(problems[i-1]):
			all[len(all)-1].Message = strings.Replace(all[len(all)-1].Message, "[", "["+p.field+", ", 1)
			continue
		case p.field != "":
			d.Message = "These fields are required: [" + p.field + "]"
		case p.Kind == MissingTarget || p.Kind == Unreachable:
			d.Code = "MISSING_TRANSITION_TARGET"
		case p.Kind == NoEnd:
			d.Code = "MISSING_END_STATE"
		case p.Kind == DuplicateName:
			d.Code = "DUPLICATE_STATE_NAME"
		case p.Kind == BadJSONata:
			d.Code = "INVALID_JSONATA_EXPRESSION"
		}
		if d.Location == "" {
			d.Location = "/"
		}
		all = append(all, d)
	}
	return all
}

// WhyNotJSON words the commonest mistakes as Step Functions' parser does, and returns where they end.
func WhyNotJSON(text string) (message string, end int) {
	start := len(text) - len(strings.TrimLeftFunc(text, unicode.IsSpace))
	end = len(text) - len(strings.TrimLeftFunc(text[start:], unicode.IsLetter))
	if word := text[start:end]; word != "" && word != "true" && word != "false" && word != "null" {
		return fmt.Sprintf("Unrecognized token '%.256s': was expecting (JSON String, Number, Array, Object or token 'null', 'true' or 'false')", word), end
	}
	if inside, isObject := strings.CutPrefix(text[start:], "{"); isObject {
		if inside = strings.TrimLeftFunc(inside, unicode.IsSpace); inside != "" && inside[0] != '"' && inside[0] != '}' {
			return fmt.Sprintf("Unexpected character ('%c' (code %[1]d)): was expecting double-quote to start field name", inside[0]), len(text) - len(inside) + 1
		}
	}
	_, err := value.ParseJSON(text)
	return fmt.Sprint(err), len(text)
}
