package jsonata

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	signToken
	nameToken
	quotedNameToken
	variableToken
	literalToken
	patternToken
)

type token struct {
	kind    tokenKind
	text    string
	literal datum
}

const (
	signs  = ".[]{}(),@#;:?+-*/%|=<>^&!~"
	spaces = " \t\r\n\v"
	digits = "0123456789"
)

var pairedSigns = []string{"..", ":=", "!=", ">=", "<=", "**", "~>", "??", "?:"}

// advance reads the next token. Where an operand is wanted, a slash starts a regular expression.
func (p *parser) advance(wantsOperand bool) {
	p.skipBlanks()
	if p.last, p.next = p.next.text, (token{}); p.rest == "" {
		return
	}
	switch first := p.rest[0]; {
	case first == '/' && wantsOperand:
		p.next = token{kind: patternToken, text: p.cutPattern()}
	case first == '"' || first == '\'':
		text := p.cutQuoted()
		p.next = token{literalToken, text, unescape(text[1 : len(text)-1])}
	case first == '`':
		p.next = token{kind: quotedNameToken, text: strings.Trim(p.cutQuoted(), "`")}
	case len(p.rest) > 1 && slices.Contains(pairedSigns, p.rest[:2]):
		p.next = token{kind: signToken, text: p.cut(2)}
	case strings.IndexByte(signs, first) >= 0:
		p.next = token{kind: signToken, text: p.cut(1)}
	case strings.IndexByte(digits, first) >= 0:
		p.next = p.cutNumber()
	default:
		p.next = p.cutWord()
	}
}

func (p *parser) skipBlanks() {
	for {
		p.rest = strings.TrimLeft(p.rest, spaces)
		comment, isComment := strings.CutPrefix(p.rest, "/*")
		if !isComment {
			return
		}
		if _, p.rest, isComment = strings.Cut(comment, "*/"); !isComment {
			fail("a comment is not closed")
		}
	}
}

func (p *parser) cut(length int) (text string) {
	text, p.rest = p.rest[:length], p.rest[length:]
	return text
}

func (p *parser) cutQuoted() string {
	quote := p.rest[0]
	for i := 1; i < len(p.rest); i++ {
		if p.rest[i] == quote {
			return p.cut(i + 1)
		} else if p.rest[i] == '\\' && quote != '`' {
			i++
		}
	}
	fail("a %c is not closed", quote)
	return ""
}

// cutPattern returns a regular expression in Go's syntax, with its flags at the start.
func (p *parser) cutPattern() string {
	for i, isInClass, depth := 1, false, 0; i < len(p.rest); i++ {
		switch b := p.rest[i]; {
		case b == '\\':
			i++
		case b == '[' || b == ']':
			isInClass = b == '['
		case isInClass:
		case b == '(':
			depth++
		case b == ')':
			depth--
		case b == '/' && depth <= 0:
			pattern := p.cut(i + 1)[1:i]
			if flags := p.cut(len(p.rest) - len(strings.TrimLeft(p.rest, "im"))); flags != "" {
				return "(?" + flags + ")" + pattern
			}
			return pattern
		}
	}
	fail("a / is not closed")
	return ""
}

func (p *parser) cutNumber() token {
	// after returns where the digits that follow one of some marks end, or else from.
	after := func(from int, marks ...string) int {
		for _, mark := range marks {
			rest, isMarked := strings.CutPrefix(p.rest[from:], mark)
			if left := strings.TrimLeft(rest, digits); isMarked && len(left) < len(rest) {
				return len(p.rest) - len(left)
			}
		}
		return from
	}
	text := p.cut(after(after(after(0, ""), "."), "e", "E", "e+", "E+", "e-", "E-"))
	number, err := strconv.ParseFloat(text, 64)
	if err != nil {
		fail("the number %s is out of range", text)
	}
	return token{literalToken, text, number}
}

func (p *parser) cutWord() token {
	end := strings.IndexAny(p.rest, signs+spaces)
	if end < 0 {
		end = len(p.rest)
	}
	switch word := p.cut(end); {
	case word[0] == '$':
		return token{kind: variableToken, text: word}
	case word == "true", word == "false":
		return token{literalToken, word, word == "true"}
	case word == "null":
		return token{literalToken, word, null{}}
	default:
		return token{kind: nameToken, text: word}
	}
}

// unescape reads the inside of a string, which has JSON's escapes.
func unescape(text string) (plain string) {
	if !strings.Contains(text, `\`) {
		return text
	}
	asJSON := strings.NewReplacer(`\\`, `\\`, `\"`, `\"`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\t", `\t`).Replace(text)
	if json.Unmarshal([]byte(`"`+asJSON+`"`), &plain) != nil {
		fail("the text %s has an escape that JSON does not", text)
	}
	return plain
}
