package item

import "strings"

// Key returns bytes that sort as values of an ordered type do. No key begins with
// another, so keys that are joined sort by the first and then by the next.
func (v Value) Key() string {
	if v.Type != Number {
		return v.KeyPrefix() + "\x00\x01"
	}
	const positive, zero = 0xC0, "\x80"
	n, _ := splitNumber(v.Text)
	if n.digits == "" {
		return zero
	}
	key := append(append([]byte{positive, byte(n.exponent - minExponent)}, n.digits...), 0)
	if n.isNegative {
		for i := range key {
			key[i] = ^key[i]
		}
	}
	return string(key)
}

// KeyPrefix returns what the keys of the strings or binaries that begin with v begin with.
func (v Value) KeyPrefix() string { return strings.ReplaceAll(v.Text, "\x00", "\x00\xff") }
