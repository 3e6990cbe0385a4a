package rule_test

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"formwork/internal/aws"
	"formwork/internal/rule"
	"formwork/internal/value"
)

// parse reads JSON with single quotes. The text ? is unknown, and one that starts with ~ is a guess of that name.
func parse(text string) value.Value {
	v, _ := value.ParseJSON(strings.ReplaceAll(text, "'", `"`))
	return v.Rewrite(func(part value.Value) value.Value {
		if name, isGuess := strings.CutPrefix(part.Text(), "~"); isGuess {
			return value.String(name).Guessed(name)
		} else if part.Text() == "?" {
			return value.Unknown("")
		}
		return part
	})
}

// world has one resource of each name, and any type. What it lacks is assumed.
type world struct{ models value.Value }

func (w world) Find(_ aws.Scope, typeName, name string) rule.Record {
	record := rule.Record{Type: typeName, ID: name, Ref: name, Model: w.models.Get(name)}
	if w.models.Has(name) {
		record.State = rule.Live
	}
	return record
}

func (w world) Search(search rule.Search) (iter.Seq[rule.Record], bool) {
	var found []rule.Record
	for _, entry := range w.models.Entries() {
		if entry.Value.Get(search.Property...).Text() == search.Naming.ID {
			found = append(found, w.Find(search.Scope, search.Type, entry.Key))
		}
	}
	return slices.Values(found), true
}

func (world) IsComplete(string) bool { return true }

func (world) Policy(aws.Scope, string) value.Value { return value.Unknown("") }

func (world) Fact(rule.Record, rule.Fact) value.Value { return value.Unknown("") }

func setOf(rules ...rule.Rule) *rule.Set {
	return rule.NewSet(rule.Source{Rules: func() []rule.Rule { return rules }})
}

// judge returns the path of each violation, with its guesses and related resources.
func judge(check func(*rule.Context), change rule.Change) string {
	others := parse(`{'a': {'Net': 'x'}, 'b': {'Net': 'y'}, 'c': {'Net': '~x'}, 'd': {'Net': 'y', 'Uses': 'own'}, 'e': {'Net': '?', 'Uses': 'own'}}`)
	set := setOf(rule.Rule{ID: "t/t", Types: []string{"T"}, Evidence: rule.Described("here"), Check: check})
	change.Type, change.ID, change.State = "T", "own", rule.Live
	var all []string
	for _, v := range set.Check(change, world{others}).Refusals {
		words := []string{v.Path.String()}
		for _, guess := range v.Guesses {
			words = append(words, "~"+guess.Name)
		}
		all = append(all, strings.Join(append(words, v.Related...), " "))
	}
	return strings.Join(all, ", ")
}

