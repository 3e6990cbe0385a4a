// Package graph orders things that depend on each other, and finds their cycles.
// Every answer is deterministic: ties go to the node that was added first.
package graph

import "slices"

// Graph is a set of named nodes and their dependencies. The zero Graph is empty.
// A dependency on a name that is not a node is ignored.
type Graph struct {
	nodes []string
	needs map[string][]string
}

// Add adds a node, or more dependencies of one.
func (g *Graph) Add(node string, dependencies ...string) {
	if g.needs == nil {
		g.needs = map[string][]string{}
	}
	if !g.Has(node) {
		g.nodes = append(g.nodes, node)
	}
	g.needs[node] = append(g.needs[node], dependencies...)
}

// Has reports whether node was added.
func (g *Graph) Has(node string) bool {
	_, found := g.needs[node]
	return found
}

// Reversed returns the graph with every dependency turned round.
func (g *Graph) Reversed() *Graph {
	reversed := &Graph{}
	for _, node := range g.nodes {
		reversed.Add(node)
	}
	for _, node := range g.nodes {
		for _, dependency := range g.needs[node] {
			if g.Has(dependency) {
				reversed.Add(dependency, node)
			}
		}
	}
	return reversed
}

// Order returns the nodes with dependencies first, and apart from them those that
// have no place in any order: they are in a cycle, or depend on one.
func (g *Graph) Order() (ordered, stuck []string) {
	walk := g.Walk()
	for ready := walk.Take(); len(ready) > 0; ready = walk.Take() {
		ordered = append(ordered, ready...)
		for _, node := range ready {
			walk.Done(node)
		}
	}
	return ordered, walk.Waiting()
}

// Reaches reports whether from depends on to, directly or not.
func (g *Graph) Reaches(from, to string) bool { return g.path(from, to) != nil }

// Cycles returns shortest cycles, such that every node that is in any cycle is in
// one of them. Each node of a cycle depends on the next, and the last on the first.
func (g *Graph) Cycles() [][]string {
	var cycles [][]string
	shown := map[string]bool{}
	_, stuck := g.Order()
	for _, node := range stuck {
		if shown[node] {
			continue
		}
		if cycle := g.path(node, node); cycle != nil {
			cycles = append(cycles, cycle)
			for _, member := range cycle {
				shown[member] = true
			}
		}
	}
	return cycles
}

// path returns a shortest chain of dependencies from one node up to, but without, another.
func (g *Graph) path(from, to string) []string {
	cameFrom := map[string]string{from: from}
	for queue := []string{from}; len(queue) > 0; queue = queue[1:] {
		for _, next := range g.needs[queue[0]] {
			if next == to {
				path := []string{queue[0]}
				for path[len(path)-1] != from {
					path = append(path, cameFrom[path[len(path)-1]])
				}
				slices.Reverse(path)
				return path
			}
			if _, seen := cameFrom[next]; !seen {
				cameFrom[next], queue = queue[0], append(queue, next)
			}
		}
	}
	return nil
}

// Walk hands out each node once all of its dependencies are done.
type Walk struct {
	nodes      []string
	dependents map[string][]string
	pending    map[string]int
	ready      []string
}

// Walk starts a walk.
func (g *Graph) Walk() *Walk {
	w := &Walk{nodes: g.nodes, dependents: map[string][]string{}, pending: make(map[string]int, len(g.nodes))}
	for _, node := range g.nodes {
		for _, dependency := range g.needs[node] {
			if g.Has(dependency) {
				w.pending[node]++
				w.dependents[dependency] = append(w.dependents[dependency], node)
			}
		}
		if w.pending[node] == 0 {
			w.ready = append(w.ready, node)
		}
	}
	return w
}

// Take returns the nodes that have become ready since the last call.
func (w *Walk) Take() []string {
	ready := w.ready
	w.ready = nil
	return ready
}

// Done releases the nodes that waited for node.
func (w *Walk) Done(node string) {
	for _, dependent := range w.dependents[node] {
		if w.pending[dependent]--; w.pending[dependent] == 0 {
			w.ready = append(w.ready, dependent)
		}
	}
}

// Waiting returns the nodes that still wait for a dependency.
func (w *Walk) Waiting() []string {
	return slices.DeleteFunc(slices.Clone(w.nodes), func(node string) bool { return w.pending[node] <= 0 })
}

// Force makes a waiting node ready, to get past a cycle.
func (w *Walk) Force(node string) {
	w.pending[node], w.ready = 0, append(w.ready, node)
}
