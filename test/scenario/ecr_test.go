package scenario

import (
	"strings"
	"testing"
)

const registry = "AmazonEC2ContainerRegistry_V20150921."

func TestARepositoryListsNoImages(t *testing.T) {
	w := newWorld(t)
	const list = `{"repositoryName": "app", "maxResults": 10}`
	w.equal(w.target(registry+"ListImages", list).Get("__type").Text(), "RepositoryNotFoundException")
	w.create("Resources: {Images: {Type: AWS::ECR::Repository, Properties: {RepositoryName: app, Tags: [{Key: a, Value: b}]}}}")
	w.ends("CREATE_COMPLETE")
	w.equal(w.target(registry+"ListImages", list).JSON(), `{"imageIds":[]}`)
	tags := w.target(registry+"ListTagsForResource", `{"resourceArn": "arn:aws:ecr:us-east-1:123456789012:repository/app"}`)
	w.equal(tags.Get("tags").Index(0).JSON(), `{"Key":"a","Value":"b"}`)
}

func TestOnlyAnAssetsImageIsTakenAsPublished(t *testing.T) {
	w := newWorld(t)
	w.target(registry+"CreateRepository", `{"repositoryName": "app"}`)
	asset := "prefix-" + strings.Repeat("a1", 32)
	found := w.target(registry+"DescribeImages", `{"repositoryName": "app", "imageIds": [{"imageTag": "`+asset+`"}]}`)
	w.equal(found.Get("imageDetails").Index(0).Get("imageTags").Index(0).Text(), asset)
	w.equal(w.target(registry+"DescribeImages", `{"repositoryName": "app", "imageIds": [{"imageTag": "latest"}]}`).Get("__type").Text(), "ImageNotFoundException")
}