func TestAVerdictRestsOnWhatWasRead(t *testing.T) {
	noneBad := func(c *rule.Context) {
		for item := range c.Get("L").Each() {
			if item.Is("bad") {
				c.Fail(item)
			}
		}
	}
	someGood := func(c *rule.Context) {
		for item := range c.Get("L").Each() {
			if item.Is("good") {
				return
			}
		}
		c.Fail(c.Get("L"))
	}
	needsUser := func(c *rule.Context) {
		for range c.Get("A").Follow("T").NamedBy("T", "Uses") {
			return
		}
		c.Fail(c.Get("A"))
	}
	inUse := rule.NotInUse(func(c *rule.Context) iter.Seq[rule.Resource] { return c.NamedBy("T", "Uses") })
	sameNet := rule.SameAs("Net", "A", "T", "B", "T")
	for i, c := range []struct {
		check            func(*rule.Context)
		properties, want string
	}{
		{noneBad, `{'L': ['?', '~ok', 'bad', '~bad'], 'Other': '?'}`, "/L/2, /L/3 ~bad"},
		{noneBad, `{'L': 'bad'}`, "/L"},
		{someGood, `{'L': ['a', 'b']}`, "/L"},
		{someGood, `{'L': ['~a', 'b']}`, "/L ~a"},
		{someGood, `{'L': ['?', 'b']}`, ""},
		{someGood, `{'L': '?'}`, ""},
		{someGood, `{'L': ['{{resolve:secretsmanager:s}}']}`, ""},
		{rule.Requires("A", "B.C"), `{'A': '~a'}`, "/A"},
		{rule.Requires("A", "B.C"), `{'A': 1, 'B': '?'}`, ""},
		{rule.Requires("A", "B"), `{'A': ''}`, ""},
		{rule.Excludes("A", "B", "C"), `{'A': '?', 'B': [], 'C': 1}`, "/C"},
		{rule.OneOf("A", "B"), `{}`, "/"},
		{rule.OneOf("A", "B"), `{'A': 1, 'B': 1}`, "/B"},
		{rule.OneOf("A", "B"), `{'A': null, 'B': 1}`, ""},
		{rule.UniqueAmong("N", "L", "M"), `{'L': [{'N': '?'}, {'N': '?'}, {'N': '~a'}, {'N': 'b'}], 'M': [{'N': 'b'}, {'N': 'a'}]}`, "/M/0/N, /M/1/N ~a"},
		{rule.Each(rule.Between("A", 1, 2), rule.Between("B", 1, 2)), `{'A': '?', 'B': 3}`, "/B"},
		{rule.In("L.*.M.*", rule.Needs("A")), `{'L': [{'M': {'k': {}}}, '?', {'M': [{'A': 1}, {'B': 1}]}, {}]}`, "/L/0/M/k/A, /L/2/M/1/A"},
		{rule.In("L.*", rule.When(rule.Is("/Mode", "m"), rule.AnyOf("A", "B"))), `{'Mode': '~m', 'L': [{'B': 1}, {'C': 1}]}`, "/L/1 ~m"},
		{rule.In("A", rule.Needs("B")), `{'A': '?'}`, ""},
		{rule.Forbids("A.*"), `{'A': '?'}`, ""},
		{rule.When(rule.Not(rule.IsTrue("A")), rule.Forbids("L.*.B")), `{'A': '?', 'L': [{'B': 1}]}`, ""},
		{rule.When(rule.Or(rule.Has("X"), rule.And(rule.Has("A"), rule.Changes("A"))), rule.Forbids("L.*.B")), `{'A': 1, 'L': [{}, {'B': 1}]}`, "/L/1/B"},
		{rule.Each(rule.Among("L.*", "a"), rule.Never("L.*", "a")), `{'L': ['b', '?', 'a', '']}`, "/L/0, /L/2"},
		{rule.Each(rule.Matches("A", "a+"), rule.MaxLength("B", 2), rule.MaxItems("L", 1)), `{'A': 'ab', 'B': 'éé', 'L': [1, 2]}`, "/A, /L"},
		{rule.Each(rule.NotAbove("A", "B"), rule.Below("B", "A"), rule.Below("A", "C")), `{'A': 1.5, 'B': '1.5'}`, "/B"},
		{rule.Each(rule.ARNOf("L.*", "sqs"), rule.InOwnRegion("L.*")), `{'L': ['arn:aws:sqs:r:1:q', 'arn:aws:s3:::b', 'q']}`, "/L/1, /L/2, /L/0"},
		{sameNet, `{'A': 'a', 'B': 'b'}`, "/A a b"},
		{sameNet, `{'A': 'c', 'B': 'b'}`, "/A ~x c b"},
		{sameNet, `{'A': 'a', 'B': 'e'}`, ""},
		{sameNet, `{'A': 'a', 'B': 'elsewhere'}`, ""},
		{needsUser, `{'A': 'a'}`, "/A a"},
		{needsUser, `{'A': 'elsewhere'}`, ""},
		{inUse, `{}`, "/ d e"},
	} {
		if got := judge(c.check, rule.Change{Action: rule.Create, Record: rule.Record{Model: parse(c.properties)}}); got != c.want {
			t.Errorf("case %d, %s: got %q, want %q", i, c.properties, got, c.want)
		}
	}
}

