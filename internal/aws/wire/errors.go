package wire

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"

	"formwork/internal/aws/wire/model"
	"formwork/internal/diag"
	"formwork/internal/value"
)

// Error is a refusal in AWS's terms.
type Error struct {
	// Status may be left out for the one that the model gives Code, or else 400.
	Status  int
	Code    string
	Message string
	// QueryCode is the code from before a service moved to JSON, which SQS's clients still match.
	QueryCode string
	// Details is a map of further fields, such as the BucketName of S3's NoSuchBucket.
	Details value.Value
	// Unsupported, if set, says why AWS may well have served the request.
	Unsupported string
}

func (e *Error) Error() string { return e.Message }

// Errorf returns a refusal with the status that the model gives the code, or else 400.
func Errorf(code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// WithStatus sets the status of e, and returns e.
func (e *Error) WithStatus(status int) *Error {
	e.Status = status
	return e
}

// problem is a kind of bad request, whose code depends on the protocol.
type problem int

const (
	unreadable problem = iota
	unknownOperation
	unknownParameter
	missingParameter
	invalidParameter
	notImplemented
)

var problemCodes = map[model.Protocol][6]string{
	model.Query: {
		"MalformedInput", "InvalidAction", "InvalidQueryParameter", "ValidationError", "ValidationError", "NotImplemented",
	},
	model.EC2: {
		"InvalidParameterValue", "InvalidAction", "UnknownParameter", "MissingParameter", "InvalidParameterValue",
		"NotImplemented",
	},
	model.JSON: {
		"SerializationException", "UnknownOperationException", "ValidationException", "ValidationException",
		"ValidationException", "NotImplemented",
	},
	model.RestJSON: {
		"InvalidRequestContentException", "UnknownOperationException", "ValidationException", "ValidationException",
		"ValidationException", "NotImplemented",
	},
	model.RestXML: {
		"InvalidArgument", "InvalidRequest", "InvalidArgument", "InvalidRequest", "InvalidArgument", "NotImplemented",
	},
}

// badRequest is a refusal by this package.
type badRequest struct {
	problem problem
	message string
}

func (e *badRequest) Error() string { return e.message }

func refuse(kind problem, format string, args ...any) error {
	return &badRequest{kind, fmt.Sprintf(format, args...)}
}

func malformed(format string, args ...any) error { return refuse(unreadable, format, args...) }

func unrecognized(name string) error {
	return refuse(unknownParameter, "The parameter %.200s is not recognized", name)
}

// Unsupported refuses something that AWS does and formwork does not. The arguments
// complete the sentence "formwork does not implement".
func Unsupported(format string, args ...any) error {
	return refuse(notImplemented, "formwork does not implement "+format, args...)
}

// AsUnsupported marks e as a refusal for a reason of formwork's own, and returns e.
func (e *Error) AsUnsupported() *Error {
	e.Unsupported = e.Message
	return e
}

// WhyUnsupported returns the reason of an error that refuses what AWS may well serve, or else "".
func WhyUnsupported(err error) string {
	if refusal, is := errors.AsType[*Error](err); is {
		return refusal.Unsupported
	}
	if bad, is := errors.AsType[*badRequest](err); is && bad.problem == notImplemented {
		return bad.message
	}
	return ""
}

// describe returns any error as the caller will see it.
func describe(err error, protocol model.Protocol, service *model.Service) Error {
	var e Error
	if refusal, ok := errors.AsType[*Error](err); ok {
		e = *refusal
	} else if refusal := diag.AsError(err); refusal != nil {
		e = Error{Code: refusal.Code, Message: refusal.Message}
	} else if bad, ok := errors.AsType[*badRequest](err); ok {
		e = Error{Status: http.StatusBadRequest, Code: problemCodes[protocol][bad.problem], Message: bad.message}
	} else {
		e = Error{Status: http.StatusInternalServerError, Code: "InternalFailure", Message: "formwork failed: " + err.Error()}
	}
	if e.Status == 0 && service != nil {
		e.Status = service.Fault(e.Code).Status
	}
	e.Status = cmp.Or(e.Status, http.StatusBadRequest)
	return e
}

// blame names the party at fault, as the query protocol does.
func (e *Error) blame() string {
	if e.Status >= http.StatusInternalServerError {
		return "Receiver"
	}
	return "Sender"
}
