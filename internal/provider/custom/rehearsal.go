package custom

import (
	"context"
	"strings"

	"formwork/internal/provider"
	"formwork/internal/value"
)

const (
	notRunMark        = " was not run, so it is assumed to succeed: "
	unknownProperties = "some of its properties are unknown"
)

// notRun is the outcome that a rehearsal assumes.
func notRun(request provider.Request, reason string) provider.Progress {
	return provider.Progress{
		Status:      provider.Succeeded,
		Resource:    provider.Resource{PhysicalID: physicalID(request), Attributes: value.Unknown(request.LogicalID + " was not run")},
		Assumptions: []string{request.LogicalID + notRunMark + strings.TrimSuffix(reason, ".") + "."},
	}
}

// unimplemented returns the local cloud's refusal of a call that it lacks, if a handler's output quotes one.
func unimplemented(output string) string {
	_, rest, found := strings.Cut(output, provider.Unimplemented)
	if !found {
		return ""
	}
	end := strings.IndexAny(rest+"\n", "\n\\\"'(,")
	return provider.Unimplemented + strings.TrimSpace(rest[:end])
}

// IsNotRun reports whether an assumption is that of a resource which a rehearsal could not run.
func IsNotRun(assumption string) bool { return strings.Contains(assumption, notRunMark) }

// Downstream is the provider of a rehearsal's other resources. If one fails while it
// reads something that was not run, the failure says nothing about the template, so it
// counts as not run either.
type Downstream struct{ provider.Provider }

// Start implements [provider.Provider].
func (d Downstream) Start(ctx context.Context, request provider.Request) (provider.Progress, error) {
	progress, err := d.Provider.Start(ctx, request)
	return excuse(request, progress), err
}

// Poll implements [provider.Provider].
func (d Downstream) Poll(ctx context.Context, request provider.Request, last provider.Progress) (provider.Progress, error) {
	progress, err := d.Provider.Poll(ctx, request, last)
	return excuse(request, progress), err
}

func excuse(request provider.Request, progress provider.Progress) provider.Progress {
	if progress.Status != provider.Failed || !request.Properties.HasUnknown() {
		return progress
	}
	assumed := notRun(request, unknownProperties)
	if progress.Resource.PhysicalID != "" {
		assumed.Resource.PhysicalID, assumed.Resource.Identifier = progress.Resource.PhysicalID, progress.Resource.Identifier
	}
	return assumed
}
