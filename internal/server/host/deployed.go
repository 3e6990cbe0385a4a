package host

import (
	"cmp"
	"net/http"

	"formwork/internal/aws"
	"formwork/internal/cloud/gateway"
	"formwork/internal/sandbox"
	"formwork/internal/template"
	"formwork/internal/value"
)

// deployed serves the APIs and function URLs of a system's stacks. The zero value has none, as on AWS and in a rehearsal.
type deployed struct {
	gateway *gateway.Gateway
	// url is what their addresses start with.
	url      string
	isServed bool
}

func (h *Host) serveDeployed(s *System) {
	if h.options.Code.Rehearsal {
		return
	}
	s.Cloud.APIs.Decode = func(data []byte) value.Value {
		definition, _ := template.Decode(template.NewFile("", data), template.Dialect{Aliases: true})
		return definition
	}
	home := aws.Scope{Account: cmp.Or(h.options.Default.Account, aws.DefaultAccount), Region: cmp.Or(h.options.Default.Region, "us-east-1")}
	s.deployed = deployed{gateway.New(s.Cloud.Cloud, s.Cloud.APIs, home), cmp.Or(WithoutToken(h.options.URL), "http://"+DefaultAddress), h.options.URL != ""}
	s.Cloud.States.Decode, s.Cloud.States.Gateway = s.Cloud.APIs.Decode, s.deployed.gateway
	if h.options.Access.Token != "" {
		s.deployed.url += "/" + h.options.Access.deployedToken()
	}
}

func (d deployed) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if d.gateway == nil {
		const reason = "deployed APIs answer only in the local cloud, and not in a rehearsal"
		sandbox.NoteUnserved(r.Context(), reason)
		http.Error(w, reason, http.StatusNotImplemented)
		return
	}
	d.gateway.ServeHTTP(w, r)
}

// LocalAddress returns where the API or function URL answers whose address on AWS is in a text, or "".
// Unless a server listens, that is where one would by default.
func (s *System) LocalAddress(text string) (address string, isServed bool) {
	if s.deployed.gateway != nil {
		if path := s.deployed.gateway.LocalPath(text); path != "" {
			address = s.deployed.url + path
		}
	}
	return address, s.deployed.isServed
}
