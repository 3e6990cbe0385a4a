package cloud_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"formwork/internal/aws"
	"formwork/internal/catalog"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/store"
)

// TestIndexesAgreeWithTheRows goes through undone transactions, saving, restarts and the ageing of the cache.
func TestIndexesAgreeWithTheRows(t *testing.T) {
	const kind, byColour = "thing", cloud.Index("colour")
	records, random, undone := store.New(&store.Memory{}), rand.New(rand.NewPCG(9, 10)), errors.New("undone")
	var c *cloud.Cloud
	// want holds the rows as id=colour, oldest first.
	var want [][2]string
	verify := func(tx *cloud.Tx, rows [][2]string) {
		colour, prefix := fmt.Sprint(random.IntN(20)), fmt.Sprint(random.IntN(40))
		var coloured, prefixed []string
		for _, row := range rows {
			if row[1] == colour {
				coloured = append(coloured, row[0])
			}
			if store.Prefix(prefix).Holds(row[0]) {
				prefixed = append(prefixed, row[0])
			}
		}
		slices.Sort(prefixed)
		switch random.IntN(4) {
		case 0:
			if got := toolkit.Refs(tx.Lookup(kind, byColour, colour)); !slices.Equal(got, coloured) {
				t.Fatalf("%s has %v, want %v", colour, got, coloured)
			}
		case 1:
			if got := toolkit.Refs(tx.Having(kind, "Colour", colour)); !slices.Equal(got, coloured) {
				t.Fatalf("%v have %s, want %v", got, colour, coloured)
			}
		case 2:
			if got := tx.Count(kind, byColour, cloud.Under(colour)); got != len(coloured) {
				t.Fatalf("%s counts %d, want %v", colour, got, coloured)
			}
		default:
			if got := toolkit.Refs(slices.Collect(tx.Scan(kind, cloud.ByID, store.Prefix(prefix)))); !slices.Equal(got, prefixed) {
				t.Fatalf("%s begins %v, want %v", prefix, got, prefixed)
			}
		}
	}
	for step := range 11_000 {
		if step < 2000 && step%50 == 0 {
			c = cloud.New(cloud.Config{Store: records, Catalog: catalog.New()})
			c.DefineIndex(byColour, func(row cloud.Row) []string { return []string{row.Text("Colour")} })
		}
		isBusy := step < 2500 || step > 10_500
		_ = c.Do(aws.Scope{}, func(tx *cloud.Tx) error {
			rows := slices.Clone(want)
			for n := random.IntN(4); n > 0 && isBusy; n-- {
				id, colour := fmt.Sprint(random.IntN(400)), fmt.Sprint(random.IntN(20))
				row, i := cloud.Row{Type: kind, ID: id, Model: props("Colour", colour)}, slices.IndexFunc(rows, func(r [2]string) bool { return r[0] == id })
				switch choice := random.IntN(3); {
				case i >= 0 && choice == 0:
					row = tx.Get(kind, id)
					row.Set("Colour", colour)
					rows[i][1] = tx.Put(row).Text("Colour")
				case i >= 0 && choice == 1:
					tx.Remove(kind, id)
					rows = slices.Delete(rows, i, i+1)
				default:
					tx.Put(row)
					rows = append(slices.DeleteFunc(rows, func(r [2]string) bool { return r[0] == id }), [2]string{id, colour})
				}
				if random.IntN(2) == 0 {
					verify(tx, rows)
				}
			}
			if random.IntN(4) == 0 {
				return undone
			}
			want = rows
			return nil
		})
	}
	if saved, err := records.ReadAll("cloud/indexes"); len(saved) != 2 || err != nil {
		t.Errorf("the saved indexes are %v: %v", saved, err)
	}
}
