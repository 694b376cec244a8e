package files

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/flow"
	"example.com/tranche/internal/process/wait"
)

// temporaryEndings are what transfer programs, browsers and editors call a file until it is complete.
var temporaryEndings = []string{".tmp", ".temp", ".part", ".partial", ".filepart", ".crdownload", ".download", ".inprogress", ".swp", "~"}

// Inbox is a connector.FolderInbox on a Storage.
type Inbox struct {
	storage                 Storage
	match, archive, refused string
	settle                  time.Duration
	subfolders              bool
	// own has the subfolders that are never input.
	own []string

	mutex      sync.Mutex
	since      map[string]time.Time // when each identity was first seen, by this machine's clock, which may not be the server's
	passedOver []connector.File
}

// NewInbox returns an inbox that owns the storage. Settle is zero where files appear whole.
func NewInbox(storage Storage, s *flow.Source, settle time.Duration) (*Inbox, error) {
	in := &Inbox{storage: storage, match: cmp.Or(s.Match, "*"), settle: settle, subfolders: s.Subfolders, own: connector.OwnFolders(s),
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
	all, err := in.listAll(ctx)
	if err != nil {
		return nil, 0, err
	}
	in.mutex.Lock()
	defer in.mutex.Unlock()
	now := time.Now()
	seen := map[string]time.Time{}
	in.passedOver = nil
	for _, f := range all {
		if f.Unfit == NoFile && f.Folder == "" && in.isOwnFolder(f.Name) {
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
		return cmp.Or(a.Modified.Compare(b.Modified), cmp.Compare(a.Path(), b.Path()))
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
	case f.Link && in.subfolders:
		return isLink
	case f.Size == 0:
		return "it is empty"
	}
	return ""
}

// Has implements connector.FolderInbox.
func (in *Inbox) Has(ctx context.Context, f connector.File) (bool, error) {
	_, err := in.storage.Stat(ctx, f.Path())
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// Close implements connector.Source.
func (in *Inbox) Close() error { return in.storage.Close() }
