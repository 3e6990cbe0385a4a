package gateway

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"formwork/internal/aws/openapi"
	"formwork/internal/aws/pattern"
	"formwork/internal/value"
)

var (
	// directive finds what makes a template more than text and variables.
	directive = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\$!?\{?[A-Za-z]|#\{?(set|if|foreach|macro|define|evaluate|parse|include|stop|break)\b|##|#\*`)
	})
	// mockStatus is as lenient as AWS, which takes the key without quotes.
	mockStatus = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`statusCode["']?\s*:\s*"?(\d+)`) })
	// originTest is one of the conditions of originTemplate.
	originTest = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$origin(==|\.matches\()"([^"]+)"\)?`) })
	// originTemplate is the VTL with which the CDK and the Serverless Framework allow several origins, less its spaces.
	originTemplate = sync.OnceValue(func() *regexp.Regexp {
		const read = `#set\(\$origin=\$input\.params(?:\(\)\.header\.get)?\("[Oo]rigin"\)\)`
		return regexp.MustCompile(`^` + read + `#if\(\$origin==""\)` + read + `#end#if\((?P<tests>(?:` + originTest().String() + `(?:\|\|)?)+)\)` +
			`#set\(\$context\.responseOverride\.header\.Access-Control-Allow-Origin=\$origin\)#end$`)
	})
)

// mock answers as a MOCK integration does, if its templates are text with no more than variables.
func (x *exchange) mock() (answer, error) {
	status, err := x.mockStatus()
	if err != nil {
		return answer{}, err
	}
	var response value.Value
	for _, each := range x.route.Integration.Responses.Items() {
		if selection := each.Get("SelectionPattern").Text(); selection == "" {
			response = each
		} else if pattern.Whole(selection).Test(status) == pattern.Accepted {
			response = each
			break
		}
	}
	a := answer{status: statusOr(response.Get("StatusCode"), 0), header: http.Header{}}
	if a.status == 0 {
		return a, refuse(misconfigured).because("none of the mock's integration responses is for the status %s", status)
	}
	contentType, template := x.templateFor(response.Get("ResponseTemplates"))
	a.header.Set("Content-Type", cmp.Or(contentType, jsonType))
	for _, mapping := range response.Get("ResponseParameters").Entries() {
		if p, isValid := openapi.MethodResponse.Parameter(mapping.Key); isValid && x.lookUp(mapping.Value.Text()) != "" {
			a.header.Set(p.Name, x.lookUp(mapping.Value.Text()))
		}
	}
	if x.echoOrigin(template, a.header) {
		return a, nil
	}
	body, err := x.render(template)
	a.body = []byte(body)
	return a, err
}

// mockStatus returns the status that the request's template picks.
func (x *exchange) mockStatus() (string, error) {
	integration := x.route.Integration
	template, request := integration.RequestTemplates.Get(cmp.Or(x.mediaType("Content-Type"), jsonType)), string(x.body)
	if !template.IsAbsent() {
		var err error
		if request, err = x.render(template.Text()); err != nil {
			return "", err
		}
	} else if integration.Passthrough == "NEVER" || integration.Passthrough == "WHEN_NO_TEMPLATES" && integration.RequestTemplates.Len() > 0 {
		return "", refuse(badMediaType)
	}
	match := mockStatus().FindStringSubmatch(request)
	if match == nil {
		return "", refuse(misconfigured).because("the mock's request template gives no statusCode")
	}
	return match[1], nil
}

func (x *exchange) render(template string) (string, error) {
	if directive().MatchString(variable().ReplaceAllString(template, "")) {
		return "", unsupported("mapping templates in VTL")
	}
	return expand(template, x.lookUp), nil
}

// templateFor returns the response template for what the caller accepts, or else JSON's or the first, with its content type.
func (x *exchange) templateFor(templates value.Value) (contentType, template string) {
	for _, contentType := range append([]string{x.mediaType("Accept"), jsonType}, templates.Keys()...) {
		if templates.Has(contentType) {
			return contentType, templates.Get(contentType).Text()
		}
	}
	return "", ""
}

// echoOrigin reports whether a template is originTemplate, and if so does what that would.
func (x *exchange) echoOrigin(template string, header http.Header) bool {
	match := originTemplate().FindStringSubmatch(strings.Join(strings.Fields(template), ""))
	if match == nil {
		return false
	}
	origin := x.request.Header.Get("Origin")
	for _, test := range originTest().FindAllStringSubmatch(match[1], -1) {
		if test[2] == origin || test[1] != "==" && pattern.Whole(test[2]).Test(origin) == pattern.Accepted {
			header.Set("Access-Control-Allow-Origin", origin)
		}
	}
	return true
}
