package eval

import (
	"fmt"
	"strings"

	"formwork/internal/diag"
	"formwork/internal/template"
	"formwork/internal/value"
)

// maxProduced bounds what the functions of one resource may make, since a few
// nested Fn::Sub calls can double a text forty times.
const maxProduced = 2 << 20

// pieceSize is what a piece of a Fn::Sub counts for besides its text, which may be empty or unknown.
const pieceSize = 32

func (e *evaluation) evaluate(expression value.Value) value.Value {
	function, argument := template.Call(expression)
	if function == "" {
		return e.children(expression)
	}
	// A transform that has decided a Fn::If leaves its marks on the branch.
	return e.call(function, argument, expression.Range()).From(expression.OwnGuesses()...)
}

func (e *evaluation) call(function string, argument value.Value, at diag.Range) value.Value {
	if e.Produced > maxProduced {
		return tooLarge()
	}
	var result value.Value
	switch function {
	case "Ref":
		result = e.ref(argument.Text(), argument.Range().Or(at))
	case "Fn::GetAtt":
		result = e.getAtt(argument, at)
	case "Fn::Sub":
		result = e.sub(argument, at)
	case "Fn::If":
		return e.choose(argument)
	case "Fn::And", "Fn::Or", "Fn::Not":
		result = e.logic(function, argument)
	default:
		argument = e.evaluate(argument)
		earlier := len(e.Findings)
		if result = e.apply(call{function, argument, at}); len(e.Findings) > earlier && argument.IsUnknowable() {
			// The real value may well have the parts that its stand-in lacks.
			e.Findings, result = e.Findings[:earlier], value.String(value.Placeholder).DerivedFrom(argument).Guessed(value.Unknowable)
		} else if len(e.Findings) > earlier {
			e.Findings[earlier:].RestOn(guessesBehindFailure(function, argument))
		}
	}
	if !e.produce(result.Size(), at) {
		return tooLarge()
	}
	return result.At(at)
}

// guessesBehindFailure returns those that a failed call rests on. Most functions fail on the kind of an argument, whatever its content.
func guessesBehindFailure(function string, argument value.Value) []diag.Guess {
	if function == "Fn::Join" || function == "Fn::Base64" || function == "Fn::Length" {
		return argument.Choices()
	}
	return argument.Guesses()
}

func tooLarge() value.Value { return value.Unknown("the result is too large") }

// children evaluates the parts of plain data. A part that comes out absent is
// dropped, and leaves its origins with its parent.
func (e *evaluation) children(data value.Value) value.Value {
	var dropped []value.Origin
	i := -1
	return data.MapChildren(func(child value.Value) value.Value {
		i++
		result := e.evaluate(child)
		if result.IsAbsent() && data.IsMap() {
			dropped = append(dropped, result.LeftOut(data.Entries()[i].Key)...)
		} else if result.IsAbsent() {
			dropped = append(dropped, result.LeftOut("an item")...)
		}
		return result
	}).From(dropped...)
}

func (e *evaluation) ref(name string, at diag.Range) value.Value {
	if parameter, found := e.parameters[name]; found {
		return parameter.From(value.Origin{Kind: value.FromParameter, Name: name, At: at})
	}
	var pseudo value.Value
	switch name {
	case "AWS::NoValue":
		return pseudo
	case "AWS::AccountId":
		pseudo = value.String(e.Stack.Account)
	case "AWS::Region":
		pseudo = value.String(e.Stack.Region)
	case "AWS::Partition":
		pseudo = value.String(e.Stack.Partition())
	case "AWS::URLSuffix":
		pseudo = value.String(e.Stack.URLSuffix())
	case "AWS::StackName":
		pseudo = value.String(e.Stack.Name)
	case "AWS::StackId":
		pseudo = value.String(e.Stack.ID)
	case "AWS::NotificationARNs":
		pseudo = value.Strings(e.Stack.NotificationARNs...)
	default:
		return e.read(value.Origin{Kind: value.FromResource, Name: name, At: at})
	}
	return pseudo.From(value.Origin{Kind: value.FromPseudo, Name: name, At: at})
}