func TestAnUpdateIsJudgedOnlyByWhatItChanges(t *testing.T) {
	allNamed := func(c *rule.Context) {
		for item := range c.Get("L").Each() {
			if !item.Get("N").Exists() {
				c.Fail(item)
			}
		}
	}
	for _, c := range []struct {
		check               func(*rule.Context)
		before, after, want string
	}{
		{rule.Between("A", 1, 2), `{'A': 3}`, `{'A': 3, 'B': 1}`, ""},
		{rule.Between("A", 1, 2), `{'A': 3}`, `{'A': 4}`, "/A"},
		{rule.Requires("A", "B"), `{'A': 1, 'B': 1}`, `{'A': 1}`, "/A"},
		{allNamed, `{'L': [{}]}`, `{'L': [{}, {}]}`, "/L/1"},
		{rule.CannotChange("A", "B.C"), `{'A': 1, 'B': {'C': 1}}`, `{'A': '?', 'B': {'C': 2}}`, "/B/C"},
	} {
		if got := judge(c.check, rule.Change{Action: rule.Update, Old: parse(c.before), Record: rule.Record{Model: parse(c.after)}}); got != c.want {
			t.Errorf("%s to %s: got %q, want %q", c.before, c.after, got, c.want)
		}
	}
}

func TestOnlyARuleWithEvidenceThatIsOnRefuses(t *testing.T) {
	fail := func(c *rule.Context) { c.Fail(c.Get("Password"), c.Get("Password")) }
	all := []rule.Rule{{ID: "sure", Evidence: rule.Quoted("here")}, {ID: "off", Evidence: rule.Quoted("here")}, {ID: "memory"}, {ID: "ages", Evidence: rule.Described("here"), MayPass: true}}
	for i := range all {
		all[i].Types, all[i].Message, all[i].Check = []string{"T"}, "not %s", fail
	}
	secret := value.Map(value.Pair("Password", value.String("hunter2").Secret()))
	change := rule.Change{Action: rule.Create, Record: rule.Record{Type: "T", Model: secret, State: rule.Live}, Ignore: []string{"off"}}
	verdict := setOf(all...).Check(change, world{})
	if len(verdict.Refusals) != 1 || verdict.Refusals[0].Rule != "sure" || len(verdict.Warnings) != 2 || !slices.Equal(verdict.Ignored, []string{"off"}) {
		t.Errorf("the verdict is %+v", verdict)
	}
	if text := fmt.Sprint(verdict); strings.Contains(text, "hunter2") {
		t.Errorf("the secret shows: %s", text)
	}
}

func TestARuleIsSkippedOnlyWhereItWouldSayNothing(t *testing.T) {
	models := []string{`{}`, `{'A': 1}`, `{'B': 1}`, `{'A': 1, 'B': 1}`, `{'C': {'D': 1}}`, `{'Other': 'x'}`}
	failIf := func(holds func(c *rule.Context) bool) rule.Check {
		return func(c *rule.Context) {
			if holds(c) {
				c.Fail(c.Get())
			}
		}
	}
	for i, check := range []rule.Check{
		failIf(rule.Has("A")), failIf(rule.Not(rule.Has("A"))), failIf(rule.And(rule.Has("A"), rule.Has("B"))), failIf(rule.Has("A", "C.D")),
		failIf(func(c *rule.Context) bool { return c.Old("A").Exists() }),
		failIf(func(c *rule.Context) bool { return c.Get().Len() > 1 }),
		failIf(func(c *rule.Context) bool { return c.Get().String() != "{}" }),
		failIf(func(c *rule.Context) bool { return c.ID() == "1" }),
		failIf(func(c *rule.Context) bool { return c.Now().Unix() == 1 }),
		failIf(func(c *rule.Context) bool { return c.ByStack() && !c.IsCreate() }),
	} {
		r, random := rule.Rule{ID: "t/t", Types: []string{"T"}, On: rule.Create | rule.Update | rule.Delete, Evidence: rule.Described("here"), Check: check}, rand.New(rand.NewPCG(1, 1))
		for round := range 30 {
			experienced := setOf(r)
			for range 10 {
				change := rule.Change{
					Action: []rule.Action{rule.Create, rule.Update, rule.Delete}[round%3], ByStack: random.IntN(2) == 0, Now: time.Unix(random.Int64N(2), 0),
					Record: rule.Record{Type: "T", ID: strconv.Itoa(random.IntN(2)), State: rule.Live, Model: parse(models[random.IntN(len(models))])},
					Old:    parse(models[random.IntN(len(models))]),
				}
				if got, want := experienced.Check(change, world{}), setOf(r).Check(change, world{}); len(got.Refusals) != len(want.Refusals) {
					t.Fatalf("check %d of %v: %v, but at first sight %v", i, change, got, want)
				}
			}
		}
	}
}
