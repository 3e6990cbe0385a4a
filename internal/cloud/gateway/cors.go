package gateway

import (
	"net/http"
	"slices"
	"strings"
)

// isPreflight reports whether a request is one that the CORS of an HTTP API or a function URL answers.
func (x *exchange) isPreflight() bool {
	header := x.request.Header
	return x.cors.IsMap() && x.request.Method == http.MethodOptions && header.Get("Origin") != "" && header.Get("Access-Control-Request-Method") != ""
}

// addCORS gives an answer the headers that the configuration allows its request. An HTTP API drops those
// of the function, and a function URL sends both.
func (x *exchange) addCORS(header http.Header) {
	if !x.cors.IsMap() {
		return
	}
	for name := range header {
		if x.front == httpAPI && strings.HasPrefix(name, "Access-Control-") {
			header.Del(name)
		}
	}
	origin := x.request.Header.Get("Origin")
	if origin == "" || !x.allows("AllowOrigins", origin) || x.isPreflight() && !x.allowsPreflight() {
		return
	}
	add := func(name string, texts ...string) {
		if text := strings.Join(texts, ","); text != "" {
			header.Add("Access-Control-"+name, text)
		}
	}
	hasCredentials := x.cors.Get("AllowCredentials").IsTrue()
	if slices.Contains(x.cors.Get("AllowOrigins").Texts(), "*") && !hasCredentials {
		origin = "*"
	} else {
		header.Add("Vary", "Origin")
	}
	if add("Allow-Origin", origin); hasCredentials {
		add("Allow-Credentials", "true")
	}
	if add("Expose-Headers", x.cors.Get("ExposeHeaders").Texts()...); x.isPreflight() {
		add("Allow-Methods", x.cors.Get("AllowMethods").Texts()...)
		add("Allow-Headers", strings.ToLower(strings.Join(x.cors.Get("AllowHeaders").Texts(), ",")))
		add("Max-Age", x.cors.Get("MaxAge").Text())
	}
}

func (x *exchange) allowsPreflight() bool {
	asked := strings.FieldsFunc(strings.Join(x.request.Header.Values("Access-Control-Request-Headers"), ","), func(r rune) bool { return r == ',' || r == ' ' })
	return x.allows("AllowMethods", x.request.Header.Get("Access-Control-Request-Method")) &&
		!slices.ContainsFunc(asked, func(name string) bool { return !x.allows("AllowHeaders", name) })
}

// allows reports whether one of the configuration's lists has a text, or a wildcard for it such as * or https://*.
func (x *exchange) allows(list, text string) bool {
	return slices.ContainsFunc(x.cors.Get(list).Texts(), func(allowed string) bool {
		prefix, isWildcard := strings.CutSuffix(allowed, "*")
		return strings.EqualFold(allowed, text) || isWildcard && strings.HasPrefix(text, prefix)
	})
}
