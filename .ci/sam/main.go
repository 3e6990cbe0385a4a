// Command sam scores the SAM transform against the test data of
// aws/serverless-application-model: a folder of input/NAME.yaml and output/NAME.json.
//
//	go run ./.ci/sam [-v] DIR
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/diag"
	"formwork/internal/template"
	"formwork/internal/template/transform/sam"
	"formwork/internal/value"
)

// The counts must not fall below these. Raise them when the transform improves.
const (
	matchedFloor  = 427
	rejectedFloor = 226
)

type score struct {
	valid, matched            int
	invalid, rejected, worded int
	outOfScope                int
}

func main() {
	log.SetFlags(0)
	verbose := flag.Bool("v", false, "also show where the wording of an error differs")
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("usage: go run ./.ci/sam [-v] DIR")
	}
	inputs, err := filepath.Glob(filepath.Join(flag.Arg(0), "input", "*.yaml"))
	if err != nil {
		log.Fatal(err)
	}
	var s score
	for _, input := range inputs {
		name := strings.TrimSuffix(filepath.Base(input), ".yaml")
		if err := s.add(name, input, filepath.Join(flag.Arg(0), "output", name+".json"), *verbose); err != nil {
			log.Fatalf("%s: %v", name, err)
		}
	}
	fmt.Printf("matched %d of %d valid templates (deployment hashes and application URLs masked, list order ignored)\n",
		s.matched, s.valid)
	fmt.Printf("rejected %d of %d invalid templates (%d in SAM's exact words)\n", s.rejected, s.invalid, s.worded)
	fmt.Printf("out of scope: %d pairs that the Serverless Application Repository refuses\n", s.outOfScope)
	if s.matched < matchedFloor || s.rejected < rejectedFloor {
		log.Fatalf("below the floor of %d matched and %d rejected", matchedFloor, rejectedFloor)
	}
}

func (s *score) add(name, inputPath, outputPath string, verbose bool) error {
	input, err := read(inputPath)
	if err != nil {
		return err
	}
	want, err := read(outputPath)
	if err != nil {
		return err
	}
	if !inScope(input) {
		s.outOfScope++
		return nil
	}
	got, findings := sam.Transform(input, sam.Input{
		Region: "ap-southeast-1", Partition: "aws", Parameters: map[string]string{"param1": "value1", "param2": "value2"},
	})
	refusal := findings.Err()
	if strings.HasPrefix(name, "error_") {
		s.invalid++
		if refusal == nil {
			fmt.Printf("%s: accepted\n", name)
			return nil
		}
		s.rejected++
		if wording := want.Get("errorMessage").Text(); refusal.Error() == wording {
			s.worded++
		} else if verbose {
			fmt.Printf("%s:\n  want %s\n  got  %s\n", name, wording, refusal)
		}
		return nil
	}

	s.valid++
	if refusal != nil {
		fmt.Printf("%s: %v\n", name, refusal)
		return nil
	}
	// The upstream outputs keep the Transform key, which is the caller's to remove.
	got, want = canonical(got), canonical(want.Without("Transform"))
	if got.JSON() == want.JSON() {
		s.matched++
		return nil
	}
	fmt.Printf("%s: differs\n", name)
	for _, d := range value.Diff(want, got) {
		fmt.Printf("  %s: want %.300s, got %.300s\n", d.Path, d.Before.JSON(), d.After.JSON())
	}
	return nil
}

func read(path string) (value.Value, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return value.Value{}, err
	}
	document, findings := template.Decode(&diag.File{Name: path, Text: string(data)}, template.Dialect{Aliases: true})
	return document, findings.Err()
}

// Upstream's mock of the Serverless Application Repository refuses these, and has one URL for all others.
var unavailableApplications = []string{"no-access", "non-existent", "invalid-semver", "preparing-never-ready", "expired"}

const mockedTemplateURL = "https://awsserverlessrepo-changesets-xxx.s3.amazonaws.com/signed-url"

// inScope reports whether a template's outcome does not rest on a refusal by that mock.
func inScope(document value.Value) bool {
	return !slices.ContainsFunc(document.Get("Resources").Entries(), func(r value.Entry) bool {
		return slices.Contains(unavailableApplications, r.Value.Get("Properties", "Location", "ApplicationId").Text())
	})
}

var deploymentHash = regexp.MustCompile(`(Deployment)[0-9a-f]{10}$|^(RestApi deployment id: )[0-9a-f]{40}$`)

// canonical masks deployment hashes and the URLs of applications, sorts keys and lists, and spells equal numbers alike.
func canonical(document value.Value) value.Value {
	mask := func(text string) string { return deploymentHash.ReplaceAllString(text, "$1$2") }
	return document.Rewrite(func(v value.Value) value.Value {
		switch v.Kind() {
		case value.KindString:
			if _, _, ok := aws.ParseRepositoryURL(v.Text()); ok {
				return value.String(mockedTemplateURL)
			}
			return value.String(mask(v.Text()))
		case value.KindNumber:
			n, _ := strconv.ParseFloat(v.Text(), 64)
			return value.Number(strconv.FormatFloat(n, 'f', -1, 64))
		case value.KindList:
			return value.List(slices.SortedFunc(slices.Values(v.Items()), func(a, b value.Value) int {
				return strings.Compare(a.JSON(), b.JSON())
			})...)
		case value.KindMap:
			var entries []value.Entry
			for _, key := range slices.Sorted(slices.Values(v.Keys())) {
				entries = append(entries, value.Pair(mask(key), v.Get(key)))
			}
			return value.Map(entries...)
		}
		return v
	})
}
