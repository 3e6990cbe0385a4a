package custom

import (
	"io"
	"net/http"
	"strings"

	"formwork/internal/provider"
	"formwork/internal/value"
)

const (
	maxAnswerBytes     = 4096
	maxPhysicalIDBytes = 1024
)

// ServeHTTP takes an answer. On AWS the URL is an S3 object's, so any body is accepted, and judged later.
func (p *Provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	answers := p.waiting[strings.TrimPrefix(r.URL.Path, Path)]
	p.mu.Unlock()
	if answers == nil || r.Method != http.MethodPut {
		http.Error(w, "No request waits for a PUT at this URL.", http.StatusForbidden)
		return
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, maxAnswerBytes+1))
	if err != nil {
		http.Error(w, "The body could not be read.", http.StatusBadRequest)
		return
	}
	select {
	case answers <- body:
	default: // the first answer counts
	}
}

// readAnswer returns the outcome that an answer stands for.
func readAnswer(request provider.Request, body []byte) provider.Progress {
	if len(body) > maxAnswerBytes {
		return unanswered(request, "Response object is too long.")
	}
	answer, err := value.ParseJSON(string(body))
	if err != nil || !answer.IsMap() {
		return unanswered(request, "Response is not valid JSON")
	}
	id := answer.Get("PhysicalResourceId").Text()
	if id == "" || len(id) > maxPhysicalIDBytes {
		return unanswered(request, "Invalid PhysicalResourceId")
	}
	if request.Action == provider.Delete {
		id = request.Current.PhysicalID
	}
	// From here on the provider has named what it made, so that is what a Delete must name.
	progress := provider.Progress{Status: provider.Failed, Resource: provider.Resource{PhysicalID: id}}
	if progress.Failure.Message = objection(request, answer); progress.Failure.Message != "" {
		progress.Failure.Code = provider.GeneralFailure
		return progress
	}
	data := value.Map(answer.Get("Data").Entries()...).Stringified()
	if answer.Get("NoEcho").IsTrue() {
		data = data.Secret()
	}
	progress.Status, progress.Resource.Attributes = provider.Succeeded, data
	return progress
}

// objection says why an answer is no success, or returns "".
func objection(request provider.Request, answer value.Value) string {
	for _, echo := range [][2]string{{"StackId", request.StackID}, {"RequestId", request.Token}, {"LogicalResourceId", request.LogicalID}} {
		if answer.Get(echo[0]).Text() != echo[1] {
			return "Invalid " + echo[0]
		}
	}
	switch status, data := answer.Get("Status").Text(), answer.Get("Data"); {
	case status == "FAILED":
		return "Received response status [FAILED] from custom resource. Message returned: " + answer.Get("Reason").Text()
	case status != "SUCCESS":
		return "Invalid Status"
	case data.IsScalar() || data.IsList():
		return "Invalid Response object: Value of property Data must be an object"
	}
	return ""
}
