package openapi

import "strings"

// Router finds the route of a request as API Gateway does. A match of the whole path comes first, then the
// greedy variable with the longest path before it, and then $default. At each part a name comes before a
// variable, and at the end a method comes before ANY.
type Router[T any] struct {
	// KeepsSlashes is for HTTP APIs, in which /a/ is not /a. A REST API drops the empty parts of a path.
	KeepsSlashes bool

	root     branch[T]
	fallback *leaf[T]
}

type branch[T any] struct {
	named            map[string]*branch[T]
	variable, greedy *branch[T]
	methods          map[string]*leaf[T]
}

type leaf[T any] struct {
	parts  []Part
	target T
}

func (r *Router[T]) split(path string) []string {
	if r.KeepsSlashes {
		return strings.Split(strings.TrimPrefix(path, "/"), "/")
	}
	return SplitPath(path)
}

// Add adds a route, in place of any that matches the same requests.
func (r *Router[T]) Add(route Route, target T) {
	end := &leaf[T]{target: target}
	if route == (Route{}) {
		r.fallback = end
		return
	}
	at := &r.root
	for _, text := range r.split(route.Path) {
		part, _ := ParsePart(text)
		end.parts, at = append(end.parts, part), at.child(part)
	}
	if at.methods == nil {
		at.methods = map[string]*leaf[T]{}
	}
	at.methods[strings.ToUpper(route.Method)] = end
}

func (b *branch[T]) child(part Part) *branch[T] {
	if !part.IsVariable {
		if b.named == nil {
			b.named = map[string]*branch[T]{}
		}
		if b.named[part.Name] == nil {
			b.named[part.Name] = &branch[T]{}
		}
		return b.named[part.Name]
	}
	next := &b.variable
	if part.IsGreedy {
		next = &b.greedy
	}
	if *next == nil {
		*next = &branch[T]{}
	}
	return *next
}

// Match returns the target of a request and the texts of the path's variables, which are nil if it has none.
func (r *Router[T]) Match(method, path string) (target T, variables map[string]string, isFound bool) {
	s := search[T]{method: method, texts: r.split(path), greedy: r.fallback}
	end := s.from(&r.root, 0)
	if end == nil {
		if end = s.greedy; end == nil {
			return target, nil, false
		}
	}
	for i, part := range end.parts {
		if !part.IsVariable {
			continue
		}
		if variables == nil {
			variables = map[string]string{}
		}
		if variables[part.Name] = s.texts[i]; part.IsGreedy {
			variables[part.Name] = strings.Join(s.texts[i:], "/")
		}
	}
	return end.target, variables, true
}

// A search visits each branch at most once.
type search[T any] struct {
	method string
	texts  []string
	// greedy is the best so far of what takes the rest of the path.
	greedy *leaf[T]
}

func (s *search[T]) from(at *branch[T], depth int) *leaf[T] {
	if at == nil || depth == len(s.texts) {
		return s.endAt(at)
	}
	if end := s.endAt(at.greedy); end != nil && (s.greedy == nil || len(end.parts) > len(s.greedy.parts)) {
		s.greedy = end
	}
	if end := s.from(at.named[s.texts[depth]], depth+1); end != nil {
		return end
	}
	return s.from(at.variable, depth+1)
}

func (s *search[T]) endAt(at *branch[T]) *leaf[T] {
	if at == nil {
		return nil
	}
	if end := at.methods[s.method]; end != nil {
		return end
	}
	return at.methods[Any]
}
