package catalog

import (
	"cmp"
	"fmt"
	"math"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"formwork/internal/value"
)

func (v *validator) checkScalar(s *shape, given value.Value) {
	written := given.Text()
	// Templates write "" for "not set", and many services agree.
	isUnset := written == "" && len(v.path) > 0 && !slices.Contains(v.t.root.required, v.path[0])
	bad := func(rule, aws, message string, nearest ...string) {
		if isUnset {
			v.bad(Advisory, RuleEmptyValue, given, aws, message)
		} else {
			v.bad(BadValue, rule, given, aws, message, nearest...)
		}
	}
	length := float64(utf8.RuneCountInString(written))
	n := math.NaN() // is past no bound
	if !math.IsInf(s.size.min, 0) || !math.IsInf(s.size.max, 0) {
		if parsed, err := strconv.ParseFloat(written, 64); err == nil {
			n = parsed
		}
	}
	switch {
	case s.enum != nil && !slices.Contains(s.enum, written):
		v.unlisted(s, given, isUnset)
	case given.IsString() && length < s.length.min:
		bad(RuleLength, fmt.Sprintf("expected minLength: %.f, actual: %.f", s.length.min, length),
			fmt.Sprintf("must have at least %.f characters, and has %.f", s.length.min, length))
	case given.IsString() && length > s.length.max:
		bad(RuleLength, fmt.Sprintf("expected maxLength: %.f, actual: %.f", s.length.max, length),
			fmt.Sprintf("may have at most %.f characters, and has %.f", s.length.max, length))
	case given.IsString() && !s.matches(written):
		bad(RulePattern, "failed validation constraint for keyword [pattern]",
			"must match "+s.pattern+", and "+shown(given)+" does not")
	case n < s.size.min:
		bad(RuleRange, given.String()+" is not greater or equal to "+decimal(s.size.min),
			"must be at least "+decimal(s.size.min)+", not "+given.String(), decimal(s.size.min))
	case n > s.size.max:
		bad(RuleRange, given.String()+" is not less or equal to "+decimal(s.size.max),
			"may be at most "+decimal(s.size.max)+", not "+given.String(), decimal(s.size.max))
	case s.format != "" && given.IsString() && written != "":
		v.checkFormat(s.format, given)
	}
	// A pattern that Go cannot read matches everything.
	v.isUnsure = v.isUnsure || s.pattern != "" && v.trying > 0 && !s.compiled().Rejects("\x00") && !s.compiled().Rejects("")
}

// unlisted reports a value that is not among those that its shape lists.
func (v *validator) unlisted(s *shape, given value.Value, isUnset bool) {
	aws := "failed validation constraint for keyword [enum]"
	if s.isConstant {
		aws = ""
	}
	unknown := "is " + shown(given) + ", which is not among the values that the catalog knows"
	isExact := dotted(v.t.facts.words("exact")...).cover(v.path...)
	differsInCase := slices.ContainsFunc(s.enum, func(e string) bool { return strings.EqualFold(e, given.Text()) })
	switch {
	case isUnset:
		v.bad(Advisory, RuleEmptyValue, given, aws, unknown, s.enum...)
	case !isExact && (differsInCase || v.grows(s)):
		v.bad(Advisory, RuleUnlistedValue, given, aws, unknown, s.enum...)
	case len(s.enum) == 1:
		v.bad(BadValue, RuleEnum, given, aws, "must be "+s.enum[0]+", not "+shown(given), s.enum...)
	default:
		v.bad(BadValue, RuleEnum, given, aws, "must be one of "+strings.Join(s.enum, ", ")+", not "+shown(given), s.enum...)
	}
}

func decimal(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

// grows guesses whether AWS keeps adding to an enum: long ones, and lists of products and versions.
func (v *validator) grows(s *shape) bool {
	const short = 8
	where := v.where()
	return len(s.enum) > short || slices.ContainsFunc(overrides()["*"].words("grows"), func(word string) bool {
		return strings.Contains(where, word)
	})
}

var (
	roleARN      = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^arn:[^:]+:iam::[^:]*:role/.`) })
	logGroupName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w./#-]+$`) })
)

// checkFormat only warns: most formats are cfn-lint's guess from a property's name.
// Those of EC2's ids are left to [Type.References], and "json" also marks YAML text.
func (v *validator) checkFormat(format string, given value.Value) {
	written, wanted := given.Text(), ""
	switch format {
	case "AWS::IAM::Role.Arn":
		if !roleARN().MatchString(written) {
			wanted = "the ARN of a role"
		}
	case "AWS::Logs::LogGroup.Name":
		if !logGroupName().MatchString(written) {
			wanted = "the name of a log group"
		}
	case "date-time":
		if _, err := time.Parse(time.RFC3339, strings.ToUpper(written)); err != nil {
			wanted = "a time such as 2030-01-31T12:00:00Z"
		}
	case "uri":
		if parsed, err := url.Parse(written); err != nil || parsed.Scheme == "" {
			wanted = "a URL such as https://example.com"
		}
	case "ipv4-network":
		if block, err := netip.ParsePrefix(written); err != nil || !block.Addr().Is4() && v.hasSibling("ipv6-network") {
			wanted = "an IPv4 range such as 10.0.0.0/16"
		}
	case "ipv6-network":
		if block, err := netip.ParsePrefix(written); err != nil || block.Addr().Is4() {
			wanted = "an IPv6 range such as 2001:db8::/56"
		}
	}
	if wanted != "" {
		v.bad(Advisory, RuleFormat, given, "", "should be "+wanted+", not "+shown(given))
	}
}

// hasSibling reports whether a property beside the current one has a format. Where
// IPv6 ranges have no property of their own, the one for IPv4 may take them.
func (v *validator) hasSibling(format string) bool {
	parent := v.t.root
	for _, step := range v.path[:max(len(v.path)-1, 0)] {
		if parent = cmp.Or(parent.child(step), parent.items); parent == nil {
			return false
		}
	}
	for _, sibling := range parent.properties {
		if sibling.format == format {
			return true
		}
	}
	return false
}
