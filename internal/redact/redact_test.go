package redact

import (
	"encoding/base64"
	"fmt"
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
		{`it's SEKRET`, `+ mysql '-pit'\''s SEKRET'`},
		{`it's SEKRET`, `+ sh -c 'mysql '\''-pit'\''\'\'''\''s SEKRET'\'''`},
		{`it's SEKRET`, `mysql 'it'"'"'s SEKRET'`},
		{`it's SEKRET`, `PASSWORD 'it''s SEKRET'`},
		{`it's "SEKRET`, `+ curl -d '{"pw": "it'\''s \"SEKRET"}'`},
		{`a$b (SEKRET)`, `a\$b\ \(SEKRET\)`},
		{"pä\tSEKRET", `+ PW=$'p\303\244\tSEKRET'`},
		{"päSEKRET", `b'p\xc3\xa4SEKRET'`},
		{"a/b<SEKRET", `{"pw": "a\/b<SEKRET"}`},
		{"a&b<SEKRET", `{"pw":"a\u0026b\u003cSEKRET"}`},
		{"a&b'SEKRET", "<Pw>a&amp;b&apos;SEKRET</Pw> a&amp;b&#x27;SEKRET a&amp;b'SEKRET"},
		{"a b/(SEKRET", "a%20b/%28SEKRET a%20b%2F(SEKRET a%20b%2F%28SEKRET"},
		{"one\nSEKRET", "INFO\tone\rSEKRET"},
		{"longSEKRET", "a line that was cut at lo\nngSEKRET"},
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

func TestSecretsThatOverlapLeaveNothing(t *testing.T) {
	var shared Secrets
	shared.Add("open", "sesame-seed")
	own := Over(&shared)
	own.Add("open-sesame")
	if masked := own.Text("<open-sesame-seed> openopen"); masked != "<****> ********" {
		t.Errorf("got %q", masked)
	}
	if shared.Clone().Add("seed"); shared.Text("open-sesame seed") != "****-sesame seed" {
		t.Error("the shared set took in another's secrets")
	}
}

func TestASecretIsFoundAnywhereInBase64(t *testing.T) {
	const secret = "correct-horse-battery"
	var secrets Secrets
	secrets.Add(secret)
	for _, before := range []string{"", "a", "a:", "ab:"} {
		encoded := base64.StdEncoding.EncodeToString([]byte(before + secret + "!"))
		if masked := secrets.Text(encoded); len(masked) > len(encoded)/2 {
			t.Errorf("%s is masked as %s", encoded, masked)
		}
	}
}

func TestALogIsCutBetweenLines(t *testing.T) {
	for most, want := range map[int]string{4: "end\n", 8: "end\n", 14: "pw=secret\nend\n", 20: "start\npw=secret\nend\n"} {
		if tail := Tail("start\npw=secret\nend\n", most); tail != want {
			t.Errorf("the last %d bytes are %q, want %q", most, tail, want)
		}
	}
}

func BenchmarkManySecrets(b *testing.B) {
	texts := make([]string, 5000)
	for i := range texts {
		texts[i] = fmt.Sprintf("password-%d-it's/%x", i, i*7919)
	}
	b.Run("add", func(b *testing.B) {
		for b.Loop() {
			new(Secrets).Add(texts...)
		}
	})
	b.Run("search", func(b *testing.B) {
		var secrets Secrets
		secrets.Add(texts...)
		log := strings.Repeat(`INFO {"RequestType": "Create", "ResourceProperties": {"password": "none"}}`+"\n", 10_000)
		b.SetBytes(int64(len(log)))
		for b.Loop() {
			secrets.Text(log)
		}
	})
}
