package guest

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"formwork/internal/value"
)

func TestConfigSets(t *testing.T) {
	model, _ := value.ParseJSON(`{"a": {}, "b": {}, "configSets": {
		"default": ["b", {"ConfigSet": "one"}, "b"], "one": "a", "loop": [{"ConfigSet": "loop"}], "broken": ["c"]}}`)
	for sets, want := range map[string]string{
		"default": "[b a b]", "one, default": "[a b a b]", "loop": "includes itself", "broken": "name: c", "none": "no ConfigSet named none",
	} {
		if configs, err := expandSets(model, strings.Split(sets, ","), nil); !strings.Contains(fmt.Sprint(configs, err), want) {
			t.Errorf("%s: got %v, %v; want %s", sets, configs, err, want)
		}
	}
	model, _ = value.ParseJSON(`{"config": {}, "other": {}}`)
	if configs, err := expandSets(model, []string{"default"}, nil); fmt.Sprint(configs) != "[config]" {
		t.Errorf("without sets: %v, %v", configs, err)
	}
}

func TestUserDataIsSplitAsByCloudInit(t *testing.T) {
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	_, _ = w.Write([]byte("#!/bin/sh"))
	w.Close()
	const archive = "Content-Type: multipart/mixed; boundary=\"//\"\nMIME-Version: 1.0\n\n--//\nContent-Type: text/cloud-config\n\na: b\n" +
		"--//\nContent-Type: text/x-shellscript; charset=\"us-ascii\"\nContent-Transfer-Encoding: base64\n\nbHM=\n"
	for data, want := range map[string]string{
		"#!/bin/sh":          "[{text/x-shellscript #!/bin/sh}]",
		compressed.String():  "[{text/x-shellscript #!/bin/sh}]",
		"echo":               "[{ echo}]",
		"<powershell>":       "[{PowerShell <powershell>}]",
		"\n":                 "[]",
		archive + "--//--\n": "[{text/cloud-config a: b} {text/x-shellscript ls}]",
		archive:              "[{text/cloud-config a: b} {text/x-shellscript ls}]",
	} {
		if parts, err := split("", []byte(data)); err != nil || fmt.Sprintf("%s", parts) != want {
			t.Errorf("%q: got %s, %v", data, parts, err)
		}
	}
}

func TestINI(t *testing.T) {
	got := fmt.Sprint(readINI("; note\n  [a]\n  Path = x::y\n  action=one\n    two=2\n[b]\nk: v\n"))
	if want := "map[a:map[action:one\ntwo=2 path:x::y] b:map[k:v]]"; got != want {
		t.Errorf("got %q", got)
	}
}
