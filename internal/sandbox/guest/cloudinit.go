package guest

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// configure applies a #cloud-config document, and adds its runcmd to the scripts.
func configure(document []byte, scripts map[string][]byte) error {
	var config struct {
		BootCmd    []yaml.Node `yaml:"bootcmd"`
		RunCmd     []yaml.Node `yaml:"runcmd"`
		WriteFiles []struct {
			Path, Content, Encoding, Permissions string
			Append                               bool
		} `yaml:"write_files"`
		Others map[string]yaml.Node `yaml:",inline"`
	}
	err := yaml.Unmarshal(document, &config)
	if err != nil {
		return fmt.Errorf("the cloud-config is not valid: %w", err)
	}
	if len(config.BootCmd) > 0 {
		err = runScript("bootcmd", shellScriptOf(config.BootCmd))
	}
	for _, file := range config.WriteFiles {
		err = errors.Join(err, writeConfigured(file.Path, file.Content, file.Encoding, file.Permissions, file.Append))
	}
	if len(config.RunCmd) > 0 {
		scripts["runcmd"] = shellScriptOf(config.RunCmd)
	}
	if len(config.Others) > 0 {
		err = errors.Join(err, assume("The cloud-config's %s is assumed to succeed.", strings.Join(slices.Sorted(maps.Keys(config.Others)), ", ")))
	}
	return err
}

func writeConfigured(path, content, encoding, permissions string, appended bool) error {
	mode, err := strconv.ParseUint(cmp.Or(strings.TrimPrefix(permissions, "0o"), "644"), 8, 32)
	data := []byte(content)
	if err == nil && strings.HasSuffix(encoding, "64") {
		data, err = base64.StdEncoding.DecodeString(content)
	}
	if err == nil && strings.HasPrefix(encoding, "gz") {
		data, err = gunzip(data)
	}
	if err != nil {
		return fmt.Errorf("write_files %s: %w", path, err)
	}
	if old, _ := os.ReadFile(path); appended {
		data = append(old, data...)
	}
	return writeFile(path, data, os.FileMode(mode).Perm())
}

// shellScriptOf joins commands, each of which is a line for the shell or a list of words.
func shellScriptOf(commands []yaml.Node) []byte {
	script := []byte("#!/bin/sh\n")
	for _, line := range commands {
		script = append(script, line.Value...)
		for _, word := range line.Content {
			script = fmt.Appendf(script, "'%s' ", strings.ReplaceAll(word.Value, "'", `'\''`))
		}
		script = append(script, '\n')
	}
	return script
}

// facts returns what the metadata service would say, by its names.
func (i Identity) facts() map[string]string {
	return map[string]string{
		"instance-id": i.ID, "instance-type": i.Type, "ami-id": i.ImageID, "region": i.Region, "availability-zone": i.Zone,
		"local-ipv4": i.PrivateIP, "local-hostname": i.PrivateName, "hostname": i.PrivateName,
		"public-ipv4": i.PublicIP, "public-hostname": i.PublicName,
		"user-data": string(i.UserData), "userdata": string(i.UserData), "cloud-name": "aws", "platform": "ec2", "account-id": i.Account,
	}
}

func cloudInit(name string, arguments []string) error {
	if len(arguments) != 2 || arguments[0] != "query" {
		if slices.Contains(arguments, "query") {
			return errors.New("formwork answers only: cloud-init query KEY")
		}
		return recordOnly(name, arguments)
	}
	self, err := identity()
	if err != nil {
		return err
	}
	// v1.region, ds.meta_data.placement.region and region are all the same.
	key := arguments[1][strings.LastIndexByte(arguments[1], '.')+1:]
	fact, known := self.facts()[strings.NewReplacer("_", "-", "Id", "-id").Replace(key)]
	if !known {
		return fmt.Errorf("formwork does not know %s", arguments[1])
	}
	fmt.Println(fact)
	return nil
}

func ec2Metadata(_ string, arguments []string) error {
	self, err := identity()
	if err != nil {
		return err
	}
	short := map[string]string{
		"-a": "ami-id", "-i": "instance-id", "-t": "instance-type", "-h": "local-hostname", "-o": "local-ipv4",
		"-z": "availability-zone", "-R": "region", "-p": "public-hostname", "-v": "public-ipv4", "-d": "user-data",
	}
	quiet := slices.Contains(arguments, "--quiet")
	arguments = slices.DeleteFunc(arguments, func(argument string) bool { return argument == "--quiet" })
	if len(arguments) == 0 || slices.Contains(arguments, "--all") {
		arguments = slices.Sorted(maps.Keys(short))
	}
	for _, argument := range arguments {
		key := cmp.Or(short[argument], strings.TrimPrefix(argument, "--"))
		fact, known := self.facts()[key]
		if !known {
			return fmt.Errorf("formwork does not know %s", argument)
		}
		if !quiet {
			fmt.Print(strings.Replace(key, "availability-zone", "placement", 1), ": ")
		}
		fmt.Println(cmp.Or(fact, "not available"))
	}
	return nil
}
