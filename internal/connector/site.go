package connector

import (
	"context"
	"errors"
)

// ErrAway means that a publisher's folder is missing, is another one, or is on a file system that is not mounted.
var ErrAway = errors.New("waiting for the folder")

// ErrUnpublished marks an error of Commit after which the file has plainly not appeared. The caller must forget the
// token, because whoever removes the prepared content later would make it look published.
var ErrUnpublished = errors.New("the file was not published")

// FolderID tells a folder from another that has taken its name. A field is zero where the system does not keep it.
type FolderID struct {
	Inode uint64 `json:",omitempty"`
	// Born is when the folder was made, in nanoseconds since 1970.
	Born int64 `json:",omitempty"`
}

// Known reports whether the system says anything about the folder.
func (id FolderID) Known() bool { return id != FolderID{} }

// Differs reports whether two folders are plainly not the same.
func (id FolderID) Differs(other FolderID) bool {
	return id.Inode != 0 && other.Inode != 0 && id.Inode != other.Inode ||
		id.Born != 0 && other.Born != 0 && id.Born != other.Born
}

// Site is a publisher's folder as it was once found.
type Site struct {
	FolderID
	// Mount is where the folder's file system is mounted. It is empty for the root, and where the system does not say.
	Mount string `json:",omitempty"`
	// Made means that the folder was missing, and that Locate made it.
	Made bool `json:"-"`
	// Absences is how often the caller has found the folder away, or made it anew. Where the system keeps no FolderID,
	// a change of this count is the only sign that the folder may be another one.
	Absences int `json:",omitempty"`
}

// Locator is a Publisher whose folder can go away.
type Locator interface {
	Publisher
	// Locate describes the folder, and makes a missing one if create is set. It fails with ErrAway if the folder is
	// not what known says, unless a person has marked it as the one to use.
	Locate(ctx context.Context, known Site, create bool) (Site, error)
}
