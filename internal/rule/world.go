package rule

import (
	"iter"
	"strings"
	"time"

	"formwork/internal/aws"
	"formwork/internal/catalog"
	"formwork/internal/value"
)

// Change is a create, an update or a delete, to be judged.
type Change struct {
	Action Action
	Stage  Stage
	Now    time.Time
	// Record is the resource with the properties that are asked for, in the schema's types.
	// In a create it has no ids and no generated name yet.
	Record
	// Old are the properties before an update.
	Old value.Value
	// ByStack says that a stack asks, and not a service's own API.
	ByStack bool
	Caller  Caller
	// Made are the physical ids of what that stack's operation has created so far.
	Made []string
	// Problems and References are what the catalog has found in the properties.
	Problems   []catalog.Problem
	References []catalog.Reference
	// Ignore holds the ids of the rules that are turned off.
	Ignore []string
}

// Caller is a stack that acts with a role. For any other it is the zero value.
type Caller struct {
	// Role is an ARN.
	Role string
	// Type and Name are those of the resource being changed. The name is the one that it gets if it has none.
	Type *catalog.Type
	Name string
}

// Record is a resource as the world has it.
type Record struct {
	Scope aws.Scope
	// ID is the primary identifier, and Ref the physical id.
	Type, ID, Ref string
	Model         value.Value
	State         State
}

// State is how much is known of a resource.
type State uint8

const (
	// Assumed is a resource that was never made here. It may well exist, with any properties.
	Assumed State = iota
	// Live is a resource that exists, or is being made.
	Live
	// Deleting is a resource whose deletion has begun.
	Deleting
	// Gone is a resource that is known to have been deleted.
	Gone
)

// Fact names something that a service knows of a resource beyond its properties, such as whether a bucket is empty.
type Fact string

// Search asks for the resources of a type in a scope.
type Search struct {
	Scope aws.Scope
	Type  string
	// Naming, if it has a type, keeps only those that refer to it: in Property, or
	// if there is none, by its id in any property.
	Naming   Record
	Property []string
	// Like, if set, lets the world leave out those whose Property is another text.
	Like string
}

// World is the other resources, as they are at one step.
type World interface {
	// Find returns the resource that an identifier, a physical id, a name or an ARN stands for.
	Find(scope aws.Scope, typeName, name string) Record
	// Search returns resources, oldest first, and whether there can be no others.
	Search(Search) (found iter.Seq[Record], isComplete bool)
	// IsComplete reports whether the resources of a type are all there, with all their properties.
	IsComplete(typeName string) bool
	// Policy returns the policy of the resource that an ARN lies in. It is absent if that has none, and unknown if that is not here.
	Policy(scope aws.Scope, arn string) value.Value
	// Fact returns an unknown value if it cannot tell.
	Fact(of Record, name Fact) value.Value
}

// IsOpaque reports whether nothing can be concluded from a value itself: it is
// unknown, a placeholder, or a reference to a secret that has not been read.
func IsOpaque(v value.Value) bool {
	return v.IsUnknown() || v.Text() == value.Placeholder || strings.Contains(v.Text(), "{{resolve:")
}
