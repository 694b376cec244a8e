// Command release builds an archive for each system, with both commands, the examples and the manual, and a file of
// checksums. Run it in the repository's top folder.
package main

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const allTargets = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64"

// shipped is what goes in an archive beside the commands, as git pathspecs.
var shipped = []string{"README.md", "CHANGELOG.md", "LICENSE*", "docker-compose.yml", "docs", "examples", ":!docs/*.go"}

func main() {
	var r release
	targets := flag.String("targets", allTargets, "the systems to build for")
	flag.StringVar(&r.version, "version", "", "what --version prints (default: from git describe)")
	flag.StringVar(&r.out, "out", "dist", "the folder for the archives")
	flag.Parse()
	if err := r.run(strings.Split(*targets, ",")); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

type release struct {
	version, out string
	files        []string
}

func git(args ...string) (string, error) {
	cmd := exec.Command("git", args...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	return string(bytes.TrimRight(out, "\n\x00")), err
}

func (r *release) run(targets []string) (err error) {
	if _, err := os.Stat("starter"); err != nil {
		return fmt.Errorf("run this in the repository's top folder: %w", err)
	}
	if r.version == "" {
		r.version, err = git("describe", "--tags", "--always", "--dirty")
		if err != nil {
			return fmt.Errorf("a release is built from a git clone: %w", err)
		}
	}
	// Only tracked files, so that no output or secret left in examples/ is published.
	tracked, err := git(append([]string{"ls-files", "-z", "--"}, shipped...)...)
	if err != nil {
		return err
	}
	r.files = strings.Split(tracked, "\x00")
	if err := os.MkdirAll(r.out, 0o777); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, target := range targets {
		name, sum, err := r.pack(target)
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		_, _ = fmt.Fprintf(&sums, "%x  %s\n", sum, name)
		fmt.Println(filepath.Join(r.out, name))
	}
	return os.WriteFile(filepath.Join(r.out, "SHA256SUMS"), sums.Bytes(), 0o666)
}

// pack builds one system's archive, and returns its name and checksum.
func (r *release) pack(target string) (name string, sum []byte, err error) {
	system, processor, ok := strings.Cut(target, "/")
	if !ok {
		return "", nil, fmt.Errorf("a target is one of %s, or another that go tool dist list shows", allTargets)
	}
	stage, err := os.MkdirTemp("", "tranche-release-")
	if err != nil {
		return "", nil, err
	}
	defer func() { _ = os.RemoveAll(stage) }()
	name = fmt.Sprintf("tranche-%s-%s-%s", r.version, system, processor)
	if err := r.fill(filepath.Join(stage, name), system, processor); err != nil {
		return "", nil, err
	}
	write := writeTarball
	extension := ".tar.gz"
	if system == "windows" {
		write = writeZip
		extension = ".zip"
	}
	file, err := os.Create(filepath.Join(r.out, name+extension))
	if err != nil {
		return "", nil, err
	}
	hash := sha256.New()
	err = write(io.MultiWriter(file, hash), os.DirFS(stage))
	return name + extension, hash.Sum(nil), errors.Join(err, file.Close())
}

func (r *release) fill(dir, system, processor string) error {
	for _, name := range r.files {
		data, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		to := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(to), 0o755), os.WriteFile(to, data, 0o644)); err != nil {
			return err
		}
	}
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w -X example.com/tranche/internal/command.released="+r.version,
		"-o", dir+string(filepath.Separator), "./starter", "./worker")
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+processor)
	build.Stderr = os.Stderr
	return build.Run()
}
