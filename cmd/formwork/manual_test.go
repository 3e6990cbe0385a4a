//go:build e2e && linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestTheManualsCommandsRun pastes the formwork commands of each of the manual's shell blocks, in
// a project that has the files which they name.
func TestTheManualsCommandsRun(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	block, command := regexp.MustCompile("(?s)```sh\n(.*?)```"), regexp.MustCompile(`(?m)^formwork .*`)
	// These have tests of their own, which bring a database and a certificate, or OpenTofu's provider.
	elsewhere, ran := regexp.MustCompile(`--database|-- tofu`), 0
	for _, page := range pages {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for i, shown := range block.FindAllString(string(text), -1) {
			if commands := command.FindAllString(shown, -1); commands != nil && !elsewhere.MatchString(shown) {
				t.Run(fmt.Sprint(filepath.Base(page), "#", i+1), func(t *testing.T) { projectFor(t, shown).pasteEach(commands) })
				ran++
			}
		}
	}
	if ran == 0 {
		t.Error("the manual shows no commands")
	}
}

// projectFor sets up what a block takes for granted.
func projectFor(t *testing.T, block string) *project {
	switch {
	case strings.Contains(block, "-- cdk"):
		p := newCDKProject(t, "testdata/cdk")
		p.expect(0, "formwork run -- aws ssm put-parameter --name /shop/owner --type String --value Accounts")
		return p
	case strings.Contains(block, "-- ansible"):
		return newProject(t, "testdata/ansible")
	}
	p := newProject(t, "testdata/manual")
	if strings.Contains(block, "formwork pull") || strings.Contains(block, "--cloud aws") {
		p.serve("--memory") // it stands in for AWS
		p.expect(0, "aws cloudformation deploy --region eu-west-1 --stack-name app-prod --template-file deployed.yaml")
	}
	return p
}

func (p *project) pasteEach(commands []string) {
	for _, command := range commands {
		command, _, _ = strings.Cut(command, " #")
		if flags, isServer := strings.CutPrefix(command, "formwork serve"); isServer {
			p.serve(flags)
			continue
		}
		if strings.Contains(command, "--cloud aws") && !strings.HasPrefix(command, "formwork plan") {
			command += " --yes" // there is no terminal to ask on
		}
		if output, succeeded := p.paste(command); !succeeded {
			p.Fatalf("%s:\n%s", command, output)
		}
	}
}
