// Package parameters reads the files in which people keep a stack's parameter values:
// the AWS CLI's list, CodePipeline's object, Git sync's deployment file, a JSON or YAML map, and Key=Value lines.
//
// A value is its text as written: 012345670123, 1.10 and yes are not numbers or booleans.
// Any value may be a password, so the source lines that findings quote have them masked.
package parameters

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"formwork/internal/diag"
	"formwork/internal/value"
)

// Code is the code of this package's findings.
const Code diag.Code = "parameter-file"

// Parameter is a key with its value.
type Parameter struct {
	Key   string `json:"key"`
	Value string `json:"value"`
	// UsePrevious asks for the value that the stack has, in place of Value.
	UsePrevious bool `json:"usePrevious,omitempty"`
	// At is where the key is written, if it is in a file.
	At diag.Range `json:"at,omitzero"`
}

// File is what a file sets. Only CodePipeline's form and Git sync's have more than parameters.
type File struct {
	Parameters, Tags []Parameter
	StackPolicy      string
	// Template is the path that a deployment file gives.
	Template Parameter
}

// Parse reads a file in any of the forms, and reports every mistake in it.
func Parse(source *diag.File) (File, diag.Findings) {
	r := &reader{source: source}
	var file File
	switch document := r.document(); {
	case document.IsAbsent():
	case document.IsList():
		file.Parameters = r.list(document, "ParameterKey", "ParameterValue")
	case slices.ContainsFunc(document.Entries(), isSection) || document.Has(templateKey):
		file = r.sections(document)
	default:
		file.Parameters = r.pairs(document)
	}
	r.checkDistinct(file.Parameters)
	r.checkDistinct(file.Tags)
	return file, r.findings
}

var shorthand = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|,)\s*(ParameterKey|ParameterValue|UsePreviousValue|ResolvedValue)\s*=\s*("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')?`)
})

// parseShorthand reads the members of the AWS CLI's form, in any order. A value may be in quotes.
func parseShorthand(text string) map[string]string {
	members, matches := map[string]string{}, shorthand().FindAllStringSubmatchIndex(text, -1)
	if len(matches) == 0 || matches[0][0] > 0 {
		return nil
	}
	for i, match := range matches {
		name, written, escape := text[match[2]:match[3]], text[match[1]:], ","
		if i+1 < len(matches) {
			written = text[match[1]:matches[i+1][0]]
		}
		if quoted := text[max(match[4], 0):max(match[5], 0)]; quoted != "" && written == "" {
			written, escape = quoted[1:len(quoted)-1], quoted[:1]
		} else {
			written = quoted + written
		}
		members[name] = strings.ReplaceAll(written, `\`+escape, escape)
	}
	return members
}

// ParsePair reads Key=Value, or the AWS CLI's ParameterKey=Key,ParameterValue=Value.
func ParsePair(text string) (_ Parameter, valid bool) {
	if members := parseShorthand(text); len(members) > 1 {
		given, hasValue := members["ParameterValue"]
		usePrevious := strings.EqualFold(members["UsePreviousValue"], "true")
		return Parameter{Key: members["ParameterKey"], Value: given, UsePrevious: usePrevious}, members["ParameterKey"] != "" && hasValue != usePrevious
	}
	key, rest, found := strings.Cut(text, "=")
	return Parameter{Key: key, Value: rest}, found && key != ""
}

var word = sync.OnceValue(func() *regexp.Regexp {
	const quoted = `"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`
	return regexp.MustCompile(`^\s*(?:ParameterKey=(\w+),ParameterValue|(` + quoted + `|[^\s="']+))=(` + quoted + `|(?:\\.|\S)*)`)
})

// ParseWords reads pairs that are parted by spaces, as SAM takes them. A key or a value may be in quotes.
func ParseWords(text string) (pairs []Parameter, valid bool) {
	unquoted := func(text string) string {
		if len(text) > 1 && (text[0] == '"' || text[0] == '\'') && text[0] == text[len(text)-1] {
			text = text[1 : len(text)-1]
		}
		return strings.NewReplacer(`\ `, " ", `\"`, `"`, `\'`, "'").Replace(text)
	}
	for strings.TrimSpace(text) != "" {
		match := word().FindStringSubmatch(text)
		if match == nil {
			return nil, false
		}
		pairs, text = append(pairs, Parameter{Key: match[1] + unquoted(match[2]), Value: unquoted(match[3])}), text[len(match[0]):]
	}
	return pairs, true
}

const templateKey = "template-file-path"

type reader struct {
	source   *diag.File
	findings diag.Findings
}

// fail reports a mistake. Past a few, the file is not one of parameters at all.
func (r *reader) fail(at diag.Range, format string, args ...any) {
	const most = 20
	if len(r.findings) < most {
		at.Width = 0
		r.findings.Add(diag.Errorf(Code, r.quote(at), format, args...))
	}
}

// quote returns a range whose line shows only punctuation, what the range covers, and
// the first word if more follow it.
func (r *reader) quote(at diag.Range) diag.Range {
	isSeparator := func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune("=:,\"'`{}[]-", c) }
	line := []rune(r.source.Line(at.Line))
	inKey := len(strings.FieldsFunc(string(line), isSeparator)) > 1
	for i, c := range line {
		switch column := int32(i + 1); {
		case isSeparator(c):
			inKey = inKey && (i == 0 || isSeparator(line[i-1]))
		case !inKey && (column < at.Column || column >= at.Column+at.Width):
			line[i] = '*'
		}
	}
	at.File = diag.Excerpt(r.source.Name, at.Line, string(line))
	return at
}

