package cloud

import (
	"runtime/debug"
	"sync"

	"formwork/internal/store"
)

// largeTable is the size from which a table's indexes are saved. Those of a smaller one are soon made again.
const largeTable = 128

const savedBucket = "cloud/indexes"

// savedIndex says that the store has an index of a table.
type savedIndex struct {
	Table string `json:"table"`
	Name  Index  `json:"name"`
	// Build is the formwork that saved it. Another may give rows other keys, so it drops the index.
	Build string `json:"build"`
}

func (s savedIndex) bucket() string { return "index/" + string(s.Name) + "/" + s.Table }
func (s savedIndex) key() store.Key { return store.Key{Bucket: savedBucket, ID: s.bucket()} }

var thisBuild = sync.OnceValue(func() string {
	if info, isKnown := debug.ReadBuildInfo(); isKnown {
		return info.Main.Version
	}
	return ""
})

// readSaved finds out, once, which indexes the store has.
func (c *Cloud) readSaved() error {
	if c.saved != nil {
		return nil
	}
	all, err := store.List[savedIndex](c.store, savedBucket)
	if err != nil {
		return err
	}
	saved := map[string][]Index{}
	for _, s := range all {
		if s.Build == thisBuild() && c.isDefined(s.Name) {
			saved[s.Table] = append(saved[s.Table], s.Name)
		} else if !c.config.ReadOnly {
			writes, err := c.store.Clear(s.bucket())
			if err != nil {
				return err
			}
			c.store.Append(append(writes, store.Delete(s.key()))...)
		}
	}
	c.saved = saved
	return nil
}

// saveLarge saves the indexes that a transaction has found to be large. It runs once that has ended, one way or the other.
func (c *Cloud) saveLarge() {
	for x := range c.large {
		if delete(c.large, x); x.table.index(x.name) != x {
			continue // it has been undone
		}
		s := savedIndex{x.table.bucket, x.name, thisBuild()}
		writes := []store.Write{store.Put(s.key(), s)}
		for position, id := range x.ids.Scan {
			writes = append(writes, store.Put(store.Key{Bucket: x.bucket, ID: position}, id))
		}
		c.store.Append(writes...)
		x.isSaved, c.saved[s.Table] = true, append(c.saved[s.Table], s.Name)
	}
}
