package control

import (
	"context"
	"maps"
	"slices"
	"strings"

	"formwork/internal/diag"
	"formwork/internal/engine"
	"formwork/internal/stack"
)

// Log is the end of what a function or a booted instance has written.
type Log struct {
	Resource, Type, PhysicalID, Text string
	// Omitted counts the earlier lines that are left out.
	Omitted int
}

// Logs returns the logs of a stack's functions and booted instances.
func (s *Service) Logs(ctx context.Context, ref StackRef) (logs []Log, err error) {
	st, v, err := s.open(ctx, ref)
	if err != nil || s.Functions == nil {
		return nil, err
	}
	_, resources, err := s.Engine.Resources(engine.ByID(st.ID))
	if err != nil {
		return nil, err
	}
	for _, resource := range resources {
		written, err := s.logsOf(st, resource)
		if err != nil {
			return nil, err
		}
		for _, id := range slices.Sorted(maps.Keys(written)) {
			const kept = 500
			lines := slices.Collect(strings.Lines(v.Text(written[id])))
			omitted := max(len(lines)-kept, 0)
			logs = append(logs, Log{resource.LogicalID, resource.Type, v.Text(id), diag.Printable(strings.Join(lines[omitted:], "")), omitted})
		}
	}
	return logs, nil
}

// logsOf returns what a resource has written, by function or instance.
func (s *Service) logsOf(st stack.Stack, resource stack.Resource) (map[string]string, error) {
	logs := map[string]string{}
	switch resource.Type {
	case "AWS::Lambda::Function":
		if resource.PhysicalID == "" {
			break
		}
		events, err := s.Functions.Log(st.Scope, resource.PhysicalID)
		var log strings.Builder
		for _, event := range events {
			log.WriteString(strings.TrimRight(event.Message, "\r\n") + "\n")
		}
		logs[resource.PhysicalID] = log.String()
		return logs, err
	case "AWS::EC2::Instance", "AWS::AutoScaling::AutoScalingGroup":
		machines, err := s.Machines.Find(st.Scope, st.Name, resource.LogicalID)
		for _, machine := range machines {
			if logs[machine.ID], err = s.Machines.Log(machine.ID); err != nil {
				break
			}
		}
		return logs, err
	}
	return logs, nil
}
