package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/process/wait"
)

// reasonSuffix ends the name of the file that says why the one beside it was refused.
const reasonSuffix = ".reason.txt"

// maxNameTries is how many names a file is offered in the folder that it moves to.
const maxNameTries = 1000

// temporaryEndings are what transfer programs, browsers and editors call a file until it is complete.
var temporaryEndings = []string{".tmp", ".temp", ".part", ".partial", ".filepart", ".crdownload", ".download", ".inprogress", ".swp", "~"}

// Inbox is a connector.Inbox on a Storage.
type Inbox struct {
	storage                 Storage
	match, archive, refused string
	settle                  time.Duration

	mutex      sync.Mutex
	since      map[string]time.Time // when each identity was first seen, by this machine's clock, which may not be the server's
	passedOver []connector.File
}

// NewInbox returns an inbox that owns the storage. Settle is zero where files appear whole.
func NewInbox(storage Storage, s *flow.Source, settle time.Duration) (*Inbox, error) {
	in := &Inbox{storage: storage, match: cmp.Or(s.Match, "*"), settle: settle,
		archive: cmp.Or(s.Archive, "archive"), refused: cmp.Or(s.Refused, "refused")}
	if strings.Contains(in.match, "/") {
		return nil, errors.New("match is a pattern for names directly in the folder, so it cannot hold a slash")
	}
	for _, folder := range []string{in.archive, in.refused} {
		if path.Clean(folder) == "." || strings.Contains(folder, "://") {
			return nil, errors.New("archive and refused must be other folders of the same machine or bucket, such as done or /data/done")
		}
	}
	return in, nil
}

// List implements connector.Inbox.
func (in *Inbox) List(ctx context.Context) ([]connector.File, error) {
	ready, unsettled, err := in.scan(ctx)
	if err != nil || unsettled == 0 {
		return ready, err
	}
	if err := wait.For(ctx, unsettled); err != nil {
		return nil, err
	}
	ready, _, err = in.scan(ctx)
	return ready, err
}

// scan returns the files that have settled, and how long the others need at least.
func (in *Inbox) scan(ctx context.Context) (ready []connector.File, unsettled time.Duration, err error) {
	began := time.Now()
	all, err := in.storage.List(ctx)
	if err != nil {
		return nil, 0, err
	}
	in.mutex.Lock()
	defer in.mutex.Unlock()
	now := time.Now()
	seen := map[string]time.Time{}
	in.passedOver = nil
	for _, f := range all {
		if f.Unfit == NoFile && in.isOwnFolder(f.Name) {
			continue
		}
		f.Unfit = cmp.Or(f.Unfit, in.whyUnwanted(f))
		if f.Unfit != "" {
			in.passedOver = append(in.passedOver, f)
			continue
		}
		identity := f.Identity()
		seen[identity] = cmp.Or(in.since[identity], now)
		missing := in.settle - began.Sub(seen[identity])
		if in.settle > 0 && missing > 0 {
			unsettled = max(unsettled, min(missing, in.settle))
			f.Unfit = "it has not been at rest for as long as settle says"
			in.passedOver = append(in.passedOver, f)
			continue
		}
		ready = append(ready, f)
	}
	in.since = seen
	slices.SortFunc(ready, func(a, b connector.File) int {
		return cmp.Or(a.Modified.Compare(b.Modified), cmp.Compare(a.Name, b.Name))
	})
	return ready, unsettled, nil
}

// PassedOver implements connector.Inbox.
func (in *Inbox) PassedOver() []connector.File {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	return in.passedOver
}

// isOwnFolder reports whether a folder in the inbox is, or holds, the one for archived or refused files.
func (in *Inbox) isOwnFolder(name string) bool {
	return strings.HasPrefix(path.Clean(in.archive)+"/", name+"/") || strings.HasPrefix(path.Clean(in.refused)+"/", name+"/")
}

// whyUnwanted says why a file is not wanted, or returns an empty string. A name with a temporary ending is wanted only if
// the pattern asks for that ending.
func (in *Inbox) whyUnwanted(f connector.File) string {
	matches, _ := path.Match(in.match, f.Name)
	name := strings.ToLower(f.Name)
	temporary := slices.ContainsFunc(temporaryEndings, func(ending string) bool {
		return strings.HasSuffix(name, ending) && !strings.HasSuffix(strings.ToLower(in.match), ending)
	})
	switch {
	case !matches:
		return "its name does not fit match"
	case temporary, strings.HasPrefix(name, "."), strings.HasPrefix(name, "~"), name == "thumbs.db", name == "desktop.ini":
		return "its name is that of a hidden or temporary file"
	case f.Size == 0:
		return "it is empty"
	}
	return ""
}

// Archive implements connector.Inbox.
func (in *Inbox) Archive(ctx context.Context, f connector.File) error {
	return in.moveTo(ctx, f, in.archive, func(to string) error { return in.storage.Move(ctx, f, to) })
}

// Refuse implements connector.Inbox. The reason is written first, so that no crash leaves the file without it.
func (in *Inbox) Refuse(ctx context.Context, f connector.File, reason string) error {
	return in.moveTo(ctx, f, in.refused, func(to string) error {
		_, err := in.storage.Stat(ctx, to)
		if !errors.Is(err, fs.ErrNotExist) {
			return cmp.Or(err, fs.ErrExist)
		}
		text := connector.Body{Bytes: []byte(strings.TrimSpace(reason) + "\n")}
		if err := in.storage.Write(ctx, to+reasonSuffix, text); err != nil {
			return err
		}
		return in.storage.Move(ctx, f, to)
	})
}

// moveTo calls move with one name in the folder after another, until it finds one that is free.
func (in *Inbox) moveTo(ctx context.Context, f connector.File, folder string, move func(to string) error) error {
	err := Unchanged(ctx, in.storage, f)
	for try := 0; err == nil || errors.Is(err, fs.ErrExist) && try < maxNameTries; try++ {
		err = move(join(folder, asideName(f, try)))
		if err == nil {
			return nil
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		_, statErr := in.storage.Stat(ctx, f.Name)
		if errors.Is(statErr, fs.ErrNotExist) {
			return nil
		}
	}
	return fmt.Errorf("cannot move %s to %s: %w", f.Name, folder, err)
}

// join is path.Join that keeps the two slashes which begin a Windows share.
func join(folder, name string) string {
	joined := path.Join(folder, name)
	if runtime.GOOS == "windows" && strings.HasPrefix(folder, "//") {
		return "/" + joined
	}
	return joined
}

// asideName is the file's own name at first, then has its time, then a number too. It leaves room for reasonSuffix.
func asideName(f connector.File, try int) string {
	ending := path.Ext(f.Name)
	if len(ending) > 16 {
		ending = ""
	}
	stem := strings.TrimSuffix(f.Name, ending)
	if len(stem) > 200 {
		stem = strings.ToValidUTF8(stem[:200], "")
	}
	if try > 0 {
		stem += f.Modified.UTC().Format("-20060102T150405Z")
	}
	if try > 1 {
		stem += fmt.Sprintf("-%d", try)
	}
	return stem + ending
}

// Close implements connector.Source.
func (in *Inbox) Close() error { return in.storage.Close() }
