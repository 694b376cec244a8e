//go:build unix

package servers

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	s3connector "example.com/tranche/internal/connector/s3"
	"example.com/tranche/internal/testkit"
)

// The account and the bucket of an S3 server.
const (
	AccessKeyID     = "tranche-test"
	SecretAccessKey = "seaweed-secret"
	Bucket          = "tranche"
)

// SeaweedFS is an S3 server that checks signatures.
type SeaweedFS struct {
	Server
	Endpoint string
	// Client is for the test's own use of the server.
	Client *s3.Client
}

// StartSeaweedFS returns once Bucket takes objects. The object "ready" at its top is the proof.
func StartSeaweedFS(t testkit.T) *SeaweedFS {
	t.Helper()
	program := testkit.Program(t, "weed")
	d := newDaemon(t)
	port := FreePort(t)
	s := &SeaweedFS{Server: d, Endpoint: "http://" + loopback(port)}
	s.Client = s3.New(s3.Options{BaseEndpoint: &s.Endpoint, Region: "us-east-1", UsePathStyle: true, Retryer: aws.NopRetryer{},
		Credentials: credentials.NewStaticCredentialsProvider(AccessKeyID, SecretAccessKey, "")})
	accounts := writeFile(t, d.dir, "s3.json", fmt.Sprintf(
		`{"identities": [{"name": "test", "credentials": [{"accessKey": %q, "secretKey": %q}], "actions": ["Admin", "Read", "Write", "List"]}]}`,
		AccessKeyID, SecretAccessKey))
	arguments := []string{"-logtostderr", "server", "-dir=" + d.dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
		"-master.volumeSizeLimitMB=1024", "-volume.max=100", "-volume.minFreeSpace=10MiB", "-filer.localSocket=filer.sock",
		"-s3", "-s3.config=" + accounts, "-s3.localSocket=s3.sock", "-s3.port.iceberg=0", fmt.Sprint("-s3.port=", port)}
	ports := []int{port}
	for _, name := range []string{"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port.grpc"} {
		ports = append(ports, FreePort(t))
		arguments = append(arguments, fmt.Sprintf("-%s=%d", name, ports[len(ports)-1]))
	}
	t.Cleanup(func() {
		for _, port := range ports { // the server has no setting for where these go
			sockets, _ := filepath.Glob(fmt.Sprintf("/tmp/seaweedfs-*-%d.sock", port))
			for _, socket := range sockets {
				_ = os.Remove(socket)
			}
		}
	})
	d.command = func() *exec.Cmd { return exec.Command(program, arguments...) }
	d.ready = s.probe
	d.Start()
	return s
}

func (s *SeaweedFS) probe() error {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	_, _ = s.Client.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: new(Bucket)}) // after a restart it is there
	// A new server takes one object at once, and holds the next until it has warmed up.
	for range 2 {
		if _, err := s.Client.PutObject(ctx, &s3.PutObjectInput{Bucket: new(Bucket), Key: new("ready"), Body: strings.NewReader("yes")}); err != nil {
			return err
		}
	}
	object, err := s.Client.GetObject(ctx, &s3.GetObjectInput{Bucket: new(Bucket), Key: new("ready")})
	if err != nil {
		return err
	}
	defer func() { _ = object.Body.Close() }()
	_, err = io.ReadAll(object.Body)
	return err
}

// Settings reach a prefix of Bucket.
func (s *SeaweedFS) Settings(prefix string) *s3connector.Settings {
	return &s3connector.Settings{URL: "s3://" + Bucket + "/" + prefix, Endpoint: s.Endpoint, Region: "us-east-1", AccessKeyID: AccessKeyID, SecretAccessKey: SecretAccessKey}
}

// Environment points the AWS SDK at this server and at nothing else, as NAME=value.
func (s *SeaweedFS) Environment() []string { return AWSEnvironment(s.Endpoint) }

// AWSEnvironment points the AWS SDK at one endpoint, with the test account and no instance metadata, as NAME=value.
func AWSEnvironment(endpoint string) []string {
	return []string{"AWS_ENDPOINT_URL=" + endpoint, "AWS_ENDPOINT_URL_S3=" + endpoint, "AWS_REGION=us-east-1", "AWS_ACCESS_KEY_ID=" + AccessKeyID,
		"AWS_SECRET_ACCESS_KEY=" + SecretAccessKey, "AWS_SESSION_TOKEN=", "AWS_PROFILE=", "AWS_EC2_METADATA_DISABLED=true",
		"AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull}
}

// Setenv sets variables, given as NAME=value, for the rest of the test.
func Setenv(t testing.TB, environment []string) {
	for _, variable := range environment {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}
