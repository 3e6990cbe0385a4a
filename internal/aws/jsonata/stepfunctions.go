package jsonata

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"fmt"
	"hash"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/google/uuid"

	"formwork/internal/value"
)

// addStepFunctions adds the functions that stand in for the intrinsic ones of JSONPath.
func addStepFunctions(l library) {
	l.add("partition", "a! n", func(e *evaluator, a arguments) datum {
		size, chunks := a.whole(1, 0), &array{}
		if e.spend(len(a.items(0))); size < 0 {
			fail("the size of a $partition cannot be negative")
		} else if size == 0 || len(a.items(0)) == 0 {
			return nil
		}
		for chunk := range slices.Chunk(a.items(0), size) {
			chunks.items = append(chunks.items, &array{items: chunk})
		}
		return chunks
	})
	l.add("range", "n! n! n?", func(e *evaluator, a arguments) datum {
		if step := math.Floor(a.number(2, 1)); step != 0 {
			return e.series(math.Floor(a.number(0, 0)), math.Floor(a.number(1, 0)), step)
		}
		return nil
	})
	l.add("hash", "s-! s", func(_ *evaluator, a arguments) datum {
		digest, err := Hash(a.text(0), a.text(1))
		if err != nil {
			fail("%v", err)
		}
		return digest
	})
	l.add("random", "n?", func(_ *evaluator, a arguments) datum {
		if a.at(0) == nil {
			return rand.Float64()
		}
		return rand.New(rand.NewPCG(math.Float64bits(a.number(0, 0)), 0)).Float64()
	})
	l.add("uuid", "", func(*evaluator, arguments) datum { return uuid.NewString() })
	l.add("parse", "s-!", func(_ *evaluator, a arguments) datum {
		parsed, err := value.ParseJSON(a.text(0))
		if err != nil {
			fail("$parse takes JSON: %v", err)
		}
		return adopt(parsed)
	})
}

// Hash is $hash, and States.Hash too.
func Hash(text, algorithm string) (string, error) {
	start := map[string]func() hash.Hash{"MD5": md5.New, "SHA-1": sha1.New, "SHA-256": sha256.New, "SHA-384": sha512.New384, "SHA-512": sha512.New}[algorithm]
	if start == nil {
		return "", fmt.Errorf("the algorithm must be MD5, SHA-1, SHA-256, SHA-384 or SHA-512, and not %q", algorithm)
	}
	h := start()
	h.Write([]byte(text))
	return hex.EncodeToString(h.Sum(nil)), nil
}
