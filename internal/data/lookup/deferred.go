package lookup

import (
	"context"
	"errors"
	"sync"
)

// deferred is a service that is made only in a process that will ask it. Others compile the flow too, such as one that
// hands a document over, and they may lack the environment that the service needs.
type deferred struct {
	open    func() (Service, error)
	once    sync.Once
	service Service
	err     error
}

// Start makes the services among lookups, so that a mistake in their settings shows now. Call it once the flow's
// environment is known to be complete.
func Start(lookups []Lookup) error {
	for _, l := range lookups {
		service, isDeferred := l.Service.(*deferred)
		if !isDeferred {
			continue
		}
		if err := service.start(); err != nil {
			return err
		}
	}
	return nil
}

// StandIn has other services answer for those among lookups, which are then never made. Call it in place of Start.
func StandIn(lookups []Lookup, byName map[string]Service) {
	for _, l := range lookups {
		service, isDeferred := l.Service.(*deferred)
		if !isDeferred {
			continue
		}
		service.open = func() (Service, error) {
			if byName[l.Name] == nil {
				return nil, errors.New("nothing stands in for its service")
			}
			return byName[l.Name], nil
		}
	}
}

func (d *deferred) start() error {
	d.once.Do(func() { d.service, d.err = d.open() })
	return d.err
}

func (d *deferred) Lookup(ctx context.Context, keys []string) ([]Answer, error) {
	if err := d.start(); err != nil {
		return nil, err
	}
	return d.service.Lookup(ctx, keys)
}

func (d *deferred) Close() error {
	d.once.Do(func() { d.err = errors.New("it is closed") })
	if d.err != nil || d.service == nil {
		return nil
	}
	return d.service.Close()
}
