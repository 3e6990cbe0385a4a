package transform

import (
	"formwork/internal/diag"
	"formwork/internal/value"
)

func (p *pipeline) serverless(document value.Value) (value.Value, diag.Findings) {
	return document, diag.Findings{diag.Errorf(Code, document.Range(), "formwork does not implement the transform %s", Serverless)}
}
