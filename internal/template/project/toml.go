package project

import (
	"encoding/json"

	"formwork/internal/value"
)

// tomlValue decodes a TOML document.
type tomlValue struct{ value.Value }

// UnmarshalTOML implements toml.Unmarshaler.
func (v *tomlValue) UnmarshalTOML(decoded any) error {
	text, err := json.Marshal(decoded)
	if err == nil {
		v.Value, err = value.ParseJSON(string(text))
	}
	return err
}
