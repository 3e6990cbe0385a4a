package itemexpr

import (
	"slices"
	"strings"

	"formwork/internal/aws/item"
)

type verb string

const (
	setVerb    verb = "SET"
	removeVerb verb = "REMOVE"
	addVerb    verb = "ADD"
	deleteVerb verb = "DELETE"
)

const (
	errMissingOperand item.Invalid = "The provided expression refers to an attribute that does not exist in the item"
	errOperandType    item.Invalid = "An operand in the update expression has an incorrect data type"
	errPath           item.Invalid = "The document path provided in the update expression is invalid for update"
	errTooLarge       item.Invalid = "Item size to update has exceeded the maximum allowed size"
)

// action is what an update does at a path.
type action struct {
	verb    verb
	operand *term
}

// Update is an UpdateExpression. Nil changes nothing.
type Update struct{ paths branch }

// Update parses the request's UpdateExpression.
func (r *Request) Update() *Update { return parse(r, "UpdateExpression", (*parser).update) }

func (p *parser) update() *Update {
	u := &Update{}
	for seen := map[verb]bool{}; p.token.kind != endToken; {
		section := verb(strings.ToUpper(p.token.text))
		if section != setVerb && section != removeVerb && section != addVerb && section != deleteVerb {
			break
		}
		if p.next(); seen[section] {
			p.failf("The %q section can only be used once in an update expression;", section)
		}
		seen[section] = true
		separated(p, func() *branch {
			end := p.graft(&u.paths, p.path())
			end.action = &action{section, p.operandOf(section)}
			return end
		})
	}
	return u
}

func (p *parser) operandOf(section verb) *term {
	switch section {
	case removeVerb:
		return nil
	case setVerb:
		p.expect("=")
		return p.sum()
	}
	v := p.constant()
	if !v.Type.IsSet() && (v.Type != item.Number || section == deleteVerb) {
		names := map[item.Type]string{
			item.String: "STRING", item.Number: "NUMBER", item.Binary: "BINARY", item.Bool: "BOOLEAN", item.Null: "NULL", item.List: "LIST", item.Map: "MAP",
		}
		p.failf("Incorrect operand type for operator or function; operator: %[1]s, operand type: %[2]s, typeSet: ALLOWED_FOR_%[1]s_OPERAND", section, names[v.Type])
	}
	return &term{constant: v}
}

func (p *parser) sum() *term {
	left := p.summand()
	if sign := Operator(p.token.text); sign == plus || sign == minus {
		if left.operator == plus || left.operator == minus {
			p.syntaxError()
		}
		p.next()
		return p.apply(sign, left, p.summand())
	}
	return left
}

func (p *parser) summand() *term {
	if p.token.text == "(" {
		return p.enclosed(p.sum)
	}
	return p.operand(true)
}

// Changes reports whether the update has an action at or within an attribute.
func (u *Update) Changes(attribute string) bool {
	return u != nil && slices.ContainsFunc(u.paths.children, func(b *branch) bool { return b.step.name == attribute })
}

// Apply returns an item as updated. All operands and list indexes refer to the item as it was.
func (u *Update) Apply(old item.Item) (item.Item, error) {
	if u == nil {
		return old, nil
	}
	updated, err := u.paths.apply(asMap(old), old, new(0))
	if err == nil && updated.Members.Size() > item.MaxSize {
		err = errTooLarge
	}
	if err != nil {
		return nil, err
	}
	return updated.Members, updated.Members.CheckDepth()
}

// Before returns the parts of the old item that the update touches, or nil.
func (u *Update) Before(old item.Item) item.Item { return u.touched(old, never) }

// After returns the parts of the new item that the update has written, or nil.
func (u *Update) After(updated item.Item) item.Item {
	return u.touched(updated, func(end *branch) bool { return end.action.verb == removeVerb })
}

func (u *Update) touched(it item.Item, isLeftOut func(*branch) bool) item.Item {
	if u == nil {
		return nil
	}
	return u.paths.pick(asMap(it), isLeftOut).Members
}

// apply counts the bytes that it has written, so that it stops long before many copies of a large value fill the memory.
func (b *branch) apply(v item.Value, old item.Item, written *int) (item.Value, error) {
	if b.action != nil {
		result, err := b.action.apply(v, old)
		if *written += result.Size(); err == nil && *written > item.MaxSize {
			err = errTooLarge
		}
		return result, err
	}
	if v.Type != b.children[0].step.container() {
		return v, errPath
	}
	changed := item.Value{Type: v.Type, Members: slices.Clone(v.Members), Elements: slices.Clone(v.Elements)}
	for _, child := range b.children {
		switch part, err := child.apply(child.step.in(v), old, written); {
		case err != nil:
			return v, err
		case v.Type == item.Map:
			changed.Members = changed.Members.Set(child.step.name, part)
		case child.step.index < len(v.Elements):
			changed.Elements[child.step.index] = part
		default:
			changed.Elements = append(changed.Elements, part)
		}
	}
	changed.Elements = slices.DeleteFunc(changed.Elements, func(element item.Value) bool { return !element.Exists() })
	return changed, nil
}

func (a *action) apply(v item.Value, old item.Item) (item.Value, error) {
	switch {
	case a.verb == setVerb:
		return a.operand.evaluate(old)
	case a.verb == removeVerb || a.verb == deleteVerb && !v.Exists():
		return item.Value{}, nil
	case !v.Exists():
		return a.operand.constant, nil
	case v.Type != a.operand.constant.Type:
		return v, errOperandType
	case a.verb == deleteVerb:
		return item.Difference(v, a.operand.constant), nil
	case v.Type == item.Number:
		return item.Add(v, a.operand.constant)
	}
	return item.Union(v, a.operand.constant), nil
}

func (t *term) evaluate(old item.Item) (item.Value, error) {
	switch t.operator {
	case "":
		if v := t.read(old); v.Exists() {
			return v, nil
		}
		return item.Value{}, errMissingOperand
	case ifNotExists:
		if v := t.operands[0].read(old); v.Exists() {
			return v, nil
		}
		return t.operands[1].evaluate(old)
	}
	a, err := t.operands[0].evaluate(old)
	if err != nil {
		return a, err
	}
	switch b, err := t.operands[1].evaluate(old); {
	case err != nil:
		return b, err
	case t.operator == listAppend && len(a.Elements)+len(b.Elements) > item.MaxSize/2:
		return b, errTooLarge // before nested calls multiply it further
	case t.operator == listAppend && a.Type == item.List && b.Type == item.List:
		return item.Value{Type: item.List, Elements: slices.Concat(a.Elements, b.Elements)}, nil
	case t.operator == listAppend || a.Type != item.Number || b.Type != item.Number:
		return b, errOperandType
	case t.operator == plus:
		return item.Add(a, b)
	default:
		return item.Subtract(a, b)
	}
}
