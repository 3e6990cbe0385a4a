package host

import (
	"cmp"
	"log/slog"

	"formwork/internal/stack"
	"formwork/internal/value"
	"formwork/internal/wire"
)

type observer = func(call *wire.Call, input, output value.Value, refusal *wire.Error)

// logCalls logs which operation was called, and nothing that the caller sent.
func logCalls(log *slog.Logger, next observer) observer {
	if log == nil {
		return next
	}
	return func(call *wire.Call, input, output value.Value, refusal *wire.Error) {
		log.Info("call", "service", call.Service, "operation", call.Operation, "region", call.Scope.Region,
			"request", call.RequestID, "refusal", cmp.Or(refusal, &wire.Error{}).Code)
		if next != nil {
			next(call, input, output, refusal)
		}
	}
}

// logStacks logs the changes of stacks' statuses, without their reasons, which may quote a parameter.
func logStacks(log *slog.Logger, next func(stack.Stack, stack.Event)) func(stack.Stack, stack.Event) {
	if log == nil {
		return next
	}
	return func(s stack.Stack, event stack.Event) {
		if event.LogicalID == "" {
			log.Info("stack", "stack", s.ID, "status", event.Status)
		}
		if next != nil {
			next(s, event)
		}
	}
}
