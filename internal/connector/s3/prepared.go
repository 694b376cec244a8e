package s3

import (
	"context"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"time"

	"example.com/tranche/internal/connector"
	"example.com/tranche/internal/connector/files"
	"example.com/tranche/internal/store/bucket"
)

const (
	// A token is: VERSION EPOCH PARTS JOURNAL, an upload's id for each of the message's names, and from version 2 TIME CLAIM.
	tokenVersion = "2"
	// none stands in for the id of an upload that was not begun.
	none   = "-"
	maxKey = 1024
)

// prepared is what one epoch has made of a message.
type prepared struct {
	epoch int
	began time.Time
	ids   []string // for each of the message's names
	// names are those that have an upload, in order of preference.
	names          []string
	uploads        []bucket.Upload
	parts          int // of the first upload
	journal, claim bucket.Upload
}

func (p *Publisher) journals(m *connector.Message) string {
	return p.storage.key(files.HiddenName(m)) + "/"
}

// journalKey names the epoch and as many of its uploads as fit.
func (p *Publisher) journalKey(m *connector.Message, s *prepared) string {
	key := p.journals(m) + strconv.Itoa(s.epoch)
	for _, id := range s.ids {
		step := "/" + base64.RawURLEncoding.EncodeToString([]byte(id))
		if len(key)+len(step) > maxKey {
			break
		}
		key += step
	}
	return key
}

// add notes the upload of the message's next name.
func (p *Publisher) add(s *prepared, m *connector.Message, id string) {
	name := m.Names[len(s.ids)]
	s.ids = append(s.ids, id)
	if id != none {
		s.names = append(s.names, name)
		s.uploads = append(s.uploads, bucket.Upload{Bucket: p.storage.bucket, Key: p.storage.key(name), ID: id})
	}
}

func (s *prepared) token() string {
	return fmt.Sprintf("%s %d %d %s %s %d %s", tokenVersion, s.epoch, s.parts, s.journal.ID, strings.Join(s.ids, " "), s.began.Unix(), s.claim.ID)
}

func (p *Publisher) parse(m *connector.Message, token string) (*prepared, error) {
	words := strings.Split(token, " ")
	if words[0] == "1" {
		words = append(words, strconv.FormatInt(time.Now().Unix(), 10), "")
	} else if words[0] != tokenVersion {
		return nil, files.ErrToken
	}
	if len(words) != 6+len(m.Names) {
		return nil, files.ErrToken
	}
	ids := words[4 : len(words)-2]
	rest := words[len(words)-2:]
	s := &prepared{}
	began := int64(0)
	numbers := strings.Join([]string{words[1], words[2], rest[0]}, " ")
	if _, err := fmt.Sscan(numbers, &s.epoch, &s.parts, &began); err != nil {
		return nil, files.ErrToken
	}
	if ids[len(ids)-1] == none { // the last name always has an upload
		return nil, files.ErrToken
	}
	for _, id := range ids {
		p.add(s, m, id)
	}
	s.began = time.Unix(began, 0)
	s.journal = bucket.Upload{Bucket: p.storage.bucket, Key: p.journalKey(m, s), ID: words[3]}
	s.claim = bucket.Upload{Bucket: p.storage.bucket, Key: p.claimKey(m, s.names[0], s), ID: rest[1]}
	return s, nil
}

// drop aborts the claim, the journal, and then all uploads but the one numbered completed, which may be -1. Once the
// journal is gone no Commit uses the others, so a failure to abort those is no error.
func (s *prepared) drop(ctx context.Context, completed int) error {
	for _, upload := range []bucket.Upload{s.claim, s.journal} {
		if upload.ID == "" {
			continue
		}
		if err := upload.Abort(ctx); err != nil {
			return err
		}
	}
	for i, upload := range s.uploads {
		if i != completed && upload.Abort(ctx) != nil {
			break
		}
	}
	return nil
}

// Sweep implements connector.Publisher.
func (p *Publisher) Sweep(ctx context.Context, m *connector.Message, epoch int) {
	if files.CheckNames(m) != nil {
		return
	}
	// below calls sweep with what follows the epoch in the keys of these epochs' uploads.
	below := func(prefix string, sweep func(bucket.Upload, []string)) {
		uploads, _ := p.storage.bucket.Uploads(ctx, prefix)
		for _, upload := range uploads {
			steps := strings.Split(strings.TrimPrefix(upload.Key, prefix), "/")
			own, err := strconv.Atoi(steps[0])
			if err == nil && own <= epoch {
				sweep(upload, steps[1:])
			}
		}
	}
	below(p.journals(m), func(journal bucket.Upload, steps []string) {
		s := &prepared{journal: journal}
		for _, step := range steps[:min(len(steps), len(m.Names))] {
			id, _ := base64.RawURLEncoding.DecodeString(step)
			p.add(s, m, string(id))
		}
		_ = s.drop(ctx, -1)
	})
	for _, name := range m.Names[:len(m.Names)-1] {
		below(p.claims(name)+files.HiddenName(m)+"/", func(claim bucket.Upload, _ []string) { _ = claim.Abort(ctx) })
	}
}