func (e *evaluation) getAtt(argument value.Value, at diag.Range) value.Value {
	resource, attribute := template.GetAttArguments(argument)
	if attribute = e.evaluate(attribute); attribute.Text() == "" {
		return value.Unknown("the attribute's name is not known").DerivedFrom(attribute, e.ref(resource.Text(), at))
	}
	return e.read(value.Origin{Kind: value.FromAttribute, Name: resource.Text(), Detail: attribute.Text(), At: at})
}

// read returns the Ref or an attribute of a resource.
func (e *evaluation) read(origin value.Origin) value.Value {
	if e.Template.Resource(origin.Name) == nil {
		return value.Unknown(origin.Name + " is not declared") // the template's check reports it
	}
	e.Reads = append(e.Reads, origin)
	if e.env.Resource == nil {
		return value.Unknown(origin.Name + " is not deployed yet").From(origin)
	}
	found := e.env.Resource(origin.Name, origin.Detail)
	if !found.IsAbsent() {
		return found.From(origin)
	}
	finding := diag.Errorf(template.CodeUnresolved, origin.At, "%s returned no attribute %s", origin.Name, origin.Detail)
	switch output, isOutput := strings.CutPrefix(origin.Detail, "Outputs."); {
	case isOutput:
		finding = finding.WithAWS("Output '%s' not found in stack '%s'", output, e.env.Resource(origin.Name, "").Text())
	case template.IsCustomResource(e.Template.Resource(origin.Name).Type):
		finding = finding.WithAWS("CustomResource attribute error: Vendor response doesn't contain %s attribute in object %s", origin.Detail, origin.Name)
	default:
		finding = finding.WithAWS("Attribute '%s' does not exist", origin.Detail)
	}
	return e.fail(finding)
}

func (e *evaluation) sub(argument value.Value, at diag.Range) value.Value {
	text, variables := template.SubArguments(argument)
	variables = variables.MapChildren(e.evaluate)
	at = text.Range().Or(at)
	var pieces []value.Value
	for part := range template.SubParts(text.Text()) {
		if !e.produce(pieceSize, at) {
			return tooLarge()
		}
		var piece value.Value
		switch resource, attribute, isAttribute := strings.Cut(part.Text, "."); {
		case !part.IsVariable:
			piece = value.String(part.Text)
		case variables.Has(part.Text):
			piece = variables.Get(part.Text)
		case isAttribute:
			piece = e.read(value.Origin{Kind: value.FromAttribute, Name: resource, Detail: attribute, At: at})
		default:
			piece = e.ref(part.Text, at)
		}
		if piece.IsList() || piece.IsMap() {
			return e.fail(diag.Errorf(template.CodeFunction, template.Locate(at, "${"+part.Text+"}"),
				"${%s} is %s, and Fn::Sub inserts only text", part.Text, piece.Kind()).
				WithAWS("Template error: variable %s in Fn::Sub expression does not resolve to a string", part.Text).
				WithFix("make text of it with Fn::Join, in the map of variables"))
		}
		pieces = append(pieces, piece)
	}
	return e.concatenate(pieces, "", at).DerivedFrom(text)
}

// concatenate joins scalars. One unknown piece makes the whole unknown.
func (e *evaluation) concatenate(pieces []value.Value, delimiter string, at diag.Range) value.Value {
	texts, size := make([]string, len(pieces)), 0
	for i, piece := range pieces {
		if piece.IsUnknown() {
			return value.Unknown(piece.Reason()).DerivedFrom(pieces...)
		}
		texts[i] = piece.Text()
		size += len(texts[i]) + len(delimiter)
	}
	if !e.produce(size, at) {
		return tooLarge()
	}
	return value.String(strings.Join(texts, delimiter)).DerivedFrom(pieces...)
}

// produce reports whether there is room for a result of this size. One that could be
// huge is counted before it is made, and so twice.
func (e *evaluation) produce(size int, at diag.Range) bool {
	if e.Produced <= maxProduced && e.Produced+size > maxProduced {
		e.fail(diag.Errorf(template.CodeQuota, at, "the result is too large: the functions here produce more than %d MB", maxProduced>>20).
			WithPreface("Template error: "))
	}
	e.Produced += size
	return e.Produced <= maxProduced
}

// call is a function with its argument evaluated.
type call struct {
	function string
	argument value.Value
	at       diag.Range
}

func (e *evaluation) misuse(c call, format string, args ...any) value.Value {
	return e.fail(template.Misuse(c.function, c.at, fmt.Sprintf(format, args...)))
}
