package dynamodb

import (
	"iter"
	"slices"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/aws/item"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/store"
	"formwork/internal/value"
)

const statesBucket = "dynamodb/tables"

// table is a table as one transaction sees it. Its reads do not see that transaction's writes, so no call may touch an item twice.
type table struct {
	schema
	tx    *cloud.Tx
	store *store.Store
	row   cloud.Row
	// incarnation tells the table from an earlier one with its name.
	incarnation string
	state       state
	spent       capacity
}

// state is stored beside a table's items. A table without one has never had any.
type state struct {
	Indexes []indexState `json:"indexes"`
	// LastRecord is the sequence number of the newest stream record.
	LastRecord sequence `json:"lastRecord,omitempty"`
	// NextExpiry is when expired items are next looked for, in seconds, or 0.
	NextExpiry int64 `json:"nextExpiry,omitempty"`
}

type indexState struct {
	Name string `json:"name"`
	// Born tells an index that was added to the table from an earlier one with its name.
	Born  string `json:"born,omitempty"`
	Items int    `json:"items"`
	Bytes int    `json:"bytes"`
	// While an index is filling, it has only the items whose ids are before Unfilled.
	IsFilling bool   `json:"filling,omitempty"`
	Unfilled  []byte `json:"unfilled,omitempty"`
}

func (s *Service) open(tx *cloud.Tx, row cloud.Row) (*table, error) {
	t := &table{schema: schemaOf(row.Model), tx: tx, store: s.cloud.Store(), row: row}
	t.incarnation = tx.Scope.Account + "/" + tx.Scope.Region + "/" + row.ID + "/" + cloud.TimeKey(row.Created)
	stored, err := t.store.Read(t.stateKey())
	if err == nil && !stored.IsDelete() {
		t.state, err = store.Share[state](stored)
		t.state.Indexes = slices.Clone(t.state.Indexes)
	}
	return t, err
}

// CountItems returns how many items a resource holds, which is none unless it is a table.
func CountItems(c *cloud.Cloud, scope aws.Scope, typeName, id string) (int, error) {
	if typeName != tableType && typeName != globalType {
		return 0, nil
	}
	return cloud.Get(c, scope, func(tx *cloud.Tx) (int, error) {
		t, err := (&Service{c}).open(tx, tx.Get(typeName, id))
		return t.stateOf(t.primary).Items, err
	})
}

func (t *table) stateKey() store.Key { return store.Key{Bucket: statesBucket, ID: t.incarnation} }

func (t *table) save() {
	saved := t.state
	saved.Indexes = slices.Clone(saved.Indexes)
	t.tx.Append(store.Put(t.stateKey(), saved))
}

// stateOf returns an index's state, which holds until the next call.
func (t *table) stateOf(x *index) *indexState {
	i := slices.IndexFunc(t.state.Indexes, func(other indexState) bool { return other.Name == x.name })
	if i < 0 {
		i, t.state.Indexes = len(t.state.Indexes), append(t.state.Indexes, indexState{Name: x.name})
	}
	return &t.state.Indexes[i]
}

func (t *table) bucket(x *index) string { return t.bucketOf(*t.stateOf(x)) }

func (t *table) bucketOf(x indexState) string {
	return "dynamodb/items/" + t.incarnation + "/" + x.Name + "/" + x.Born
}

// get returns the item with a key, or nil.
func (t *table) get(key item.Item) (item.Item, error) {
	stored, err := t.store.Read(store.Key{Bucket: t.bucket(t.primary), ID: t.id(t.primary, key)})
	if err != nil || stored.IsDelete() {
		return nil, err
	}
	return decode(stored)
}

// entries reads a range of an index. Like get, it may be used once the transaction has ended.
func (t *table) entries(x *index, within store.Range) iter.Seq2[item.Item, error] {
	return func(yield func(item.Item, error) bool) {
		for stored, err := range t.store.Scan(t.bucket(x), within) {
			var entry item.Item
			if err == nil {
				entry, err = decode(stored)
			}
			if !yield(entry, err) || err != nil {
				return
			}
		}
	}
}

func decode(stored store.Write) (item.Item, error) {
	data, err := stored.Encode()
	if err != nil {
		return nil, err
	}
	shown, err := value.ParseJSON(string(data))
	if err != nil {
		return nil, err
	}
	return item.Parse(shown)
}

