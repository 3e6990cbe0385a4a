package view

import (
	"context"
	"maps"
	"slices"
	"strings"

	"formwork/internal/diag"
	"formwork/internal/engine"
	"formwork/internal/server/lookup"
	"formwork/internal/server/mask"
	"formwork/internal/stack"
	"formwork/internal/value"
)

// Heading is a stack, with what leads to it.
type Heading struct {
	Summary
	// Parents are the stacks that it is nested in, outermost first.
	Parents   []Summary
	Protected bool
	Drift     stack.DriftStatus
	// Pending counts the change sets that can be executed.
	Pending int
}

// Heading returns a stack at once, even in the middle of an operation.
func (s *Service) Heading(_ context.Context, ref lookup.StackRef) (Heading, error) {
	st, err := lookup.Find(s.Engine, ref)
	if err != nil {
		return Heading{}, err
	}
	drift, err := s.readDrift(st)
	if err != nil {
		return Heading{}, err
	}
	h := Heading{Summary: summaryOf(st), Protected: st.Protected, Drift: drift.status()}
	for _, changeSet := range st.ChangeSets {
		if changeSet.Execution == stack.Available {
			h.Pending++
		}
	}
	for st.ParentID != "" {
		if st, err = s.Engine.Stack(engine.ByID(st.ParentID)); err != nil {
			return h, lookup.IgnoreMissing(err)
		}
		h.Parents = slices.Insert(h.Parents, 0, summaryOf(st))
	}
	return h, nil
}

// PhysicalIDs returns the ids of some stacks' resources, by stack id. They are masked, or a search would give secrets away.
func (s *Service) PhysicalIDs(stacks []Summary) (map[string]string, error) {
	ids := map[string]string{}
	for _, st := range stacks {
		_, resources, err := s.Engine.Resources(engine.ByID(st.ID))
		if lookup.IgnoreMissing(err) != nil {
			return nil, err
		}
		var list strings.Builder
		for _, resource := range resources {
			list.WriteString(resource.PhysicalID + " ")
		}
		ids[st.ID] = list.String()
	}
	secrets, err := s.Mask.Secrets()
	if err != nil {
		return nil, err
	}
	for stackID, list := range ids {
		ids[stackID] = secrets.Text(list)
	}
	return ids, nil
}

// Diagnosis is an explanation beside its source lines.
type Diagnosis struct {
	Summary  string
	Findings []Annotated
}

// Diagnose explains a stack whose last operation went wrong or is held up. For any other, it is empty.
func (s *Service) Diagnose(ctx context.Context, ref lookup.StackRef) (Diagnosis, error) {
	st, m, err := s.FindWithMasker(ref)
	if err != nil || st.Status == stack.ReviewInProgress || st.Status.IsSuccess() && st.Reason == "" && !st.Operation.Automatic {
		return Diagnosis{}, err
	}
	explanation, err := s.Mask.OfflineExplainer().Stack(ctx, st.ID)
	if st.Status.IsBusy() {
		// That a resource is still under way needs no telling, unless someone can help it on.
		explanation.Findings = slices.DeleteFunc(explanation.Findings, func(f diag.Finding) bool { return f.Severity == diag.SeverityNote && f.Fix == nil })
		if len(explanation.Findings) == 0 {
			return Diagnosis{}, err
		}
	}
	return Diagnosis{m.Text(explanation.Summary), annotate(m, explanation.Findings, s.aimAt(st))}, err
}

// Values are what goes into a stack and what comes out, by name.
type Values struct {
	Outputs          []Output
	Parameters, Tags []Field
}

// Field is a named value, as people read it.
type Field struct{ Name, Value string }

func fieldsOf(m *mask.Masker, of value.Value) (fields []Field) {
	for _, entry := range m.Value(of).Entries() {
		fields = append(fields, Field{m.Text(entry.Key), m.Text(entry.Value.String())})
	}
	return fields
}

// Output is an output, with the name that it is exported under, and the local address of the API that it names.
type Output struct {
	Field
	Export, Address string
}

// Values returns a stack's outputs, parameters and tags.
func (s *Service) Values(ctx context.Context, ref lookup.StackRef) (values Values, err error) {
	detail, err := s.Show(ctx, ref)
	if err != nil {
		return values, err
	}
	_, m, err := s.FindWithMasker(detail.Ref())
	if err != nil {
		return values, err
	}
	sorted := func(texts map[string]string) (fields []Field) {
		for _, name := range slices.Sorted(maps.Keys(texts)) {
			fields = append(fields, Field{name, m.Text(texts[name])})
		}
		return fields
	}
	values.Parameters, values.Tags = sorted(detail.Parameters), sorted(detail.Tags)
	for _, output := range sorted(detail.Outputs) {
		values.Outputs = append(values.Outputs, Output{output, m.Text(detail.Exports[output.Name]), m.Text(detail.Addresses[output.Name])})
	}
	return values, nil
}

// History returns the events of a stack and those nested in it, newest first.
func (s *Service) History(ctx context.Context, ref lookup.StackRef) ([]Event, error) {
	progress, err := s.Events(ctx, EventsRequest{Stack: ref})
	if err != nil {
		return nil, err
	}
	_, m, err := s.FindWithMasker(ref)
	if err != nil {
		return nil, err
	}
	maskEvents(&m.Secrets, progress.Events)
	slices.Reverse(progress.Events)
	return progress.Events, nil
}
