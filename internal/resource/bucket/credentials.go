package bucket

import (
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7/pkg/credentials"
)

// findCredentials tries the environment, then the credentials file, and then the role of the container or machine.
func findCredentials(server *url.URL) *credentials.Credentials {
	providers := []credentials.Provider{new(credentials.EnvAWS), new(credentials.FileAWSCredentials)}
	if mayHaveRole(server, os.Getenv) {
		providers = append(providers, new(credentials.IAM))
	}
	return credentials.NewChainCredentials(providers)
}

// roleVariables each say where a container gets its role. With any of them, the client never asks the machine's
// metadata service.
var roleVariables = []string{
	"AWS_CONTAINER_CREDENTIALS_FULL_URI",
	"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
	"AWS_WEB_IDENTITY_TOKEN_FILE",
}

// mayHaveRole is true for a container's role with any server. The machine's role is tried only for Amazon's servers,
// since elsewhere each request to a public bucket would wait for a metadata service that is not there.
func mayHaveRole(server *url.URL, getenv func(string) string) bool {
	if slices.ContainsFunc(roleVariables, func(name string) bool { return getenv(name) != "" }) {
		return true
	}
	host := strings.ToLower(server.Hostname())
	isAmazon := strings.HasSuffix(host, ".amazonaws.com") || strings.HasSuffix(host, ".amazonaws.com.cn")
	return isAmazon && !strings.EqualFold(getenv("AWS_EC2_METADATA_DISABLED"), "true")
}
