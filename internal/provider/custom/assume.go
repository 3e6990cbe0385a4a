package custom

import (
	"strings"

	"formwork/internal/provider"
	"formwork/internal/value"
)

// notRun is the outcome that a rehearsal assumes for code that it cannot start.
func (p *Provider) notRun(request provider.Request, reason string) provider.Progress {
	return p.assumed(request, "was not run", reason)
}

// assumed is the success of a request that could not be seen through here.
func (p *Provider) assumed(request provider.Request, what, reason string) provider.Progress {
	// A deployment needs values that stay equal to themselves, or every update would change whatever reads them.
	resource := provider.Assumed(physicalID(request))
	if p.config.Rehearsal {
		resource.Attributes = value.Unknown(request.LogicalID + " " + what)
	}
	sentence := request.LogicalID + " " + what + ", so it is assumed to succeed: " + strings.TrimSuffix(reason, ".") + "."
	if !p.config.Rehearsal && len(request.Reads) > 0 {
		sentence += ` Each of its attributes reads as "` + value.Placeholder + `".`
	}
	return provider.Progress{Status: provider.Succeeded, Resource: resource, Assumptions: []string{sentence}}
}

// excuse says why the failure of a request's code tells nothing of what AWS would do, or returns "".
func excuse(request provider.Request, report Report) string {
	switch {
	case report.Obstacle != "":
		return report.Obstacle
	case request.Current.IsAssumed():
		return "what it should change was itself only assumed"
	case request.Properties.IsUnknowable():
		return "some of its properties are only assumed"
	}
	return ""
}

// gaveUp reports whether code has failed, as opposed to having answered in a form that AWS refuses.
func gaveUp(answer []byte) bool {
	parsed, _ := value.ParseJSON(string(answer))
	return answer == nil || parsed.Get("Status").Text() == "FAILED"
}
