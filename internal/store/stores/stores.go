// Package stores opens the store that a location names. It promises to write nothing to a place that holds anything
// but a store of the format that this program knows.
package stores

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"example.com/tranche/internal/store"
	"example.com/tranche/internal/store/folder"
	"example.com/tranche/internal/store/recent"
	"example.com/tranche/internal/store/sealed"
)

// StampName is the object at the top of every store that gives its format.
const StampName = "tranche-store"

const (
	stampFormat = "Tranche store, format %d\n"
	version     = 2
	// upgradedNote follows the format in a store that began in format 1, whose objects have no checksums.
	upgradedNote = "It began in format 1.\n"
)

// systemNames appear in a folder that its owner thinks of as empty.
var systemNames = []string{"lost+found", ".DS_Store", "Thumbs.db", "desktop.ini", ".gitkeep", ".keep"}

// openS3 is written only while packages are initialised, so it needs no lock.
var openS3 func(location string) (store.Store, error)

// RegisterBuckets says how to open a location that begins with s3://. Package store/s3 calls it in init, so that only
// a program that imports that package depends on the AWS SDK and the network code.
func RegisterBuckets(open func(location string) (store.Store, error)) { openS3 = open }

// Open returns the store in a folder or at s3://bucket/prefix, and makes one where there is nothing yet.
func Open(ctx context.Context, location string) (store.Store, error) {
	s, err := OpenUnsealed(ctx, location)
	if err != nil {
		return nil, err
	}
	text, err := s.Read(ctx, StampName)
	if err != nil {
		return nil, fmt.Errorf("cannot open the store: %w", err)
	}
	if IsRemote(location) {
		s = recent.New(s)
	}
	return sealed.New(s, sealed.Options{Unsealed: strings.HasSuffix(string(text), upgradedNote), Compress: isBulky}), nil
}

// isBulky picks the objects that are compressed: inputs, staged bytes, their records in the ledger, and lists of keys.
// They are large and repetitive, and are mostly read from end to end.
func isBulky(name string) bool {
	file := path.Base(name)
	folder := path.Base(path.Dir(name))
	return file == "input" || strings.HasPrefix(file, "staged.") || folder == "staged" || folder == "keys"
}

// OpenUnsealed is Open for a caller that wants the objects as they are stored, in their containers.
func OpenUnsealed(ctx context.Context, location string) (store.Store, error) {
	s, err := open(ctx, location)
	if err != nil {
		return nil, fmt.Errorf("cannot open the store: %w", err)
	}
	return s, nil
}

// IsRemote reports whether every look at the store in a location is a request to a server.
func IsRemote(location string) bool { return strings.HasPrefix(location, "s3://") }

func open(ctx context.Context, location string) (store.Store, error) {
	if IsRemote(location) {
		return openBucket(ctx, location)
	}
	if location == "" || strings.Contains(location, "://") {
		return nil, errors.New("its location must be a folder or s3://bucket/prefix")
	}
	s, err := folder.Open(location)
	if err != nil {
		return nil, err
	}
	isNew, err := stamp(ctx, s, location)
	if err != nil {
		return nil, err
	}
	if isNew {
		_ = os.Chmod(location, 0o700) // a mounted volume may be another user's; all that is in it is private anyway
	}
	return s, nil
}

func openBucket(ctx context.Context, location string) (store.Store, error) {
	if openS3 == nil {
		return nil, errors.New("this program is built without the store in S3")
	}
	s, err := openS3(location)
	if err != nil {
		return nil, err
	}
	isNew, err := stamp(ctx, s, location)
	if err != nil {
		return nil, err
	}
	if !isNew {
		return s, nil
	}
	// Some servers accept a conditional write and ignore its condition. The ledger would not be safe on one.
	if putStamp(ctx, s) == nil {
		return nil, errors.Join(fmt.Errorf("the server of %s ignores If-None-Match; use one that has conditional writes", location), s.Delete(ctx, StampName))
	}
	return s, nil
}

func stampLine() string { return strings.TrimSpace(fmt.Sprintf(stampFormat, version)) }

func putStamp(ctx context.Context, s store.Store) error {
	return store.Put(ctx, s, StampName, fmt.Appendf(nil, stampFormat, version))
}

// stamp checks the store's format, and reports whether the store is new.
func stamp(ctx context.Context, s store.Store, location string) (bool, error) {
	text, err := s.Read(ctx, StampName)
	if errors.Is(err, fs.ErrNotExist) {
		err = stampEmpty(ctx, s, location)
		if !errors.Is(err, fs.ErrExist) {
			return err == nil, err
		}
		text, err = s.Read(ctx, StampName)
	}
	if err != nil {
		return false, err
	}
	var found int
	_, err = fmt.Sscanf(string(text), stampFormat, &found)
	switch {
	case err == nil && found > version:
		return false, fmt.Errorf("%s has format %d, and this program knows format %d; use a newer Tranche", location, found, version)
	case err == nil && found == 1:
		// Its objects stay as they are. The new stamp keeps out programs that could not read what is written from now on.
		return false, s.Replace(ctx, StampName, append(fmt.Appendf(nil, stampFormat, version), upgradedNote...))
	case err != nil || found != version:
		return false, fmt.Errorf("%s has an unknown format in %s, where this program writes %q; restore that file, or choose another place",
			location, StampName, stampLine())
	}
	return false, nil
}

// stampEmpty fails with fs.ErrExist if another process was first.
func stampEmpty(ctx context.Context, s store.Store, location string) error {
	names, err := s.Children(ctx, "")
	if err != nil {
		return err
	}
	i := slices.IndexFunc(names, func(name string) bool { return !slices.Contains(systemNames, name) })
	if i >= 0 {
		// A listing taken while another process fills the store may miss the stamp that came first.
		stamped, _ := s.Exists(ctx, StampName)
		if stamped {
			return fs.ErrExist
		}
		if slices.Contains(names, "identities") {
			return fmt.Errorf("%s holds %q but no %s; restore that file or a whole backup, since a new store would forget what was sent",
				location, names[i], StampName)
		}
		return fmt.Errorf("%s holds %q and is not a Tranche store; choose an empty or new place", location, names[i])
	}
	return putStamp(ctx, s)
}
