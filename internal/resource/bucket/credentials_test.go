package bucket

import (
	"net/url"
	"testing"
)

func TestWhenARoleIsTried(t *testing.T) {
	cases := []struct {
		host, variable string
		want           bool
	}{
		{host: "s3.amazonaws.com", want: true},
		{host: "bucket.vpce-1.s3.eu-west-1.vpce.amazonaws.com:443", want: true},
		{host: "s3.amazonaws.com", variable: "AWS_EC2_METADATA_DISABLED", want: false},
		{host: "store.example.com", want: false},
		{host: "notamazonaws.com", want: false},
		{host: "store.example.com", variable: "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", want: true},
		{host: "store.example.com", variable: "AWS_WEB_IDENTITY_TOKEN_FILE", want: true},
	}
	for _, c := range cases {
		environment := map[string]string{c.variable: "true"}
		getenv := func(name string) string { return environment[name] }
		if got := mayHaveRole(&url.URL{Host: c.host}, getenv); got != c.want {
			t.Errorf("%s with %q: got %v, want %v", c.host, c.variable, got, c.want)
		}
	}
}
