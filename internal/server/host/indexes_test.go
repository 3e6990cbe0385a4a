package host_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"formwork/internal/value"
)

// modelItem has the table's key p and s. It is in the local index if it has an l, and in the global ones if it also has a g.
type modelItem struct {
	p, g, l string
	s, v    int
}

func (m modelItem) key() string { return fmt.Sprintf(`"p":{"S":%q},"s":{"N":"%d"}`, m.p, m.s) }

// json has the attributes in the order of their names, as answers do.
func (m modelItem) json(isWhole bool) string {
	text := m.key()
	if m.l != "" {
		text = fmt.Sprintf(`"l":{"S":%q},%s`, m.l, text)
	}
	if m.g != "" && isWhole {
		text = fmt.Sprintf(`"g":{"S":%q},%s`, m.g, text)
	}
	if isWhole {
		text += fmt.Sprintf(`,"v":{"N":"%d"}`, m.v)
	}
	return "{" + text + "}"
}

// allPages returns the items of a Query or a Scan.
func (c caller) allPages(operation, members string, limit int) (items []string) {
	for start := ""; ; {
		page := c.items(operation, `{"TableName": "things", "Limit": %d, %s%s}`, limit, members, start)
		for _, it := range page.Get("Items").Items() {
			items = append(items, it.JSON())
		}
		if !page.Has("LastEvaluatedKey") {
			return items
		}
		start = `, "ExclusiveStartKey": ` + page.Get("LastEvaluatedKey").JSON()
	}
}

type tableModel struct {
	caller
	*rand.Rand
	held map[string]modelItem
}

func (m tableModel) draw() modelItem {
	pick := func(texts ...string) string { return texts[m.IntN(len(texts))] }
	return modelItem{pick("a", "b", "c"), pick("", "x", "y"), pick("", "k", "ka", "kab", "kb", "m", "é"), m.IntN(600) - 300, m.IntN(10)}
}

func (m tableModel) change() {
	it := m.draw()
	switch old, exists := m.held[it.key()]; m.IntN(5) {
	case 0:
		m.items("DeleteItem", `{"TableName": "things", "Key": {%s}}`, it.key())
		delete(m.held, it.key())
	case 1:
		answer := m.tryItems("UpdateItem", `{"TableName": "things", "Key": {`+it.key()+`}, "ConditionExpression": "attribute_exists(p)",
			"UpdateExpression": "SET l = :l REMOVE g ADD v :one", "ExpressionAttributeValues": {":l": {"S": "kb"}, ":one": {"N": "1"}}}`)
		if answer.Has("__type") == exists {
			m.Fatal(answer)
		}
		if old.l, old.g, old.v = "kb", "", old.v+1; exists {
			m.held[it.key()] = old
		}
	default:
		m.items("PutItem", `{"TableName": "things", "Item": %s}`, it.json(true))
		m.held[it.key()] = it
	}
}

