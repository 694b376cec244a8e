package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"example.com/tranche/internal/connector"
)

// A direct write puts a file under its final name at once. It leaves nothing by which a later try could tell whether a
// missing file has been there, so such a message is in doubt.

const directToken = "direct "

// Creator is a Storage that takes direct writes.
type Creator interface {
	Storage
	// WriteNew writes a file under a name that must be free. An error after which no consumer can have the file is
	// fs.ErrExist or connector.ErrUnpublished.
	WriteNew(ctx context.Context, name string, m *connector.Message) error
}

// PrepareDirect returns the token of a direct write.
func PrepareDirect(m *connector.Message, epoch int) string {
	m.Untried = fmt.Sprintf("%s%s %d", directToken, HiddenName(m), epoch)
	return m.Untried
}

// IsDirect reports whether a token is from PrepareDirect.
func IsDirect(token string) bool { return strings.HasPrefix(token, directToken) }

// CommitDirect writes the file if this is the token's first try, and otherwise only looks for it.
func CommitDirect(ctx context.Context, storage Creator, m *connector.Message, first bool) (string, error) {
	if !first {
		doubt := Doubt(m.Names[0], "its direct write was cut short, and it may have been taken since; remove any part of it that is left")
		return Vanished(ctx, storage, m, m.OwnNames(), doubt)
	}
	for _, name := range m.Names {
		err := storage.WriteNew(ctx, name, m)
		if !errors.Is(err, fs.ErrExist) {
			return name, err
		}
		if !m.Owns(name) {
			continue
		}
		holder, err := Holder(ctx, storage, m, []string{name})
		if err != nil {
			return "", Unpublished(err)
		}
		if holder != "" {
			return holder, nil
		}
	}
	return "", NamesTaken(m)
}
