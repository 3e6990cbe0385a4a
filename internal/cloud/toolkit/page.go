package toolkit

import (
	"encoding/base64"
	"slices"
	"strings"

	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/store"
)

// Page sorts items by key, and returns up to size of those after token, with the
// token of the next page or "". A token holds a key, so paging survives deletions.
func Page[T any](items []T, key func(T) string, token string, size int) (page []T, next string, err error) {
	after, err := readToken(token)
	if err != nil {
		return nil, "", err
	}
	keys, later := make([]string, len(items)), make([]int, 0, len(items))
	for i, item := range items {
		keys[i] = key(item)
		if token == "" || keys[i] > after {
			later = append(later, i)
		}
	}
	slices.SortFunc(later, func(a, b int) int { return strings.Compare(keys[a], keys[b]) })
	if size = max(size, 1); len(later) > size {
		later, next = later[:size], Token(keys[later[size-1]])
	}
	page = make([]T, len(later))
	for place, i := range later {
		page[place] = items[i]
	}
	return page, next, nil
}

// Token returns the token of the page that follows a key.
func Token(key string) string { return base64.RawURLEncoding.EncodeToString([]byte(key)) }

func readToken(token string) (key string, _ error) {
	after, err := base64.RawURLEncoding.DecodeString(token)
	if err != nil {
		return "", wire.Errorf("InvalidNextToken", "The specified token is not valid.")
	}
	return string(after), nil
}

// ByID is the key for paging rows in the order of their ids.
func ByID(row cloud.Row) string { return row.ID }

// ByAge is the key for paging rows oldest first, as the table lists them.
func ByAge(row cloud.Row) string { return cloud.Position("", row) }

// Query picks rows from the table, and reads no more of them than a page takes.
type Query struct {
	Type string
	// Also is a second type, whose rows are listed among them.
	Also string
	// OldestFirst is for a listing that is not in the order of the ids. Otherwise those may be narrowed by a Prefix.
	OldestFirst bool
	Prefix      string
	// Keep may leave rows out.
	Keep func(cloud.Row) bool
}

// Page is [Page] for the query's rows.
func (q Query) Page(tx *cloud.Tx, token string, size int) (page []cloud.Row, next string, err error) {
	by, key, within := cloud.ByID, ByID, store.Prefix(q.Prefix)
	if q.OldestFirst {
		by, key = cloud.ByAge, ByAge
	}
	if after, _ := readToken(token); token != "" { // Page refuses a bad one
		within = within.After(after)
	}
	for _, typeName := range append(cloud.Keyed(q.Also), q.Type) {
		before := len(page)
		for row := range tx.Scan(typeName, by, within) {
			if q.Keep == nil || q.Keep(row) {
				page = append(page, row)
			}
			if len(page)-before > max(size, 1) {
				break
			}
		}
	}
	return Page(page, key, token, size)
}
