package events

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"formwork/internal/aws"
	"formwork/internal/aws/eventpattern"
	"formwork/internal/aws/jsontext"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/value"
)

// mostWildcards is how many stars one wildcard may have. AWS's measure is not published, but it refuses six.
const mostWildcards = 5

type patternTest struct{ Event, EventPattern string }

type testResult struct{ Result bool }

func testPattern(_ context.Context, _ *wire.Call, in patternTest) (out testResult, _ error) {
	pattern, err := readPattern(in.EventPattern)
	if err != nil {
		return out, err
	}
	event := aws.Document(value.String(in.Event))
	if slices.ContainsFunc([]string{"id", "account", "source", "time", "region", "detail-type"}, func(key string) bool { return !event.Has(key) }) {
		return out, invalid("Parameter Event is not valid.")
	}
	if out.Result, err = pattern.Matches(event); err != nil {
		return out, wire.Errorf("ValidationException", "formwork gave up: %v", err).AsUnsupported()
	}
	return out, nil
}

// readPattern refuses a bad pattern in the words of EventBridge's API.
func readPattern(text string) (pattern eventpattern.Pattern, _ error) {
	refuse := func(reason string) error {
		return cloud.Refuse("InvalidEventPatternException", "Event pattern is not valid. Reason: %s", reason)
	}
	document, err := jsontext.Parse(text)
	if err != nil {
		return pattern, refuse(whyNotJSON(text, err))
	}
	pattern, err = eventpattern.Parse(document)
	if fault, is := errors.AsType[*eventpattern.Error](err); is {
		return pattern, refuse(fault.Reason)
	}
	switch {
	case document.Len() == 0:
		return pattern, refuse("Empty objects are not allowed")
	case pattern.MostWildcards() > mostWildcards:
		return pattern, refuse("Rule is too complex - try using fewer wildcard characters or fewer repeating character sequences after a wildcard character")
	}
	return pattern, nil
}

// whyNotJSON words a syntax error as AWS's parser does.
func whyNotJSON(text string, err error) string {
	const values = "(JSON String, Number, Array, Object or token 'null', 'true' or 'false')"
	syntax, is := errors.AsType[*json.SyntaxError](err)
	if !is {
		return err.Error()
	}
	before := strings.TrimRightFunc(text[:min(max(int(syntax.Offset)-1, 0), len(text))], unicode.IsLetter)
	rest := text[len(before):]
	word := strings.TrimSuffix(rest, strings.TrimLeftFunc(rest, unicode.IsLetter))
	first, _ := utf8.DecodeRuneInString(rest)
	switch {
	case expectsKey(before):
		return fmt.Sprintf("Unexpected character ('%c' (code %[1]d)): was expecting double-quote to start field name", first)
	case word != "":
		return fmt.Sprintf("Unrecognized token '%s': was expecting %s", word, values)
	}
	return fmt.Sprintf("Unexpected character ('%c' (code %[1]d)) after %d characters", first, utf8.RuneCountInString(before))
}

// expectsKey reports whether the beginning of a document could go on with a key.
func expectsKey(beginning string) bool {
	_, _, err := jsontext.Cut(beginning + `"":`)
	_, isWrong := errors.AsType[*json.SyntaxError](err)
	return err != nil && !isWrong
}
