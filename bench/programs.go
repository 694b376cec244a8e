package main

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
)

const (
	releaseCommit = "483d0c8"
	duckDBVersion = "2.0.1"
)

//go:embed peers/pom.xml peers/src
var peers embed.FS

// goProgram builds a command of this module, once in each run of the benchmark.
func (l *lab) goProgram(source string) (string, error) {
	if l.built[source] == "" {
		program := filepath.Join(l.work, "bin", filepath.Base(source))
		if err := l.execute(".", "go", "build", "-o", program, source); err != nil {
			return "", err
		}
		l.built[source] = program
	}
	return l.built[source], nil
}

// beside is another program of the same build.
func beside(program, name string) string { return filepath.Join(filepath.Dir(program), name) }

// classPath builds the Java peers, once for each version of their source.
func (l *lab) classPath() (string, error) {
	version := sha256.New()
	err := fs.WalkDir(peers, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := peers.ReadFile(path)
		version.Write(text)
		return err
	})
	if err != nil {
		return "", err
	}
	dir, err := l.kept(fmt.Sprintf("java-%.6x", version.Sum(nil)), func(dir string) error {
		if err := os.CopyFS(dir, peers); err != nil {
			return err
		}
		return l.execute(dir, "mvn", "--quiet", "--batch-mode", "--file", "peers", "compile")
	})
	target := filepath.Join(dir, "peers", "target")
	return target + "/classes" + string(os.PathListSeparator) + target + "/dependency/*", err
}

// duckDB installs the makers' package, and returns the native program in it, so that no start of Python is timed.
func (l *lab) duckDB() (string, error) {
	dir, err := l.kept("duckdb-"+duckDBVersion, func(dir string) error {
		return l.execute(dir, "python3", "-m", "pip", "install", "--no-deps", "--only-binary=:all:", "--target=.", "duckdb-cli=="+duckDBVersion)
	})
	return filepath.Join(dir, "duckdb_cli", "duckdb"), err
}

// releasedStarter builds the release from the repository's history, unless a build was given.
func (l *lab) releasedStarter() (string, error) {
	if l.release != "" {
		return l.release, nil
	}
	dir, err := l.kept("release-"+releaseCommit, func(dir string) error {
		source := filepath.Join(l.dir, "release")
		if err := l.execute(".", "git", "archive", "--prefix=release/", "--output", source+".tar", releaseCommit); err != nil {
			return err
		}
		if err := l.execute(l.dir, "tar", "-xf", source+".tar"); err != nil {
			return err
		}
		return l.execute(source, "go", "build", "-buildvcs=false", "-o", dir, "./starter")
	})
	return filepath.Join(dir, "starter"), err
}

// kept returns a folder that stays in the work folder from one run to the next, and fills it if it is not there yet.
func (l *lab) kept(name string, fill func(dir string) error) (string, error) {
	dir := filepath.Join(l.work, name)
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	draft, err := os.MkdirTemp(l.dir, name)
	if err != nil {
		return "", err
	}
	if err := fill(draft); err != nil {
		return "", err
	}
	return dir, os.Rename(draft, dir)
}

func (l *lab) execute(dir string, line ...string) error {
	command := exec.CommandContext(l.ctx, line[0], line[1:]...)
	command.Dir = dir
	if out, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%q in %s: %w\n%s", line, dir, err, out)
	}
	return nil
}
