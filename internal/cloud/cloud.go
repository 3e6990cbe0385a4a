// Package cloud is the local cloud: one table of resources, and a provider on it.
//
// The table maps an account, a region, a type and an identifier to a [Row], whose
// model is in the schema's shape. The catalog gives every type its names, ids,
// attributes and conflicts, so a type needs no code to deploy.
//
// A service package adds what no schema holds:
//
//   - [Cloud.Register] gives a type hooks, which complete a change, or change other
//     rows with it. What AWS refuses is not in them, but in the rules that the cloud is given.
//   - [Cloud.Seed] says what an account starts with. It runs on first use.
//   - [Cloud.DefineIndex] says by what its rows are looked up, besides ids, names and references.
//   - [Handle] serves an API call in a transaction. There [Tx.Create], [Tx.Update]
//     and [Tx.Delete] follow the same rules as a stack's requests, but finish at
//     once. [Tx.Put] and [Tx.Remove] write a row as it is, also of a type that only
//     the service knows, such as AWS::EC2::Snapshot.
//
// While stacks are in use, [Tx.Deliver] hands a payload from one service to another, [Tx.Authorize] holds
// them to their policies, [Tx.Schedule] leaves work for later, and [Tx.Report] tells the user what failed.
//
// Every call is a transaction. If it fails it changes nothing, and otherwise its
// writes are one append to the store. The cloud never waits for the disk, and reads
// a row only when something asks for it.
package cloud

import (
	"context"
	"maps"
	"sync"
	"time"

	"formwork/internal/aws"
	"formwork/internal/aws/wire"
	"formwork/internal/catalog"
	"formwork/internal/rule"
	"formwork/internal/store"
	"formwork/internal/value"
)

// Config is what a cloud works with.
type Config struct {
	Store   *store.Store
	Catalog *catalog.Catalog
	// Rules is first called when something is to be changed.
	Rules func() *rule.Set
	// Policy is as in [rule.World].
	Policy func(tx *Tx, arn string) value.Value
	// Authorize is the judge of [Tx.Authorize]. Without it everything is allowed.
	Authorize func(tx *Tx, access Access) *Denial
	// Ignore turns rules off for every caller.
	Ignore []string
	// Rehearsal says that the cloud is thrown away. Nobody has uploaded anything to
	// it, and a request may have unknown properties, which come from code that was not run.
	Rehearsal bool
	// ReadOnly says that the store takes no writes.
	ReadOnly bool
}

// Cloud holds the resources of every account. Register hooks, seeds, indexes and observers
// before the first call; after that it is safe for concurrent use.
type Cloud struct {
	config     Config
	store      *store.Store
	hooks      map[string]Hooks
	seeds      map[string]*seed
	indexes    map[Index]func(Row) []string
	observers  []func(*Tx, Change)
	jobs       *jobs
	recipients map[string]Recipient
	caller     func(context.Context, APICall) (value.Value, error)

	mu     sync.Mutex // held for a whole transaction
	tables map[tableKey]*table
	// global holds the tables of global types again, under each region that has asked for them.
	global map[tableKey]*table
	// saved lists the indexes that the store has, by their table's bucket. large holds those that it is about to get.
	saved map[string][]Index
	large map[*index]bool
	clock time.Time
	// vague holds the types of which a rehearsal has made a resource without knowing all its properties.
	vague map[string]bool
	trace *Trace
	// denied holds when each recent denial was last told of.
	denied map[Denial]time.Time
	// Transactions take turns, so they share these.
	log      log
	change   Change
	lastType *catalog.Type
	// transactions counts towards cacheLife.
	transactions int
}

// cacheLife is how many transactions a cached row lasts without being used, at least. It bounds their memory.
const cacheLife = 4000

// New returns a cloud.
func New(config Config) *Cloud {
	return &Cloud{
		config: config, store: config.Store, vague: map[string]bool{}, indexes: commonIndexes(), large: map[*index]bool{},
		jobs: newJobs(), denied: map[Denial]time.Time{}, recipients: map[string]Recipient{},
		hooks: map[string]Hooks{}, seeds: map[string]*seed{}, tables: map[tableKey]*table{}, global: map[tableKey]*table{},
	}
}

// Catalog returns the cloud's resource types.
func (c *Cloud) Catalog() *catalog.Catalog { return c.config.Catalog }

// Store returns the store, for reading the records that a service wrote with [Tx.Append].
func (c *Cloud) Store() *store.Store { return c.store }

// TakeAfter gives the cloud of a forked store what another knows besides its records. Neither may be in use.
func (c *Cloud) TakeAfter(other *Cloud) { c.vague, c.clock = maps.Clone(other.vague), other.clock }

// Register sets a type's hooks.
func (c *Cloud) Register(typeName string, hooks Hooks) { c.hooks[typeName] = hooks }

// Observe has a function hear of each request that the provider has begun, inside its transaction.
func (c *Cloud) Observe(observe func(tx *Tx, change Change)) {
	c.observers = append(c.observers, observe)
}

type seed struct {
	name string
	fill func(*Tx) error
}

// Seed has fill run once in each scope, just before any of the types is first used
// there. What it makes has the same ids in every state folder.
func (c *Cloud) Seed(fill func(tx *Tx) error, typeNames ...string) {
	s := &seed{typeNames[0], fill}
	for _, name := range typeNames {
		c.seeds[name] = s
	}
}

// Do runs a transaction, which must not start another. If work returns an error,
// nothing has changed.
func (c *Cloud) Do(scope aws.Scope, work func(tx *Tx) error) error {
	return c.do(scope, "", work)
}

func (c *Cloud) do(scope aws.Scope, token string, work func(tx *Tx) error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.readSaved(); err != nil {
		return err
	}
	if c.transactions++; c.transactions%cacheLife == 0 {
		c.ageTables()
	}
	defer c.saveLarge()
	defer c.keepNotices()
	c.log.reset()
	tx := &Tx{Scope: scope, cloud: c, log: &c.log, rng: &rng{seed: token}}
	if err := tx.Try(func() error { return work(tx) }); err != nil {
		return err
	}
	c.store.Append(tx.log.writes...)
	return nil
}

// DoFor is Do for work with the lineage of a context.
func (c *Cloud) DoFor(ctx context.Context, scope aws.Scope, work func(tx *Tx) error) error {
	return c.Do(scope, func(tx *Tx) error { return work(tx.Following(aws.LineageOf(ctx))) })
}

// Get runs a transaction that has a result.
func Get[T any](c *Cloud, scope aws.Scope, work func(tx *Tx) (T, error)) (result T, err error) {
	err = c.Do(scope, func(tx *Tx) error {
		result, err = work(tx)
		return err
	})
	return result, err
}

// Handle serves an operation in a transaction in the caller's scope.
func Handle[In, Out any](c *Cloud, service *wire.Service, operation string, serve func(tx *Tx, in In) (Out, error),
	options ...wire.Option,
) {
	wire.Handle(service, operation, func(ctx context.Context, call *wire.Call, in In) (Out, error) {
		return Get(c, call.Scope, func(tx *Tx) (Out, error) { return serve(tx.Following(aws.LineageOf(ctx)), in) })
	}, options...)
}
