package itemexpr

import "formwork/internal/aws/item"

// KeyTest is what a key condition asks of one attribute. Only [Between] has two values.
type KeyTest struct {
	Operator Operator
	Values   []item.Value
}

// KeyCondition parses the request's KeyConditionExpression into the tests of its attributes.
func (r *Request) KeyCondition() map[string]KeyTest {
	condition := r.Condition("KeyConditionExpression")
	if condition == nil {
		return nil
	}
	tests := map[string]KeyTest{}
	r.addKeyTests(tests, condition.root)
	return tests
}

func (r *Request) addKeyTests(tests map[string]KeyTest, t *term) {
	switch t.operator {
	case and:
		r.addKeyTests(tests, t.operands[0])
		r.addKeyTests(tests, t.operands[1])
		return
	case Equal, Less, LessOrEqual, Greater, GreaterOrEqual, Between, BeginsWith:
	default:
		r.failf("Invalid operator used in KeyConditionExpression: %s", t.operator)
		return
	}
	test, key, rest := KeyTest{Operator: t.operator}, t.operands[0], t.operands[1:]
	if key.constant.Exists() && t.operator.isComparator() {
		test.Operator, key, rest = t.operator.mirrored(), rest[0], t.operands[:1]
	}
	for _, operand := range t.operands {
		if operand.operator != "" {
			r.failf("KeyConditionExpressions cannot contain nested operations")
		}
	}
	for _, operand := range rest {
		if test.Values = append(test.Values, operand.constant); operand.path != nil {
			r.failf("Invalid condition in KeyConditionExpression: Multiple attribute names used in one condition")
		}
	}
	switch {
	case key.path == nil:
		r.failf("Invalid condition in KeyConditionExpression: No key attribute specified")
	case len(key.path) > 1:
		r.failf("KeyConditionExpressions cannot have conditions on nested attributes")
	case tests[key.path[0].name].Operator != "":
		r.failf("KeyConditionExpressions must only contain one condition per key")
	default:
		tests[key.path[0].name] = test
	}
}

// mirrored returns the comparator that says the same with its operands swapped.
func (o Operator) mirrored() Operator {
	switch o[0] {
	case '<':
		return ">" + o[1:]
	case '>':
		return "<" + o[1:]
	}
	return o
}
