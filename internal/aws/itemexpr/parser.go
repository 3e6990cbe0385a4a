package itemexpr

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"formwork/internal/aws/item"
)

type tokenKind int

const (
	endToken tokenKind = iota
	wordToken
	nameToken
	valueToken
	indexToken
	signToken
)

type token struct {
	kind  tokenKind
	text  string
	start int
}

func (t token) end() int { return t.start + len(t.text) }

func isDigit(r rune) bool  { return '0' <= r && r <= '9' }
func isLetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }
func isInWord(r rune) bool { return isLetter(r) || isDigit(r) || r == '_' }

// scan returns the first token from a place on.
func scan(source string, from int) token {
	rest := strings.TrimLeft(source[from:], " \t\r\n")
	first, width := utf8.DecodeRuneInString(rest)
	run := func(kind tokenKind, goesOn func(rune) bool) token {
		return token{kind, rest[:len(rest)-len(strings.TrimLeftFunc(rest[width:], goesOn))], len(source) - len(rest)}
	}
	switch isFollowed := len(rest) > 1 && isInWord(rune(rest[1])); {
	case rest == "":
		return token{start: len(source)}
	case isLetter(first):
		return run(wordToken, isInWord)
	case isDigit(first):
		return run(indexToken, isDigit)
	case first == '#' && isFollowed:
		return run(nameToken, isInWord)
	case first == ':' && isFollowed:
		return run(valueToken, isInWord)
	case strings.HasPrefix(rest, "<>") || strings.HasPrefix(rest, "<=") || strings.HasPrefix(rest, ">="):
		width = 2
	}
	return token{signToken, rest[:width], len(source) - len(rest)}
}

// parser reads one expression. After a syntax error it sees only the end, so every loop stops.
type parser struct {
	request         *Request
	source          string
	token, previous token
	operators       int
	problem         string
	isBroken        bool
}

// failf notes a mistake in an expression that may still be well formed. A syntax error goes before it.
func (p *parser) failf(format string, args ...any) {
	if p.problem == "" {
		p.problem = fmt.Sprintf(format, args...)
	}
}

func (p *parser) syntaxError() {
	if p.isBroken {
		return
	}
	shown, near := p.token.text, p.source[p.previous.start:scan(p.source, p.token.end()).end()]
	if p.token.kind == endToken {
		shown = "<EOF>"
	}
	p.problem = `Syntax error; token: "` + shown + `", near: "` + near + `"`
	p.isBroken, p.token = true, token{start: len(p.source)}
}

func (p *parser) finish() {
	if p.token.kind != endToken {
		p.syntaxError()
	}
	if p.operators > maxOperators {
		p.failf("The expression contains too many operators; operator count: %d", p.operators)
	}
}

func (p *parser) next() token {
	p.previous, p.token = p.token, scan(p.source, p.token.end())
	return p.previous
}

// take passes over a sign or a keyword, in any case, if that comes next.
func (p *parser) take(text string) bool {
	if !strings.EqualFold(p.token.text, text) {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(text string) {
	if !p.take(text) {
		p.syntaxError()
	}
}

// separated reads one thing or more, with commas between them.
func separated[T any](p *parser, one func() T) []T {
	all := []T{one()}
	for p.take(",") {
		all = append(all, one())
	}
	return all
}

func (p *parser) path() path {
	steps := path{{name: p.name()}}
	if r := p.request; !slices.Contains(r.attributes, steps[0].name) {
		r.attributes = append(r.attributes, steps[0].name)
	}
	for {
		switch {
		case p.take("."):
			steps = append(steps, step{name: p.name()})
		case p.take("["):
			steps = append(steps, step{index: p.index()})
			p.expect("]")
		case len(steps) > item.MaxDepth:
			p.failf("The document path has too many nesting levels; nesting levels: %d", len(steps))
			return steps
		default:
			return steps
		}
	}
}

func (p *parser) index() int {
	if p.token.kind != indexToken {
		p.syntaxError()
		return 0
	}
	index, err := strconv.ParseInt(p.next().text, 10, 32)
	if err != nil {
		p.failf("List index is not within the allowable range; index: [%s]", p.previous.text)
	}
	return int(index)
}

func (p *parser) name() string {
	switch t := p.token; {
	case t.kind == nameToken:
		name, isDefined := p.request.names[p.next().text]
		if p.request.used[t.text] = true; !isDefined {
			p.failf("An expression attribute name used in the document path is not defined; attribute name: %s", t.text)
		}
		return name
	case t.kind != wordToken || isKeyword(t.text):
		p.syntaxError()
		return ""
	case isReserved(t.text):
		p.failf("Attribute name is a reserved keyword; reserved keyword: %s", t.text)
	}
	return p.next().text
}

func (p *parser) constant() item.Value {
	if p.token.kind != valueToken {
		p.syntaxError()
		return item.Value{}
	}
	key := p.next().text
	v, isDefined := p.request.values[key]
	if p.request.used[key] = true; !isDefined {
		p.failf("An expression attribute value used in expression is not defined; attribute value: %s", key)
	}
	return v
}
