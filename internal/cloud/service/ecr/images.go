package ecr

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

func serveImages(c *cloud.Cloud, api *wire.Service) {
	cloud.Handle(c, api, "ListImages", func(tx *cloud.Tx, in struct {
		inRegistry
		RepositoryName string
	},
	) (value.Value, error) {
		_, err := find(in.enter(tx), in.RepositoryName)
		return toolkit.One("imageIds", value.List()), err
	}, wire.Accepting("filter", "maxResults", "nextToken"))
	cloud.Handle(c, api, "DescribeImages", describeImages, wire.Accepting("filter", "maxResults", "nextToken"))
	c.Observe(assumeImages)
}

// describeImages finds every image whose tag ends in the hash of its sources, as those of
// CDK's assets do. Its publisher then skips the build, and the push that nothing here could take.
func describeImages(tx *cloud.Tx, in struct {
	inRegistry
	RepositoryName string
	ImageIDs       []struct{ ImageTag, ImageDigest string }
},
) (value.Value, error) {
	tx = in.enter(tx)
	repository, err := find(tx, in.RepositoryName)
	if err != nil {
		return value.Value{}, err
	}
	var details []value.Value
	for _, id := range in.ImageIDs {
		if !endsInHash(id.ImageTag) {
			return value.Value{}, wire.Errorf("ImageNotFoundException", "The image %s does not exist within the repository with name '%s': "+
				"formwork's repositories hold no images", cmp.Or(id.ImageTag, id.ImageDigest), in.RepositoryName).AsUnsupported()
		}
		details = append(details, value.Map(toolkit.Pair("registryId", tx.Scope.Account), toolkit.Pair("repositoryName", repository.ID),
			toolkit.Pair("imageDigest", fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(id.ImageTag)))),
			value.Pair("imageTags", value.Strings(id.ImageTag)), value.Pair("imagePushedAt", wire.Time(repository.Created))))
	}
	return toolkit.One("imageDetails", value.List(details...)), nil
}

func endsInHash(tag string) bool {
	return len(tag)-len(strings.TrimRight(tag, "0123456789abcdef")) >= 2*sha256.Size
}

// imageUsers are the types that run an image.
var imageUsers = []string{
	"AWS::AppRunner::Service", "AWS::Batch::JobDefinition", "AWS::BedrockAgentCore::Runtime", "AWS::CodeBuild::Project",
	"AWS::ECS::TaskDefinition", "AWS::Lambda::Function", "AWS::SageMaker::Model",
}

// assumeImages records that the images in ECR which a stack's resource names were taken on trust.
func assumeImages(tx *cloud.Tx, change cloud.Change) {
	if change.IsDelete() || !slices.Contains(imageUsers, change.Type) {
		return
	}
	change.Model.Walk(func(part value.Value) bool {
		if account, rest, _ := strings.Cut(part.Text(), "."); aws.IsAccount(account) && strings.HasPrefix(rest, "dkr.ecr.") &&
			strings.ContainsAny(rest, ":@") && !part.IsSecret() {
			tx.Assuming("The image %s is assumed to exist and to work; none is built or run here.", part.Text())
		}
		return true
	})
}
