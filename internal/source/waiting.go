package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"time"

	"github.com/robfig/cron/v3"

	"example.com/tranche/internal/store"
)

// unknownCronPause stands for the pause of a cron that only Temporal can read.
const unknownCronPause = 31 * 24 * time.Hour

// waitingSince says when a flow first left each file for another flow, by the digest of the file's identity. It is stored,
// so that a flow whose process ends after every poll also notices a file that nobody takes.
type waitingSince map[string]time.Time

func (s *sharing) waitingName() string { return "left/" + s.own.inbox() + "/" + s.own.Flow }

// noteWaiting brings the record of waiting files up to date. After the first poll, only a change touches the store.
func (s *sharing) noteWaiting(ctx context.Context, p *Poll) error {
	if s.waiting == nil {
		stored, err := store.ReadJSON[waitingSince](ctx, p.Engine.Store, s.waitingName())
		if err != nil && !errors.Is(err, fs.ErrNotExist) && store.DamageIn(err) == nil {
			return fmt.Errorf("reading which files wait for other flows: %w", err)
		}
		s.waiting = stored
	}
	now := waitingSince{}
	for identity, f := range s.left {
		if f.flow != "" {
			name := digest(identity)
			now[name] = cmp.Or(s.waiting[name], time.Now())
		}
	}
	var err error
	switch {
	case maps.EqualFunc(now, s.waiting, time.Time.Equal):
	case len(now) == 0:
		err = p.Engine.Store.Delete(ctx, s.waitingName())
	default:
		err = store.ReplaceJSON(ctx, p.Engine.Store, s.waitingName(), now)
	}
	if err != nil {
		return fmt.Errorf("recording which files wait for other flows: %w", err)
	}
	s.waiting = now
	return nil
}

// pollAfter returns when the member's first poll after a moment is due.
func (m member) pollAfter(moment time.Time) time.Time {
	if m.Cron == "" {
		return moment.Add(m.Every)
	}
	schedule, err := cron.ParseStandard("CRON_TZ=" + cmp.Or(m.Timezone, "UTC") + " " + m.Cron)
	if err != nil {
		return moment.Add(unknownCronPause)
	}
	return schedule.Next(moment)
}
