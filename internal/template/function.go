package template

import (
	"slices"
	"strings"

	"formwork/internal/value"
)

// ForEachPrefix starts the key of a loop, which AWS::LanguageExtensions unrolls.
const ForEachPrefix = "Fn::ForEach::"

func functionNames() []string {
	return []string{
		"Ref", "Fn::GetAtt", "Fn::Sub", "Fn::If", "Fn::Join", "Fn::Select", "Fn::Split", "Fn::FindInMap",
		"Fn::Base64", "Fn::Cidr", "Fn::GetAZs", "Fn::ImportValue", "Fn::GetStackOutput", "Fn::Transform",
		"Fn::Length", "Fn::ToJsonString", "Fn::And", "Fn::Or", "Fn::Not", "Fn::Equals",
		"Fn::Contains", "Fn::EachMemberEquals", "Fn::EachMemberIn", "Fn::RefAll", "Fn::ValueOf", "Fn::ValueOfAll",
	}
}

// IsFunction reports whether name is an intrinsic function.
func IsFunction(name string) bool { return slices.Contains(functionNames(), name) }

// Call returns the function that v calls and its argument, or "" if v is plain data.
// The function need not exist. Outside conditions, a key Condition is plain data.
func Call(v value.Value) (name string, argument value.Value) {
	if entries := v.Entries(); len(entries) == 1 && (entries[0].Key == "Ref" || strings.HasPrefix(entries[0].Key, "Fn::")) {
		return entries[0].Key, entries[0].Value
	}
	return "", value.Value{}
}

// PseudoParameters returns the names that every template can Ref.
func PseudoParameters() []string {
	return []string{
		"AWS::AccountId", "AWS::NotificationARNs", "AWS::NoValue", "AWS::Partition",
		"AWS::Region", "AWS::StackId", "AWS::StackName", "AWS::URLSuffix",
	}
}

// GetAttArguments returns the resource and attribute of a Fn::GetAtt in either of its forms.
func GetAttArguments(argument value.Value) (resource, attribute value.Value) {
	if name, rest, found := strings.Cut(argument.Text(), "."); found {
		return argument.WithText(name), argument.WithText(rest)
	}
	if argument.Len() != 2 {
		return value.Value{}, value.Value{}
	}
	return argument.Index(0), argument.Index(1)
}
