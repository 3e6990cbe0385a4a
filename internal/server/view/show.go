package view

import (
	"context"
	"slices"
	"strings"
	"time"

	"formwork/internal/diag"
	"formwork/internal/engine"
	"formwork/internal/server/lookup"
	"formwork/internal/server/mask"
	"formwork/internal/stack"
)

// longestWait is how long a read waits for an operation that is about to end.
const longestWait = time.Second

// Detail is all about one stack.
type Detail struct {
	Summary
	Protected  bool              `json:"protected,omitempty"`
	Parameters map[string]string `json:"parameters,omitzero"`
	Tags       map[string]string `json:"tags,omitzero"`
	Outputs    map[string]string `json:"outputs"`
	// Addresses maps the keys of outputs that hold the address of an API or a function URL to the one at which it
	// answers here. NeedsServer says that no server is running, so that they are those which `serve` would give.
	Addresses   map[string]string `json:"addresses,omitempty"`
	NeedsServer bool              `json:"needsServer,omitempty"`
	// Exports maps the keys of exported outputs to their export names.
	Exports   map[string]string `json:"exports,omitzero"`
	Resources []Resource        `json:"resources,omitzero"`
	// Findings say why the last operation failed, and what was assumed.
	Findings diag.Findings `json:"findings"`
}

// Resource is one of a stack's resources.
type Resource struct {
	LogicalID  string       `json:"logicalId"`
	Type       string       `json:"type"`
	PhysicalID string       `json:"physicalId,omitempty"`
	Status     stack.Status `json:"status"`
	Reason     string       `json:"reason,omitempty"`
	Changed    time.Time    `json:"changed"`
}

// Show returns a stack.
func (s *Service) Show(ctx context.Context, ref lookup.StackRef) (d Detail, err error) {
	st, err := lookup.Find(s.Engine, ref)
	if err != nil {
		return d, err
	}
	s.Engine.Linger(ctx, st.ID, longestWait)
	st, resources, err := s.Engine.Resources(engine.ByID(st.ID))
	if err != nil {
		return d, err
	}
	secrets, err := s.Mask.SecretsInOutputs(st, resources)
	if err != nil {
		return d, err
	}
	masked := secrets.Text
	d = Detail{
		Summary: summaryOf(st), Protected: st.Protected, Resources: []Resource{}, Findings: diag.Findings{},
		Parameters: map[string]string{}, Tags: map[string]string{}, Outputs: map[string]string{}, Exports: map[string]string{},
		Addresses: map[string]string{},
	}
	d.Reason = masked(st.Reason)
	for _, parameter := range st.Settings.Parameters {
		d.Parameters[parameter.Key] = masked(parameter.Given.String())
	}
	for _, tag := range st.Settings.Tags {
		d.Tags[masked(tag.Key)] = masked(tag.Value)
	}
	for _, output := range st.Outputs {
		if d.Outputs[output.Key] = masked(output.Value.String()); output.ExportName != "" {
			d.Exports[output.Key] = masked(output.ExportName)
		}
		if address, isServed := s.LocalAddress(d.Outputs[output.Key]); address != "" {
			d.Addresses[output.Key], d.NeedsServer = address, !isServed
		}
	}
	for _, r := range resources {
		if r.Status != "" {
			d.Resources = append(d.Resources, Resource{r.LogicalID, r.Type, masked(r.PhysicalID), r.Status, masked(r.Reason), r.Time})
		}
	}
	findings, err := s.findingsOf(ctx, st)
	d.Findings.Add(findings...)
	return d, err
}

// Source is a template's text.
type Source struct {
	FileName string `json:"fileName"`
	Body     string `json:"body"`
}

// Template returns a stack's template as it was submitted.
func (s *Service) Template(_ context.Context, ref lookup.StackRef) (Source, error) {
	st, err := lookup.Find(s.Engine, ref)
	if err != nil {
		return Source{}, err
	}
	if st.Revision == 0 {
		return Source{}, diag.Invalid("%s is in %s, and has no template", st.Name, st.Status)
	}
	revision, err := s.Engine.Revision(st.ID, st.Revision)
	return Source{revision.FileName, revision.Body}, err
}

// Settle waits for the operations that are about to end, and returns the stacks that are still busy.
func (s *Service) Settle(ctx context.Context, longest time.Duration) ([]Summary, error) {
	busy := func() (stacks []Summary, _ error) {
		ids, err := s.Engine.Busy()
		for i := 0; i < len(ids) && err == nil; i++ {
			var st stack.Stack
			if st, err = s.Engine.Stack(engine.ByID(ids[i])); st.Status.IsBusy() {
				stacks = append(stacks, summaryOf(st))
			}
		}
		slices.SortFunc(stacks, func(a, b Summary) int { return strings.Compare(a.Name, b.Name) })
		return stacks, err
	}
	stacks, err := busy()
	if err != nil || len(stacks) == 0 {
		return nil, err
	}
	for _, st := range stacks {
		s.Engine.Linger(ctx, st.ID, longest)
	}
	return busy()
}

// Listing returns the whole of a stack's template, with secrets masked.
func (s *Service) Listing(_ context.Context, ref lookup.StackRef) (mask.Excerpt, error) {
	st, err := lookup.Find(s.Engine, ref)
	if err != nil || st.Revision == 0 {
		return mask.Excerpt{}, err
	}
	m, err := s.Mask.Masker(st)
	if err != nil {
		return mask.Excerpt{}, err
	}
	revision, err := s.Engine.Revision(st.ID, st.Revision)
	return m.Listing(revision), err
}
