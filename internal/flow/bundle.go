package flow

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// Limits on the flow file, and on each schema or lookup table.
const (
	maxFlowBytes = 1 << 20
	maxFileBytes = 64 << 20
)

// Bundle is a flow file with the files that belong to it: what is stored with a document.
type Bundle struct {
	Name string `json:"name"`
	Text string `json:"text"`
	// Origin is the flow file's absolute path on the machine that submitted it.
	Origin string `json:"origin"`
	// WorkDir is where the flow was submitted from.
	WorkDir string `json:"workDir"`
	// Overridden lists variables whose defaults must not apply, because the submitter had set them.
	Overridden []string          `json:"overridden,omitempty"`
	Files      map[string][]byte `json:"files,omitempty"`

	onDisk bool
	stored bool
	mutex  sync.Mutex
}

// Read returns a file that belongs to the flow, by its slash path from the flow file, and keeps it in the bundle.
func (b *Bundle) Read(name string) ([]byte, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if data, ok := b.Files[name]; ok {
		return data, nil
	}
	if !b.onDisk {
		return nil, fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	}
	data, err := readAtMost(b.path(name), maxFileBytes)
	if err != nil {
		return nil, err
	}
	if b.Files == nil {
		b.Files = map[string][]byte{}
	}
	b.Files[name] = data
	return data, nil
}

func (b *Bundle) path(name string) string {
	path := filepath.FromSlash(name)
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(b.Origin), filepath.FromSlash(name))
}

// Paths says where the flow file, and the files read so far, were on disk.
func (b *Bundle) Paths() []string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	paths := []string{b.Origin}
	for _, name := range slices.Sorted(maps.Keys(b.Files)) {
		paths = append(paths, b.path(name))
	}
	return paths
}

// Storable returns the flow as submitted, with the files read so far and without secrets.
func (f *Flow) Storable() (*Bundle, error) {
	b := f.Files
	b.mutex.Lock()
	defer b.mutex.Unlock()
	text, err := f.withoutSecrets()
	if err != nil {
		return nil, err
	}
	return &Bundle{Name: b.Name, Text: text, Origin: b.Origin, WorkDir: b.WorkDir, Files: maps.Clone(b.Files)}, nil
}

// WriteJSON writes what json.Marshal gives, without the copies that it would make of a large lookup table.
func (b *Bundle) WriteJSON(w io.Writer) error {
	head, err := json.Marshal(&Bundle{Name: b.Name, Text: b.Text, Origin: b.Origin, WorkDir: b.WorkDir, Overridden: b.Overridden})
	if err != nil {
		return fmt.Errorf("encoding the flow %s: %w", b.Name, err)
	}
	out := bufio.NewWriterSize(w, 64<<10) // it keeps the first error for Flush
	_, _ = out.Write(head[:len(head)-1])
	before := `,"files":{`
	end := "}"
	for _, name := range slices.Sorted(maps.Keys(b.Files)) {
		key, _ := json.Marshal(name) // any string will do
		_, _ = fmt.Fprintf(out, `%s%s:"`, before, key)
		content := base64.NewEncoder(base64.StdEncoding, out)
		_, _ = content.Write(b.Files[name])
		_ = content.Close()
		before = `",`
		end = `"}}`
	}
	_, _ = out.WriteString(end)
	return out.Flush()
}

func readAtMost(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	var data bytes.Buffer
	if info.Size() <= limit {
		data.Grow(int(info.Size()) + bytes.MinRead)
		_, err = data.ReadFrom(io.LimitReader(file, limit+1)) // a pipe has no size
	}
	if max(info.Size(), int64(data.Len())) > limit {
		return nil, fmt.Errorf("%s is larger than %d MiB", path, limit>>20)
	}
	return data.Bytes(), err
}
