package rule

import (
	"cmp"
	"iter"

	"formwork/internal/catalog"
	"formwork/internal/diag"
	"formwork/internal/value"
)

// The rules for all types report what the catalog has found. They run only if it has found something.

// Schema is the Check of a rule that has the id of a kind of [catalog.Problem].
func Schema(c *Context) {
	problems := c.particulars().Problems
	c.separately(len(problems), func(i int) bool {
		problem := &problems[i]
		if problem.Rule != c.rule.ID {
			return true
		}
		at := c.Get().At(problem.Path)
		// The catalog has allowed for what is unknown, and the cloud passes only the problems that are new.
		c.doubts = doubts{at.node().value.Text() == value.Placeholder, true, GuessesBehind(*problem, c.change.Model)}
		word := at.String()
		if problem.Kind == catalog.UnknownProperty {
			word = at.Name()
		}
		v := c.Fail(at).Explain("%s", problem.Message).Suggest(word, problem.Candidates)
		v.Message, v.IsQuote = cmp.Or(problem.AWS, problem.Message), v.IsQuote && problem.AWS != ""
		return true
	})
}

// GuessesBehind returns the guesses in some properties that a problem with them rests on.
func GuessesBehind(problem catalog.Problem, properties value.Value) []diag.Guess {
	guesses, v := properties.GuessesAround(problem.Path), properties.Follow(problem.Path)
	switch {
	case problem.Kind == catalog.UnknownProperty:
	case v.IsScalar() || len(problem.Others) > 0:
		guesses = diag.JoinGuesses(guesses, v.Guesses())
	default:
		for _, origin := range v.OwnOrigins() {
			guesses = origin.AppendGuess(guesses)
		}
	}
	for _, path := range problem.Others {
		guesses = diag.JoinGuesses(guesses, properties.GuessesAt(path))
	}
	return guesses
}

// References visits each property that holds the id of another resource, or should. The turns are separate; see [Cursor.Each].
func (c *Context) References() iter.Seq2[catalog.Reference, Cursor] {
	return func(yield func(catalog.Reference, Cursor) bool) {
		references := c.particulars().References
		c.separately(len(references), func(i int) bool { return yield(references[i], c.Get().At(references[i].Path)) })
	}
}

// FailAsMissing is [Context.Fail] in the words that a type's service has for an id that it does not know.
func (c *Context) FailAsMissing(at Cursor, typeName string) *Violation {
	v := c.Fail(at)
	v.Missing = Record{Type: typeName, ID: at.node().value.Text()}
	return v
}
