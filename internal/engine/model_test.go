package engine_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"formwork/internal/catalog"
	"formwork/internal/value"
)

const noInput = "nothing"

// model is a random template, in a form from which a test can tell what must exist.
type model []node

// node is a resource. The first letter of its id gives its type: Plain, eXclusive
// (delete_then_create) or Nested.
type node struct {
	id         string
	size, kind int
	// link and anchor name earlier nodes, or "In", the template's parameter. An anchor is create-only.
	link, anchor, after string
	// stamped links to an attribute that follows the size, not to the Ref.
	stamped       bool
	policy, fault string
	child         model
}

func testCatalog(t *testing.T) *catalog.Catalog {
	t.Helper()
	dir := t.TempDir()
	for name, strategy := range map[string]string{"Plain": "create_then_delete", "Exclusive": "delete_then_create"} {
		schema := fmt.Sprintf(`{"typeName": "Test::World::%s", "replacementStrategy": %q, "additionalProperties": false,
			"properties": {"Id": {"type": "string"}, "Stamp": {"type": "string"}, "Size": {"type": "integer"}, "Kind": {"type": "integer"},
				"Link": {"type": "string"}, "Anchor": {"type": "string"}, "Fault": {"type": "string"}},
			"primaryIdentifier": ["/properties/Id"], "readOnlyProperties": ["/properties/Id", "/properties/Stamp"],
			"createOnlyProperties": ["/properties/Kind", "/properties/Anchor"]}`, name, strategy)
		if err := os.WriteFile(filepath.Join(dir, name+".json"), []byte(schema), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	types, err := catalog.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	return types
}

// mutate returns a model that adds, drops, edits and reorders some of m's nodes.
func (m model) mutate(random *rand.Rand, depth int, faulty bool) model {
	sometimes := func(n int) bool { return random.IntN(n) == 0 }
	var next model
	for _, id := range []string{"P0", "P1", "P2", "P3", "X0", "N0", "N1"}[:7-depth] {
		if i := slices.IndexFunc(m, func(n node) bool { return n.id == id }); i >= 0 && (id == "P0" || !sometimes(6)) {
			next = append(next, m[i])
		} else if id == "P0" || sometimes(2+depth) {
			next = append(next, node{id: id, policy: []string{"", "", "", "Retain"}[random.IntN(4)]})
		}
	}
	if sometimes(2) {
		random.Shuffle(len(next), func(i, j int) { next[i], next[j] = next[j], next[i] })
	}
	for i := range next {
		n, earlier := &next[i], []string{"", "In"}
		for _, before := range next[:i] {
			earlier = append(earlier, before.id)
		}
		for _, reference := range []*string{&n.link, &n.anchor, &n.after} {
			if !slices.Contains(earlier, *reference) || sometimes(4) {
				*reference = earlier[random.IntN(len(earlier))]
			}
		}
		if sometimes(3) {
			n.size++
		}
		if sometimes(6) {
			n.kind++
		}
		if n.stamped, n.fault = n.stamped != sometimes(6), ""; faulty && sometimes(5) {
			n.fault = []string{refuse, wreck, hang, sticky, oneWay, oneWay}[random.IntN(6)]
		}
		if n.id[0] == 'N' {
			n.child, n.policy = n.child.mutate(random, depth+1, faulty), ""
		}
	}
	return next
}

// render returns the model's template, and adds those nested in it to the world.
func (m model) render(templates map[string]string) string {
	text := func(s string) value.Value {
		if s == "" {
			return value.Value{}
		}
		return value.String(s)
	}
	one := func(key string, v value.Value) value.Value { return value.Map(value.Pair(key, v)) }
	reference := func(id string, stamped bool) value.Value {
		switch {
		case id == "":
			return value.Value{}
		case id[0] == 'N':
			return one("Fn::GetAtt", value.Strings(id, "Outputs.Out"))
		case stamped && id != "In":
			return one("Fn::GetAtt", value.Strings(id, "Stamp"))
		}
		return one("Ref", value.String(id))
	}
	resources := value.Map()
	for _, n := range m {
		typeName, properties := "Test::World::Plain", value.Map(
			value.Pair("Size", value.Int(n.size)), value.Pair("Kind", value.Int(n.kind)), value.Pair("Fault", text(n.fault)),
			value.Pair("Link", reference(n.link, n.stamped)), value.Pair("Anchor", reference(n.anchor, false)))
		switch n.id[0] {
		case 'X':
			typeName = "Test::World::Exclusive"
		case 'N':
			body, url := n.child.render(templates), fmt.Sprintf("https://b.s3.amazonaws.com/%d", len(templates))
			for known, same := range templates {
				if same == body {
					url = known
				}
			}
			templates[url], typeName = body, "AWS::CloudFormation::Stack"
			properties = one("TemplateURL", text(url)).With("Parameters", one("In", reference(n.link, n.stamped)))
		}
		resource := one("Type", text(typeName)).With("Properties", properties).With("DeletionPolicy", text(n.policy))
		if n.after != "In" {
			resource = resource.With("DependsOn", text(n.after))
		}
		resources = resources.With(n.id, resource)
	}
	return one("Resources", resources).
		With("Parameters", one("In", one("Type", text("String")).With("Default", text(noInput)))).
		With("Outputs", one("Out", one("Value", reference("P0", false)))).JSON()
}