// change is a write to one item. Either side is nil if there is no item.
type change struct {
	before, after item.Item
	// isExpiry says that DynamoDB itself deletes the item.
	isExpiry bool
}

func (c change) either() item.Item {
	if c.after == nil {
		return c.before
	}
	return c.after
}

// write makes a change in the table, its indexes and its stream.
func (t *table) write(c change) {
	t.spent.write(t.primary, max(c.before.Size(), c.after.Size()))
	if c.before.Equal(c.after) {
		return
	}
	if t.stateOf(t.primary).Items == 0 {
		t.reportUnserved()
	}
	t.move(t.primary, c.before, c.after)
	id := t.id(t.primary, c.either())
	for _, x := range t.secondary {
		if s := t.stateOf(x); !s.IsFilling || id < string(s.Unfilled) {
			t.move(x, x.entry(c.before), x.entry(c.after))
		}
	}
	t.record(c)
	t.save()
}

// move puts one entry of an index in the place of another. Either may be nil.
func (t *table) move(x *index, before, after item.Item) {
	if before.Equal(after) {
		return
	}
	s := t.stateOf(x)
	from, to := store.Key{Bucket: t.bucketOf(*s)}, store.Key{Bucket: t.bucketOf(*s)}
	if s.Bytes += after.Size() - before.Size(); before != nil {
		s.Items, from.ID = s.Items-1, t.id(x, before)
	}
	if after != nil {
		s.Items, to.ID = s.Items+1, t.id(x, after)
		t.tx.Append(store.Put(to, store.Encoded(after.Show().AppendJSON(nil))))
	}
	isMoved := before != nil && from != to
	if isMoved {
		t.tx.Append(store.Delete(from))
	}
	switch {
	case x.name == expiryIndex:
		t.awaitExpiry(x, after)
	case x == t.primary:
	case isMoved && after != nil:
		t.spent.write(x, before.Size())
		t.spent.write(x, after.Size())
	default:
		t.spent.write(x, max(before.Size(), after.Size()))
	}
}

// reportUnserved tells of the places to which AWS would copy the items, and formwork does not.
func (t *table) reportUnserved() {
	if stream := regional(t.row).Get("KinesisStreamSpecification", "StreamArn").Text(); stream != "" {
		t.tx.Report(t.row.Text("Arn"), "formwork does not send the changes of items to the Kinesis stream %s", stream)
	}
	if t.row.Model.Get("Replicas").Len() > 1 {
		t.tx.Report(t.row.Text("Arn"), "formwork does not copy items to the replicas in other regions")
	}
}

// tables are those that one call has opened, in order.
type tables struct {
	*Service
	tx     *cloud.Tx
	opened []*table
}

func (s *Service) tables(tx *cloud.Tx) *tables { return &tables{Service: s, tx: tx} }

// locate finds a table by its name, or by its ARN or that of one of its indexes or streams.
func locate(tx *cloud.Tx, name string) (*cloud.Tx, cloud.Row, error) {
	if arn, isARN := aws.ParseARN(name); isARN {
		tx = tx.In(aws.Scope{Account: arn.Scope.Account, Region: tx.Scope.Region})
		if name, _, _ = strings.Cut(strings.TrimPrefix(arn.Resource, "table/"), "/"); arn.Scope.Region != tx.Scope.Region {
			return tx, cloud.Row{}, tx.Missing(tableType, name)
		}
	}
	if global := tx.Get(globalType, name); global.Exists() {
		return tx, global, nil
	}
	row, err := tx.Find(tableType, name)
	return tx, row, err
}

// find returns the table of a call for items.
func (ts *tables) find(name value.Value) (*table, error) {
	if err := checkTableName(name.Text()); err != nil {
		return nil, err
	}
	tx, row, err := locate(ts.tx, name.Text())
	if err != nil {
		return nil, wire.Errorf(notFound, "Requested resource not found")
	}
	if i := slices.IndexFunc(ts.opened, func(t *table) bool { return t.tx.Scope == tx.Scope && t.row.ID == row.ID }); i >= 0 {
		return ts.opened[i], nil
	}
	t, err := ts.open(tx, row)
	if err == nil && (len(t.primary.partition) == 0 || !t.primary.partition[0].kind.IsOrdered()) {
		return nil, wire.Unsupported("items in the table %s, whose key is not known here", row.ID)
	}
	ts.opened = append(ts.opened, t)
	return t, err
}
