package guest

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"formwork/internal/sandbox"
	"formwork/internal/value"
)

// endpoint returns formwork's address for a path.
func endpoint(path string) string {
	return fmt.Sprintf("http://127.0.0.1:%d%s", sandbox.DefaultPort, path)
}

// client calls AWS as the instance. Like the real helpers, it needs no profile.
type client struct {
	self                    Identity
	stack, resource, region string
}

// options returns the options that the helpers share. Those about credentials and
// proxies are accepted, and have nothing to do here.
func (c *client) options(name, stackShorthand string) *pflag.FlagSet {
	flags := pflag.NewFlagSet(name, pflag.ContinueOnError)
	flags.StringVarP(&c.stack, "stack", stackShorthand, "", "the stack's name or id")
	flags.StringVarP(&c.resource, "resource", map[string]string{"s": "r"}[stackShorthand], "", "the resource's logical id")
	flags.StringVar(&c.region, "region", "us-east-1", "the stack's region")
	flags.StringP("url", "u", "", "ignored")
	flags.StringP("credential-file", "f", "", "ignored")
	flags.BoolP("verbose", "v", false, "ignored")
	for _, ignored := range []string{"role", "access-key", "secret-key", "http-proxy", "https-proxy"} {
		flags.String(ignored, "", "ignored")
	}
	return flags
}

// parse reads a helper's arguments. As with the real ones, an option may be cut short.
func (c *client) parse(flags *pflag.FlagSet, arguments []string) (err error) {
	var names []string
	flags.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, given string) pflag.NormalizedName {
		if meant := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.HasPrefix(name, given) }); len(meant) == 1 {
			return pflag.NormalizedName(meant[0])
		}
		return pflag.NormalizedName(given)
	})
	if err = flags.Parse(arguments); err == nil {
		c.self, err = identity()
	}
	return err
}

// sign names the instance's account, which is all that formwork reads of a signature.
func (c *client) sign(request *http.Request, service string) {
	request.Header.Set("Authorization", fmt.Sprintf("AWS4-HMAC-SHA256 Credential=%s/19700101/%s/%s/aws4_request", c.self.Account, c.region, service))
}

// call calls CloudFormation about a resource.
func (c *client) call(action, resource string, form url.Values) (value.Value, error) {
	if c.stack == "" || resource == "" {
		return value.Value{}, errors.New("you must specify both a stack name and logical resource id")
	}
	for name, text := range map[string]string{
		"Action": action, "Version": "2010-05-15", "ContentType": "JSON", "StackName": c.stack, "LogicalResourceId": resource,
	} {
		form.Set(name, text)
	}
	request, err := http.NewRequest(http.MethodPost, endpoint("/"), strings.NewReader(form.Encode()))
	if err != nil {
		return value.Value{}, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	c.sign(request, "cloudformation")
	body, err := send(request)
	if err != nil {
		return value.Value{}, err
	}
	answer, err := value.ParseJSON(string(body))
	return answer.Get(action+"Response", action+"Result"), err
}

// describe returns a resource's detail, with its Metadata as a map.
func (c *client) describe(resource string) (value.Value, error) {
	result, err := c.call("DescribeStackResource", resource, url.Values{})
	if err != nil {
		return value.Value{}, err
	}
	detail := result.Get("StackResourceDetail")
	metadata, err := value.ParseJSON(cmp.Or(detail.Get("Metadata").Text(), "{}"))
	return detail.With("Metadata", metadata), err
}

// download returns an object of the local S3. For any other URL it records an assumption, and returns nil.
func (c *client) download(address string) ([]byte, error) {
	source, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	host := strings.TrimSuffix(source.Hostname(), ".cn")
	if host != "127.0.0.1" && (!strings.HasSuffix(host, ".amazonaws.com") || !strings.Contains("."+host, ".s3")) {
		return nil, assume("%s was not downloaded, since there is no network.", source.Redacted())
	}
	request, err := http.NewRequest(http.MethodGet, endpoint(source.RequestURI()), nil)
	if err != nil {
		return nil, err
	}
	request.Host = source.Host
	c.sign(request, "s3")
	data, err := send(request)
	// A bucket that was never made here is somebody's real one.
	if err != nil && strings.Contains(err.Error(), "<Code>NoSuchBucket</Code>") {
		return nil, assume("%s was not downloaded, since its bucket is not in the local cloud.", source.Redacted())
	} else if err != nil {
		return nil, fmt.Errorf("failed to retrieve %s: %w", source.Redacted(), err)
	}
	return data, nil
}

func cfnGetMetadata(name string, arguments []string) error {
	var c client
	flags := c.options(name, "s")
	key := flags.StringP("key", "k", "", "the one key to print")
	if err := c.parse(flags, arguments); err != nil {
		return err
	}
	detail, err := c.describe(c.resource)
	if err != nil {
		return err
	}
	found := detail.Get("Metadata")
	if *key != "" {
		found = found.Get(*key).Or(found.Get(strings.Split(*key, ".")...))
	}
	switch {
	case found.IsAbsent():
		return fmt.Errorf("%s is not present in the metadata for %s", *key, c.resource)
	case found.IsScalar():
		fmt.Println(found.Text())
	default:
		fmt.Println(found.JSON())
	}
	return nil
}

func cfnSignal(name string, arguments []string) error {
	var c client
	flags := c.options(name, "")
	success := flags.StringP("success", "s", "true", "whether to signal success")
	exitCode := flags.IntP("exit-code", "e", 0, "an exit status that decides it, in place of --success")
	id := flags.StringP("id", "i", "", "the signal's unique id; by default the instance's")
	data := flags.StringP("data", "d", "", "data for a wait condition handle")
	reason := flags.StringP("reason", "r", "", "the reason for a failure, for a wait condition handle")
	if err := c.parse(flags, arguments); err != nil {
		return err
	}
	signal := EarlySignal{c.region, c.stack, c.resource, cmp.Or(*id, c.self.ID), strings.EqualFold(*success, "true")}
	if flags.Changed("exit-code") {
		signal.Success = *exitCode == 0
	}
	status := "SUCCESS"
	if !signal.Success {
		status, *reason = "FAILURE", cmp.Or(*reason, "Configuration failed")
	}
	if flags.NArg() == 0 {
		_, err := c.call("SignalResource", c.resource, url.Values{"UniqueId": {signal.UniqueID}, "Status": {status}})
		if err != nil && tell(SignalPath, signal) == nil {
			return nil
		}
		return err
	}
	address := flags.Arg(0)
	if decoded, err := base64.StdEncoding.DecodeString(address); err == nil {
		address = string(decoded)
	}
	handle, err := url.Parse(address)
	if err != nil || handle.Host == "" {
		return fmt.Errorf("invalid WaitConditionHandle URL specified: %s", address)
	}
	_, err = sendJSON(http.MethodPut, endpoint(handle.RequestURI()),
		map[string]string{"Status": status, "UniqueId": signal.UniqueID, "Data": *data, "Reason": *reason})
	return err
}
