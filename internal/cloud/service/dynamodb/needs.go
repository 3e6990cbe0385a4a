package dynamodb

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"formwork/internal/aws/item"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/value"
)

// needs returns what a call must be allowed. A batch has an action of its own; a transaction needs those of its parts.
func (s *Service) needs(call *wire.Call, in value.Value) (needs []wire.Need) {
	parts := partsOf(call.Operation, in)
	if call.Operation == "Query" || call.Operation == "Scan" {
		parts = []part{{in: in}}
	}
	if parts == nil {
		name := cmp.Or(in.Get("TableName").Or(in.Get("ResourceArn")).Text(), "*")
		return []wire.Need{{Action: "dynamodb:" + call.Operation, Resource: tableARN(call, name)}}
	}
	for _, p := range parts {
		need := wire.Need{Action: "dynamodb:" + call.Operation, Resource: tableARN(call, p.in.Get("TableName").Text()), Context: s.conditionKeys(call, p)}
		if name := p.in.Get("IndexName").Text(); name != "" {
			need.Resource += "/index/" + name
		}
		if in.Has("TransactItems") {
			need.Action, need.Context["dynamodb:EnclosingOperation"] = "dynamodb:"+string(p.verb)+"Item", []string{call.Operation}
		}
		needs = append(needs, need)
	}
	return needs
}

func tableARN(call *wire.Call, name string) string {
	if strings.HasPrefix(name, "arn:") {
		return name
	}
	return call.Scope.ARN("dynamodb", "table/"+name)
}

// conditionKeys returns the keys of fine-grained access control. A request that is wrong lacks some, and is refused either way.
func (s *Service) conditionKeys(call *wire.Call, p part) map[string][]string {
	e, _ := parseExpressions(p.in)
	given := p.in.Get("Item").Or(p.in.Get("Key"))
	keys := map[string][]string{}
	if attributes := slices.Concat(given.Keys(), e.attributes); attributes != nil {
		keys["dynamodb:Attributes"] = attributes
	}
	switch selected := p.in.Get("Select").Text(); {
	case p.verb != getVerb && p.verb != "":
		keys["dynamodb:ReturnValues"] = []string{cmp.Or(p.in.Get("ReturnValues").Text(), "NONE")}
	case e.projection != nil:
		keys["dynamodb:Select"] = []string{"SPECIFIC_ATTRIBUTES"}
	case p.in.Has("IndexName"):
		keys["dynamodb:Select"] = []string{cmp.Or(selected, "ALL_PROJECTED_ATTRIBUTES")}
	default:
		keys["dynamodb:Select"] = []string{cmp.Or(selected, "ALL_ATTRIBUTES")}
	}
	name := s.partitionKey(call, p.in)
	leading, _ := item.ParseValue(given.Get(name))
	if test, isTested := e.keys[name]; isTested {
		leading = test.Values[0]
	}
	if leading.Type == item.Binary {
		leading.Text = base64.StdEncoding.EncodeToString([]byte(leading.Text))
	}
	if leading.Exists() {
		keys["dynamodb:LeadingKeys"] = []string{leading.Text}
	}
	return keys
}

// partitionKey returns the name of that of a request's table or index, or "".
func (s *Service) partitionKey(call *wire.Call, in value.Value) string {
	row, _ := cloud.Get(s.cloud, call.Scope, func(tx *cloud.Tx) (cloud.Row, error) {
		_, row, err := locate(tx, in.Get("TableName").Text())
		return row, err
	})
	keys := schemaOf(row.Model)
	if x := cmp.Or(keys.named(in.Get("IndexName").Text()), keys.primary); len(x.partition) > 0 {
		return x.partition[0].name
	}
	return ""
}

func streamNeeds(call *wire.Call, in value.Value) []wire.Need {
	ofIterator, _, _ := strings.Cut(in.Get("ShardIterator").Text(), "|")
	arn := cmp.Or(in.Get("StreamArn").Text(), ofIterator, tableARN(call, cmp.Or(in.Get("TableName").Text(), "*"))+streamInfix+"*")
	return []wire.Need{{Action: "dynamodb:" + call.Operation, Resource: arn}}
}
