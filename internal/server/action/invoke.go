package action

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"formwork/internal/cloud"
	"formwork/internal/cloud/invoke"
	"formwork/internal/diag"
	"formwork/internal/sandbox"
	"formwork/internal/sandbox/function"
	"formwork/internal/server/lookup"
	"formwork/internal/server/view"
	"formwork/internal/stack"
)

// InvokeRequest asks for a function to be run.
type InvokeRequest struct {
	Stack lookup.StackRef `json:"stack"`
	// Function is a path of logical ids. It may be left out if the stack has only one function.
	Function string `json:"function,omitempty"`
	Payload  string `json:"payload"`
}

// Invocation is how that went.
type Invocation struct {
	Function string `json:"function"`
	// Response is what the function returned, or if it failed, its error.
	Response string       `json:"response"`
	Failed   bool         `json:"failed"`
	Log      []view.Entry `json:"log"`
}

// Invoke runs one of a stack's functions.
func (s *Service) Invoke(ctx context.Context, request InvokeRequest) (Invocation, error) {
	st, err := lookup.Find(s.Engine, request.Stack)
	if err != nil {
		return Invocation{}, err
	}
	member, err := s.function(st, request.Function)
	if err != nil {
		return Invocation{}, err
	}
	began := time.Now()
	result, err := s.Functions.Invoke(ctx, invoke.Function{Scope: st.Scope, Name: member.PhysicalID}, request.Payload)
	if cloud.AsRefusal(err) != nil || errors.As(err, new(*sandbox.Unavailable)) || errors.As(err, new(*function.BadCode)) {
		return Invocation{}, diag.Invalid("%s cannot be run: %v", member.Path, err)
	} else if err != nil {
		return Invocation{}, err
	}
	notices, err := s.Cloud.Notices(st.Scope.Account, began)
	if err != nil {
		return Invocation{}, err
	}
	entries := []view.Entry{{Text: string(result.Payload)}}
	for _, line := range result.Log {
		entries = append(entries, view.Entry{Time: line.At, Resource: member.Path, Text: invoke.WithLineFeeds(line.Text)})
	}
	worded, err := s.views.Worded(ctx, st, notices)
	if entries = append(entries, worded...); err == nil {
		err = s.views.MaskEntries(st, entries)
	}
	return Invocation{member.Path, entries[0].Text, result.Failure != nil, entries[1:]}, err
}

func (s *Service) function(st stack.Stack, path string) (view.Member, error) {
	if s.Functions == nil {
		return view.Member{}, diag.Invalid("the functions of %s are on AWS; call them there, with: aws lambda invoke", st.Name)
	}
	members, err := s.views.Members(st.ID)
	if err != nil {
		return view.Member{}, err
	}
	var paths []string
	members = slices.DeleteFunc(members, func(m view.Member) bool { return m.Type != "AWS::Lambda::Function" || m.Current() == nil })
	path = view.PathOf(members, path)
	for _, member := range members {
		if paths = append(paths, member.Path); member.Path == path || path == "" && len(members) == 1 {
			return member, nil
		}
	}
	switch {
	case paths == nil:
		return view.Member{}, diag.Invalid("%s has no function", st.Name)
	case path == "":
		return view.Member{}, diag.Invalid("%s has several functions; name one of: %s", st.Name, strings.Join(paths, ", "))
	}
	return view.Member{}, diag.Invalid("%s has no function %s; it has: %s", st.Name, path, strings.Join(paths, ", "))
}

// Drain waits, for so long at most, until the work that has been set off is done. It reports whether that is so.
func (s *Service) Drain(ctx context.Context, longest time.Duration) (isDone bool, _ error) {
	ctx, cancel := context.WithTimeout(ctx, longest)
	defer cancel()
	if s.Functions != nil {
		s.Functions.Settle(ctx)
	}
	return ctx.Err() == nil, nil
}
