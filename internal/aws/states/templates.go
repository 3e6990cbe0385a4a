package states

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"formwork/internal/aws/jsonpath"
	"formwork/internal/value"
)

// template reads JSON with expressions in it: in JSONPath under keys that end in .$, and in JSONata between {% and %}.
func (n node) template(visible source) Expression {
	switch {
	case n.isQuery():
		return n.query(visible)
	case n.IsList():
		e := Expression{Form: Array}
		for _, item := range n.items() {
			e.Parts = append(e.Parts, item.template(visible))
		}
		return e
	case !n.IsMap():
		return n.literal()
	}
	e, seen := Expression{Form: Object}, map[string]bool{}
	for _, entry := range n.Entries() {
		key, child := entry.Key, node{entry.Value, n.path.Child(entry.Key), n.scope}
		if name, isDynamic := strings.CutSuffix(key, ".$"); isDynamic && n.language == JSONPath {
			key, e.Parts = name, append(e.Parts, child.dynamic())
		} else {
			e.Parts = append(e.Parts, child.template(visible))
		}
		if seen[key] {
			child.report(BadTemplate, "%s is given both with and without .$", key)
		}
		e.Keys, seen[key] = append(e.Keys, key), true
	}
	return e
}

func (n node) assignments(visible source) Expression {
	e := n.template(visible)
	for _, name := range e.Keys {
		if name == "states" || name == "" || !unicode.IsLetter([]rune(name)[0]) && name[0] != '_' || strings.ContainsAny(name, " .-$") {
			n.report(BadName, "a variable cannot be named %s", name)
		}
	}
	return e
}

// dynamic reads a path, or a call of an intrinsic function.
func (n node) dynamic() Expression {
	text := strings.TrimSpace(n.Text())
	e, rest, err := Expression{}, "", errors.New("it must be a path that starts with $, or a call such as States.Format(…)")
	switch {
	case strings.HasPrefix(text, "$"):
		e.Form = Selection
		e.Path, err = jsonpath.Parse(text)
	case strings.HasPrefix(text, "States."):
		if e, rest, err = cutCall(text, 0); err == nil && rest != "" {
			err = fmt.Errorf("nothing may follow the call, and %s does", rest)
		}
	}
	if err != nil {
		n.report(BadTemplate, "%v", err)
		n.quote(1, "The value for the field '%s' must be a valid JSONPath or a valid intrinsic function call", n.path[len(n.path)-1])
	}
	return e
}

func cutCall(text string, depth int) (e Expression, rest string, err error) {
	name, rest, isCall := strings.Cut(text, "(")
	e = Expression{Form: Call, Text: strings.TrimSpace(name)}
	switch {
	case !isCall || intrinsicNamed(e.Text).run == nil:
		return e, "", fmt.Errorf("%s is not a call of an intrinsic function", e.Text)
	case depth == value.MaxDepth:
		return e, "", errors.New("its calls are nested too deeply")
	}
	for {
		if after, isEnd := strings.CutPrefix(strings.TrimSpace(rest), ")"); isEnd {
			return e, after, nil
		}
		var argument Expression
		if argument, rest, err = cutArgument(strings.TrimSpace(rest), depth); err != nil {
			return e, "", err
		}
		e.Parts, rest = append(e.Parts, argument), strings.TrimSpace(rest)
		if !strings.HasPrefix(rest, ",") && !strings.HasPrefix(rest, ")") {
			return e, "", fmt.Errorf("a comma or a ) is missing in the call of %s", e.Text)
		}
		rest = strings.TrimPrefix(rest, ",")
	}
}

func cutArgument(text string, depth int) (e Expression, rest string, err error) {
	if strings.HasPrefix(text, "States.") {
		return cutCall(text, depth+1)
	}
	end := jsonpath.IndexOutside(text, ",)")
	if end < 0 {
		return e, "", errors.New(`a quote or a bracket is not closed; write an apostrophe in a text as \'`)
	}
	word, rest := strings.TrimSpace(text[:end]), text[end:]
	number, notNumber := strconv.ParseFloat(word, 64)
	switch {
	case strings.HasPrefix(word, "$"):
		e.Form = Selection
		e.Path, err = jsonpath.Parse(word)
	case strings.HasPrefix(word, "'") && strings.Contains(strings.ReplaceAll(word, `\\`, ""), `\"`):
		err = errors.New(`a double quote in a text takes no backslash`)
	case len(word) >= 2 && word[0] == '\'' && word[len(word)-1] == '\'':
		// The escapes stay, since States.Format tells {} from \{\}.
		e = Expression{Form: Literal, Value: value.String(word[1 : len(word)-1])}
	case notNumber == nil && !math.IsInf(number, 0) && !math.IsNaN(number):
		if _, err := value.ParseJSON(word); err != nil {
			word = strconv.FormatFloat(number, 'f', -1, 64)
		}
		e = Expression{Form: Literal, Value: value.Number(word)}
	case word == "true", word == "false", word == "null":
		e.Form = Literal
		e.Value, err = value.ParseJSON(word)
	default:
		err = fmt.Errorf("the argument %s is no path, number or text in single quotes", word)
	}
	return e, rest, err
}
