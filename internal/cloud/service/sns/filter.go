package sns

import (
	"strings"

	"formwork/internal/aws"
	"formwork/internal/aws/eventpattern"
	"formwork/internal/cloud"
	"formwork/internal/value"
)

// wants applies a subscription's filter policy to a message.
func wants(subscription cloud.Row, in publication) (bool, error) {
	policy := aws.Document(subscription.Model.Get("FilterPolicy"))
	if policy.Len() == 0 {
		return true, nil
	}
	subject := in.MessageAttributes.MapChildren(filtered)
	if subscription.Text("FilterPolicyScope") == "MessageBody" {
		subject = aws.Document(value.String(in.Message))
	}
	// Unlike EventBridge, SNS passes nothing that has no field at all, not even for exists: false.
	if subject.Len() == 0 {
		return false, nil
	}
	return eventpattern.Match(policy, subject)
}

// filtered returns an attribute as a policy sees it. A binary one is absent.
func filtered(attribute value.Value) value.Value {
	text, kind := attribute.Get("StringValue"), attribute.Get("DataType").Text()
	if kind == "String.Array" || strings.HasPrefix(kind, "Number") {
		if parsed, err := value.ParseJSON(text.Text()); err == nil {
			return parsed
		}
	}
	return text
}
