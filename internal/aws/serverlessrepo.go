package aws

import (
	"net/url"
	"strings"
)

const repositoryPrefix = "https://awsserverlessrepo-changesets.s3.amazonaws.com/"

// RepositoryURL stands for the template of an application in the Serverless Application Repository.
// AWS gives a signed URL, which cannot be had offline; this one only names the application.
func RepositoryURL(applicationID, version string) string {
	return repositoryPrefix + url.PathEscape(applicationID) + "/" + url.PathEscape(version)
}

// ParseRepositoryURL is the inverse of [RepositoryURL].
func ParseRepositoryURL(address string) (applicationID, version string, ok bool) {
	path, inRepository := strings.CutPrefix(address, repositoryPrefix)
	steps := strings.Split(path, "/")
	if !inRepository || len(steps) != 2 {
		return "", "", false
	}
	applicationID, idErr := url.PathUnescape(steps[0])
	version, versionErr := url.PathUnescape(steps[1])
	if idErr != nil || versionErr != nil || applicationID == "" || version == "" {
		return "", "", false
	}
	return applicationID, version, true
}
