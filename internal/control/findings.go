package control

import (
	"context"

	"formwork/internal/diag"
	"formwork/internal/engine"
	"formwork/internal/eval"
	"formwork/internal/stack"
)

// findingsOf returns what was assumed about a stack's resources.
func (s *Service) findingsOf(_ context.Context, st stack.Stack) (findings diag.Findings, err error) {
	_, resources, err := s.Engine.Resources(engine.ByID(st.ID))
	for _, resource := range resources {
		if current := resource.Current(); current != nil {
			for _, assumption := range current.Assumptions {
				findings.Add(diag.Finding{Code: eval.CodeAssumed, Severity: diag.SeverityNote, Resource: resource.LogicalID, Message: assumption})
			}
		}
	}
	return findings, err
}
