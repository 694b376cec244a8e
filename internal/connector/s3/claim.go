package s3

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/connector/files"
	"example.com/tranche/internal/store/bucket"
)

// Amazon ends an upload whose key is deleted while it is open, and to a caller that missed the answer such an upload
// looks like a completed one. So an upload is begun only on a key that holds nothing for a consumer to delete, and that
// no other message will write meanwhile. To that end a message first claims the key, with an empty upload named
//
//	.tranche-claim-NAME/MESSAGE/EPOCH/TIME
//
// and then lists the key's claims. Of two messages at least one sees the other, and gives way.

// claimLife ends the claims of messages that were never swept.
const claimLife = 24 * time.Hour

func (p *Publisher) claims(name string) string {
	return p.storage.key(fmt.Sprintf(".tranche-claim-%.16x", sha256.Sum256([]byte(name)))) + "/"
}

func (p *Publisher) claimKey(m *connector.Message, name string, s *prepared) string {
	return fmt.Sprintf("%s%s/%d/%d", p.claims(name), files.HiddenName(m), s.epoch, s.began.Unix())
}

// choose returns the index of the first name that the message can have to itself. The last needs no claim.
func (p *Publisher) choose(ctx context.Context, m *connector.Message, s *prepared) (i int, err error) {
	for ; i < len(m.Names)-1; i++ {
		s.claim, err = p.storage.bucket.Begin(ctx, p.claimKey(m, m.Names[i], s), bucket.Attributes{})
		if err != nil {
			return 0, err
		}
		free, err := p.free(ctx, m, m.Names[i], s.epoch)
		if err != nil {
			return 0, err
		}
		if free {
			return i, nil
		}
		if err := s.claim.Abort(ctx); err != nil {
			return 0, err
		}
		s.claim = bucket.Upload{}
	}
	return i, nil
}

// free reports whether a name has no other claim, and no object other than the message's own.
func (p *Publisher) free(ctx context.Context, m *connector.Message, name string, epoch int) (bool, error) {
	claims, err := p.storage.bucket.Uploads(ctx, p.claims(name))
	if err != nil && !lasting(err) { // a server without such listings still takes objects
		return false, err
	}
	for _, claim := range claims {
		var owner string
		var itsEpoch, began int64
		_, _ = fmt.Sscan(strings.ReplaceAll(strings.TrimPrefix(claim.Key, p.claims(name)), "/", " "), &owner, &itsEpoch, &began)
		own := owner == files.HiddenName(m)
		switch {
		case own && itsEpoch < int64(epoch), time.Since(time.Unix(began, 0)) > claimLife:
			_ = claim.Abort(ctx)
		case !own:
			return false, nil
		}
	}
	same, err := files.Holds(ctx, p.storage, name, m)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) { // Commit has the last word
		return true, nil
	}
	return same && m.Owns(name), err
}
