package guest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"formwork/internal/sandbox"
)

// The paths of the API through which an instance's programs talk to formwork. Each takes a POST of JSON.
const (
	IdentityPath = "/identity" // answers with the [Identity]
	AssumePath   = "/assume"   // takes a sentence that says what was not really done
	WatchPath    = "/watch"    // takes the [Watch] of cfn-hup
	SignalPath   = "/signal"   // takes an [EarlySignal]
	FinishedPath = "/finished" // says that the agent's task is over
)

// Identity is what an instance knows of itself.
type Identity struct {
	ID, Account, Region, Zone, Type, ImageID string
	PrivateIP, PrivateName                   string
	PublicIP, PublicName                     string
	UserData                                 []byte
}

// Watch names the resources whose changes cfn-hup must hear of.
type Watch struct {
	Stack     string   `json:"stack,omitempty"`
	Resources []string `json:"resources,omitempty"`
}

// EarlySignal is a signal for a resource that has yet to be started. On AWS it would
// have been by then, since a launch does not wait for user data.
type EarlySignal struct {
	Region, Stack, Resource, UniqueID string
	Success                           bool
}

// send makes a request, and returns the body of a success.
func send(request *http.Request) ([]byte, error) {
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		var refusal struct {
			Error struct{ Code, Message string }
		}
		if json.Unmarshal(body, &refusal) == nil && refusal.Error.Code != "" {
			return nil, fmt.Errorf("%s: %s", refusal.Error.Code, refusal.Error.Message)
		}
		return nil, fmt.Errorf("%s: %s", response.Status, strings.TrimSpace(string(body)))
	}
	return body, err
}

func sendJSON[T any](method, url string, message T) ([]byte, error) {
	body, err := json.Marshal(message)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequest(method, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	return send(request)
}

func tell[T any](path string, message T) error {
	_, err := sendJSON(http.MethodPost, "http://"+sandbox.ControlAddress+path, message)
	return err
}

func identity() (self Identity, err error) {
	body, err := sendJSON(http.MethodPost, "http://"+sandbox.ControlAddress+IdentityPath, "")
	if err == nil {
		err = json.Unmarshal(body, &self)
	}
	return self, err
}

// assume records something that was asked for and not done.
func assume(format string, args ...any) error { return tell(AssumePath, fmt.Sprintf(format, args...)) }
