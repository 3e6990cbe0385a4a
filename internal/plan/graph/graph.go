// Package graph orders things that depend on each other, and finds their cycles.
// Every answer is deterministic: ties go to the node that was added first.
package graph

import "slices"

// Graph is a set of named nodes and their dependencies. The zero Graph is empty.
// A dependency on a name that is not a node is ignored.
type Graph struct {
	nodes []string
	// needs holds each node's dependencies, at its place among the nodes.
	needs  [][]string
	places map[string]int
}

// Add adds a node, or more dependencies of one.
func (g *Graph) Add(node string, dependencies ...string) {
	if i, found := g.places[node]; found {
		g.needs[i] = append(g.needs[i], dependencies...)
		return
	}
	if g.places == nil {
		g.places = map[string]int{}
	}
	g.places[node], g.nodes, g.needs = len(g.nodes), append(g.nodes, node), append(g.needs, slices.Clip(dependencies))
}

// Has reports whether node was added.
func (g *Graph) Has(node string) bool {
	_, found := g.places[node]
	return found
}

func (g *Graph) dependencies(node string) []string {
	if i, found := g.places[node]; found {
		return g.needs[i]
	}
	return nil
}

// Reversed returns the graph with every dependency turned round. Neither may be added to afterwards.
func (g *Graph) Reversed() *Graph {
	reversed := &Graph{g.nodes, make([][]string, len(g.nodes)), g.places}
	g.eachEdge(func(from, to int) { reversed.needs[to] = append(reversed.needs[to], g.nodes[from]) })
	return reversed
}

func (g *Graph) eachEdge(visit func(from, to int)) {
	for from, dependencies := range g.needs {
		for _, dependency := range dependencies {
			if to, found := g.places[dependency]; found {
				visit(from, to)
			}
		}
	}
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

// Closure returns a node and all that it depends on, directly or not.
func (g *Graph) Closure(node string) map[string]bool {
	closure := map[string]bool{node: true}
	for queue := []string{node}; len(queue) > 0; queue = queue[1:] {
		for _, next := range g.dependencies(queue[0]) {
			if !closure[next] {
				closure[next], queue = true, append(queue, next)
			}
		}
	}
	return closure
}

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
		for _, next := range g.dependencies(queue[0]) {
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
