// Package template turns YAML or JSON into a checked CloudFormation template.
//
// [Decode] gives the document, in which every value and key has its source range
// and short forms have become long ones. [Check] verifies its structure without
// knowing any parameter value or resource type, and reports every problem it finds.
package template

import (
	"errors"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"formwork/internal/diag"
	"formwork/internal/value"
)

// The codes of this package's findings.
const (
	CodeSyntax       diag.Code = "syntax"
	CodeStructure    diag.Code = "structure"
	CodeQuota        diag.Code = "quota"
	CodeFunction     diag.Code = "function"
	CodeUnresolved   diag.Code = "unresolved-name"
	CodeDuplicateKey diag.Code = "duplicate-key"
	CodeOctal        diag.Code = "octal-number"
)

// Dialect selects what Decode accepts beyond CloudFormation's own YAML.
type Dialect struct {
	// Aliases allows YAML aliases, as AWS::Include and packaging tools do.
	Aliases bool
}

// NewFile makes a source file of bytes in UTF-8 or, after a byte order mark, UTF-16.
func NewFile(name string, data []byte) *diag.File {
	// Neither decoder returns an error: they keep or replace what is invalid.
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return &diag.File{Name: name, Text: string(text)}
}

// IsJSON reports whether CloudFormation takes a text for JSON.
func IsJSON(text string) bool { return strings.HasPrefix(strings.TrimLeft(text, " \t\r\n"), "{") }

// Decode parses a file. The document is absent if the file is not well-formed.
func Decode(file *diag.File, dialect Dialect) (value.Value, diag.Findings) {
	if !IsJSON(file.Text) {
		return decodeYAML(file, dialect)
	}
	var findings diag.Findings
	document, err := value.ParseSource(file, func(first, second value.Entry) {
		findings.Add(duplicateKey(first, second))
	})
	if malformed, ok := errors.AsType[*value.SyntaxError](err); ok {
		// AWS names the column after the character at fault.
		return value.Value{}, diag.Findings{
			diag.Errorf(CodeSyntax, malformed.At, "this is not valid JSON: %s", malformed.Problem).
				WithAWS("Template format error: JSON not well-formed. (line %d, column %d)", malformed.At.Line, malformed.At.Column+1),
		}
	}
	return document, findings
}

func duplicateKey(first, second value.Entry) diag.Finding {
	return diag.Warningf(CodeDuplicateKey, second.KeyAt, "%s is given twice; CloudFormation silently keeps only the last", second.Key).
		WithNote(first.KeyAt, "this one is ignored").
		WithFix("rename one of them, or remove the first")
}