// query compares one with a random key condition, direction and page size.
func (m tableModel) query(index string) {
	at, isForward, order := m.draw(), m.IntN(2) == 0, func(a, b modelItem) int { return strings.Compare(a.l, b.l) }
	at.l, at.g = cmp.Or(at.l, "l"), cmp.Or(at.g, "x")
	condition, sortKey, values := "p = :p", "l", fmt.Sprintf(`":p": {"S": %q}, ":v": {"S": %q}`, at.p, at.l)
	isIn := func(it modelItem) bool { return it.p == at.p && (index == "" || it.l != "") }
	switch index {
	case "":
		sortKey, values, order = "s", fmt.Sprintf(`":p": {"S": %q}, ":v": {"N": "%d"}`, at.p, at.s), func(a, b modelItem) int { return cmp.Compare(a.s, b.s) }
	case "global", "late":
		condition, values = "g = :p", fmt.Sprintf(`":p": {"S": %q}, ":v": {"S": %q}`, at.g, at.l)
		isIn = func(it modelItem) bool { return it.g == at.g && it.l != "" }
	}
	operator := []string{"=", "<", "<=", ">", ">=", "BETWEEN :v AND", "begins_with"}[m.IntN(6+min(len(index), 1))]
	test := sortKey + " " + operator + " :v"
	if operator == "begins_with" {
		test = "begins_with(l, :v)"
	}
	var want []string
	places := map[string]modelItem{}
	for _, it := range m.held {
		side := order(it, at)
		holds := strings.Contains(strings.Replace(operator, "BETWEEN", "=", 1), "<=>"[side+1:side+2]) || operator == "begins_with" && strings.HasPrefix(it.l, at.l)
		if shown := it.json(index != "local"); isIn(it) && holds && it.v < 7 {
			want, places[shown] = append(want, shown), it
		}
	}
	members := fmt.Sprintf(`"KeyConditionExpression": "%s AND %s", "FilterExpression": "v < :seven", "ScanIndexForward": %t,
		"ExpressionAttributeValues": {%s, ":seven": {"N": "7"}}`, condition, test, isForward, values)
	if index != "" {
		members += `, "IndexName": "` + index + `"`
	}
	got := m.allPages("Query", members, 1+m.IntN(40))
	if !isForward {
		slices.Reverse(got)
	}
	if !slices.IsSortedFunc(got, func(a, b string) int { return order(places[a], places[b]) }) {
		m.Fatalf("%s is out of order: %v", members, got)
	}
	m.same(members, got, want)
}

func (m tableModel) same(what string, got, want []string) {
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		m.Fatalf("%s gives\n%v\nwant\n%v", what, got, want)
	}
}

func (m tableModel) scan(index string, described value.Value) {
	var got, want []string
	segments := 1 + m.IntN(4)
	for segment := range segments {
		got = append(got, m.allPages("Scan", fmt.Sprintf(`"IndexName": %q, "Segment": %d, "TotalSegments": %d`, index, segment, segments), 97)...)
	}
	for it := range maps.Values(m.held) {
		if it.g != "" && it.l != "" {
			want = append(want, it.json(true))
		}
	}
	if m.same("a scan of "+index, got, want); described.Get("ItemCount").IntOr(-1) != len(want) {
		m.Fatalf("the index has %d items, and is described as %s", len(want), described)
	}
}

func TestIndexesAgreeWithAModel(t *testing.T) {
	const key = `"KeySchema": [{"AttributeName": %q, "KeyType": "HASH"}, {"AttributeName": %q, "KeyType": "RANGE"}]`
	global := fmt.Sprintf(key, "g", "l") + `, "Projection": {"ProjectionType": "ALL"}`
	m := tableModel{openCaller(t, ""), rand.New(rand.NewPCG(3, 4)), map[string]modelItem{}}
	m.items("CreateTable", `{"TableName": "things", "BillingMode": "PAY_PER_REQUEST", `+key+`, "AttributeDefinitions": [
		{"AttributeName": "p", "AttributeType": "S"}, {"AttributeName": "s", "AttributeType": "N"},
		{"AttributeName": "g", "AttributeType": "S"}, {"AttributeName": "l", "AttributeType": "S"}],
		"LocalSecondaryIndexes": [{"IndexName": "local", `+key+`, "Projection": {"ProjectionType": "KEYS_ONLY"}}],
		"GlobalSecondaryIndexes": [{"IndexName": "global", %s}]}`, "p", "s", "p", "l", global)
	for range 4 {
		// The late index is filled while items change, and later rounds have too many for one transaction.
		m.items("UpdateTable", `{"TableName": "things", "GlobalSecondaryIndexUpdates": [{"Create": {"IndexName": "late", %s}}]}`, global)
		for range 700 {
			m.change()
		}
		m.awaitJobs()
		for i := range 120 {
			m.query([]string{"", "local", "global", "late"}[i%4])
		}
		for _, index := range m.items("DescribeTable", `{"TableName": "things"}`).Get("Table", "GlobalSecondaryIndexes").Items() {
			m.scan(index.Get("IndexName").Text(), index)
		}
		m.items("UpdateTable", `{"TableName": "things", "GlobalSecondaryIndexUpdates": [{"Delete": {"IndexName": "late"}}]}`)
	}
}
