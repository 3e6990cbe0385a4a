package redact

import (
	"strings"
	"testing"
)

func TestASecretIsFoundHoweverItIsPrinted(t *testing.T) {
	const key = "-----BEGIN KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEF\n-----END KEY-----"
	for _, c := range []struct{ secret, printed string }{
		{`Tr0ub"SEKRET`, `{"Pw": "Tr0ub\"SEKRET"}`},
		{`Tr0ub"SEKRET`, `{"body": "{\"Pw\": \"Tr0ub\\\"SEKRET\"}"}`},
		{`it's"SEKRET`, `{'Pw': 'it\'s"SEKRET'}`},
		{`a\b"SEKRET`, `{'Pw': 'a\\b"SEKRET'}`},
		{"pä😀SEKRET", `{"Pw": "p\u00e4\ud83d\ude00SEKRET"}`},
		{"a b/SEKRET", "GET /?pw=a+b%2FSEKRET"},
		{"MySEKRET", "db-mysekret.example.com"},
		{key, "Key: '-----BEGIN KEY-----\\n' +\n    'MIIEvQIBADANBgkqhkiG9w0BAQEF\\n' +"},
	} {
		var secrets Secrets
		secrets.Add(c.secret)
		if masked := strings.ToUpper(secrets.Text(c.printed)); strings.Contains(masked, "SEKRET") || strings.Contains(masked, "MIIE") {
			t.Errorf("%q shows in %s", c.secret, masked)
		}
	}
}

func TestOneSecretInsideAnotherLeavesNothing(t *testing.T) {
	var secrets Secrets
	secrets.Add("open", "1")
	before := secrets.Text("1 opensesame")
	secrets.Add("opensesame")
	if after := secrets.Text("1 opensesame"); before != "1 ****sesame" || after != "1 ****" {
		t.Errorf("got %q, and then %q", before, after)
	}
}