// isSection tells CodePipeline's object from a map that has a parameter named Tags.
func isSection(entry value.Entry) bool {
	isListOfMaps := entry.Value.Index(0).IsMap()
	return slices.Contains([]string{"parameters", "tags", "stackpolicy"}, strings.ToLower(entry.Key)) && (entry.Value.IsMap() || isListOfMaps)
}

func (r *reader) sections(document value.Value) (file File) {
	for _, entry := range document.Entries() {
		switch section := entry.Value; strings.ToLower(entry.Key) {
		case "parameters":
			file.Parameters = slices.Concat(r.pairs(section), r.list(section, "ParameterKey", "ParameterValue"))
		case "tags":
			file.Tags = slices.Concat(r.pairs(section), r.list(section, "Key", "Value"))
		case templateKey:
			file.Template = Parameter{Key: entry.Key, Value: r.text(entry.Key, section), At: r.quote(section.Range())}
		case "stackpolicy":
			file.StackPolicy = section.JSON()
		default:
			r.fail(entry.KeyAt, "formwork reads Parameters, Tags and StackPolicy from such a file, not %s; take that out", entry.Key)
		}
	}
	return file
}

func (r *reader) pairs(document value.Value) (list []Parameter) {
	for _, entry := range document.Entries() {
		list = append(list, Parameter{Key: entry.Key, Value: r.text(entry.Key, entry.Value), At: entry.KeyAt})
	}
	return list
}

// list reads maps of a key and a value, or Key=Value strings.
func (r *reader) list(document value.Value, keyMember, valueMember string) (list []Parameter) {
	for _, item := range document.Items() {
		key := item.Get(keyMember)
		parameter, isPair := ParsePair(item.Text())
		usePrevious := item.Get("UsePreviousValue").IsTrue()
		switch unknown := item.Without(keyMember, valueMember, "UsePreviousValue", "ResolvedValue").Entries(); {
		case isPair:
			parameter.At = item.Range().WithWidth(int32(len(parameter.Key)))
		case len(unknown) > 0:
			r.fail(unknown[0].KeyAt, "an item has %s and %s, not %s", keyMember, valueMember, unknown[0].Key)
			continue
		case key.Text() == "" || item.Has(valueMember) == usePrevious:
			r.fail(item.Range(), "an item needs %s, and either %s or UsePreviousValue", keyMember, valueMember)
			continue
		case usePrevious:
			parameter = Parameter{Key: key.Text(), UsePrevious: true, At: key.Range()}
		default:
			parameter = Parameter{Key: key.Text(), Value: r.text(key.Text(), item.Get(valueMember)), At: key.Range()}
		}
		list = append(list, parameter)
	}
	return list
}

// text returns a value as CloudFormation takes it: a list is its items, joined by commas.
func (r *reader) text(key string, v value.Value) string {
	switch {
	case v.IsScalar():
		return v.Text()
	case !v.IsList() || slices.ContainsFunc(v.Items(), func(item value.Value) bool { return !item.IsScalar() }):
		r.fail(v.Range(), "the value of %s must be text or a list of texts; put it in quotes", key)
	case slices.ContainsFunc(v.Texts(), func(item string) bool { return strings.Contains(item, ",") }):
		r.fail(v.Range(), "an item of %s holds a comma, where CloudFormation would split it", key)
	}
	return strings.Join(v.Texts(), ",")
}

// checkDistinct refuses a key that is given twice, and masks the lines of the others.
func (r *reader) checkDistinct(list []Parameter) {
	const most = 500 // AWS allows 200 parameters and 50 tags
	if len(list) > most {
		r.fail(list[most].At, "there are more than %d values", most)
		clear(list)
		return
	}
	lines := map[string]int32{}
	for i, parameter := range list {
		if first, seen := lines[parameter.Key]; seen {
			r.fail(parameter.At, "%s is given twice, first on line %d", parameter.Key, first)
		}
		lines[parameter.Key], list[i].At = parameter.At.Line, r.quote(parameter.At)
	}
}
