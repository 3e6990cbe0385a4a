package item

import (
	"math/big"
	"strconv"
	"strings"
)

// A number has at most 38 significant digits, and a magnitude from 1E-130 to just under 1E+126.
const (
	maxDigits   = 38
	minExponent = -129
	maxExponent = 126
)

// decimal is 0.digits times ten to the exponent. The digits have no zero at either end, so zero has none.
type decimal struct {
	isNegative bool
	digits     string
	exponent   int64
}

func splitNumber(text string) (n decimal, isNumber bool) {
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		exponent, err := strconv.ParseInt(text[i+1:], 10, 32)
		if err != nil {
			return n, false
		}
		text, n.exponent = text[:i], exponent
	}
	if text, n.isNegative = strings.CutPrefix(text, "-"); !n.isNegative {
		text = strings.TrimPrefix(text, "+")
	}
	whole, fraction, _ := strings.Cut(text, ".")
	digits := whole + fraction
	if digits == "" || strings.ContainsFunc(digits, func(r rune) bool { return r < '0' || r > '9' }) {
		return n, false
	}
	if digits = strings.TrimLeft(digits, "0"); digits == "" {
		return decimal{}, true
	}
	n.digits, n.exponent = strings.TrimRight(digits, "0"), n.exponent+int64(len(digits)-len(fraction))
	return n, true
}

func (n decimal) String() (text string) {
	switch point := int(n.exponent); {
	case n.digits == "":
		return "0"
	case point <= 0:
		text = "0." + strings.Repeat("0", -point) + n.digits
	case point >= len(n.digits):
		text = n.digits + strings.Repeat("0", point-len(n.digits))
	default:
		text = n.digits[:point] + "." + n.digits[point:]
	}
	if n.isNegative {
		return "-" + text
	}
	return text
}

// ParseNumber reads a number, and refuses one that DynamoDB cannot hold exactly.
func ParseNumber(text string) (Value, error) {
	switch n, isNumber := splitNumber(text); {
	case !isNumber:
		return Value{}, Invalidf("The parameter cannot be converted to a numeric value: %.200s", text)
	case n.exponent > maxExponent:
		return Value{}, Invalid("Number overflow. Attempting to store a number with magnitude larger than supported range")
	case n.exponent < minExponent:
		return Value{}, Invalid("Number underflow. Attempting to store a number with magnitude smaller than supported range")
	case len(n.digits) > maxDigits:
		return Value{}, Invalid("Attempting to store more than 38 significant digits in a Number")
	default:
		return Value{Type: Number, Text: n.String()}, nil
	}
}

// Int returns a whole number.
func Int(n int64) Value { return Value{Type: Number, Text: strconv.FormatInt(n, 10)} }

// Add returns the sum of two numbers. Nothing is rounded: a sum that does not fit is refused.
func Add(a, b Value) (Value, error) { return calculate((*big.Rat).Add, a, b) }

// Subtract is [Add] for a difference.
func Subtract(a, b Value) (Value, error) { return calculate((*big.Rat).Sub, a, b) }

func calculate(operate func(result, a, b *big.Rat) *big.Rat, a, b Value) (Value, error) {
	var x, y big.Rat
	x.SetString(a.Text)
	y.SetString(b.Text)
	return ParseNumber(operate(&x, &x, &y).FloatString(max(len(a.Text), len(b.Text))))
}
