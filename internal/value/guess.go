package value

import (
	"slices"

	"formwork/internal/diag"
)

// A rehearsal marks each value that it makes up. The mark is an origin, so it reaches
// whatever is computed from the value, and unlike other origins it is also stored.
//
// The Detail of a [FromChoice] on a list or map names the part that the condition left out.

// Unknowable names the guess in what was made up for a resource without knowing all its properties. No finding may rest on it.
const Unknowable = "what is unknown here"

// Placeholder is the text that stands for a value which only a real service could tell.
const Placeholder = "assumed"

// Guessed returns v marked as a value that nobody gave, and that stands for name.
func (v Value) Guessed(name string) Value { return v.From(Origin{Kind: FromGuess, Name: name}) }

// IsUnknowable reports whether v or anything in it rests on [Unknowable].
func (v Value) IsUnknowable() bool { return slices.Contains(v.Guesses(), diag.Guess{Name: Unknowable}) }

// IsGuess reports whether an origin is one of a rehearsal's marks.
func (o Origin) IsGuess() bool { return o.Kind == FromGuess || o.Kind == FromChoice }

// Guesses returns the guesses that v or anything in it rests on.
func (v Value) Guesses() (guesses []diag.Guess) {
	v.Walk(func(part Value) bool {
		for _, origin := range part.OwnOrigins() {
			guesses = origin.AppendGuess(guesses)
		}
		return true
	})
	return guesses
}

// GuessesAt returns the guesses in and around the part of v at a path.
func (v Value) GuessesAt(path Path) []diag.Guess {
	return diag.JoinGuesses(v.GuessesAround(path), v.Follow(path).Guesses())
}

// GuessesAround returns the guesses that chose the lists and maps on a path, or left a step of it out.
func (v Value) GuessesAround(path Path) (guesses []diag.Guess) {
	for i, step := range path {
		for _, origin := range v.OwnOrigins() {
			if origin.Decides(step) {
				guesses = origin.AppendGuess(guesses)
			}
		}
		v = v.Follow(path[i : i+1])
	}
	return guesses
}

// Decides reports whether a mark on a list or map bears on one of its parts.
func (o Origin) Decides(key string) bool { return o.Detail == "" || o.Detail == key }

// AppendGuess adds an origin to some guesses, if it is a guess and not among them.
func (o Origin) AppendGuess(guesses []diag.Guess) []diag.Guess {
	if !o.IsGuess() {
		return guesses
	}
	return diag.JoinGuesses(guesses, []diag.Guess{{Name: o.Name, IsCondition: o.Kind == FromChoice}})
}

// Choices returns those of the guesses of v that are conditions.
func (v Value) Choices() []diag.Guess {
	return slices.DeleteFunc(v.Guesses(), func(guess diag.Guess) bool { return !guess.IsCondition })
}

// LeftOut returns the origins that an absent value leaves with its list or map, where it would have been under a key.
func (v Value) LeftOut(key string) []Origin {
	origins := slices.Clone(v.OwnOrigins())
	for i := range origins {
		if origins[i].IsGuess() {
			origins[i].Detail = key
		}
	}
	return origins
}

// RestingOn returns v marked with some guesses.
func (v Value) RestingOn(guesses []diag.Guess) Value {
	for _, guess := range guesses {
		origin := Origin{Kind: FromGuess, Name: guess.Name}
		if guess.IsCondition {
			origin.Kind = FromChoice
		}
		v = v.From(origin)
	}
	return v
}

// OwnGuesses returns the marks on v itself.
func (v Value) OwnGuesses() []Origin { return guessesAmong(v.OwnOrigins()) }

func guessesAmong(origins []Origin) []Origin {
	if !slices.ContainsFunc(origins, Origin.IsGuess) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(origins), func(o Origin) bool { return !o.IsGuess() })
}

// wrapGuesses returns the stored form of a value with marks of its own.
func (v Value) wrapGuesses(marks []Origin) Value {
	n, p := v.unpacked()
	p.origins = nil
	items := []Value{compound(n, p)}
	for _, mark := range marks {
		items = append(items, Strings(string(mark.Kind), mark.Name, mark.Detail))
	}
	return Map(Pair(guessKey, List(items...)))
}

func unwrapGuesses(stored Value) Value {
	v := stored.Index(0)
	for i := 1; i < stored.Len(); i++ {
		mark := stored.Index(i)
		v = v.From(Origin{Kind: OriginKind(mark.Index(0).Text()), Name: mark.Index(1).Text(), Detail: mark.Index(2).Text()})
	}
	return v
}
