package lookup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	// maxCacheBytes bounds a cache, in which an answer takes entryOverhead bytes and its text.
	maxCacheBytes = 8 << 20
	entryOverhead = 160
	// maxGatheredBytes bounds the keys that wait to be fetched. The other half of the cache is for their values.
	maxGatheredBytes = maxCacheBytes / 2
	// timeout bounds one call of a service, so that one that hangs shows up as a failure.
	timeout = time.Minute
)

// errUnanswered stops an expression whose key has no answer yet, or cannot get one. It is never the data's problem.
var errUnanswered = errors.New("the lookup has not answered")

// Cache makes a Table of a Service for the length of one step. It keeps the most recently used answers, within a bound.
// It is not safe for concurrent use.
//
// Once the service has failed, Find fails for every key that is not cached, and Err says why. Whoever maps with a cache
// must therefore check Err before taking any result, or any problem, for the data's.
type Cache struct {
	ctx     context.Context
	lookup  Lookup
	answers *simplelru.LRU[string, Answer]
	size    int
	err     error

	// gathered has the keys to fetch. It is nil except between Gather and Fetch.
	gathered     map[string]bool
	gatheredSize int
}

// NewCache returns an empty cache for a lookup that has a Service. It asks the service under ctx.
func NewCache(ctx context.Context, l Lookup) *Cache {
	c := &Cache{ctx: ctx, lookup: l}
	evicted := func(key string, answer Answer) { c.size -= sizeOf(key, answer) }
	c.answers, _ = simplelru.NewLRU(math.MaxInt, evicted) // It fails only for a size below 1.
	return c
}

func sizeOf(key string, answer Answer) int {
	return entryOverhead + len(key) + len(answer.Value) + len(answer.Problem)
}

// Err returns the first failure of the service, or nil.
func (c *Cache) Err() error { return c.err }

// Find is a Table. It asks the service for a key that is not cached, unless the cache is gathering.
func (c *Cache) Find(key string) (value string, found bool, err error) {
	answer, cached := c.answers.Get(key)
	if !cached {
		answer, err = c.miss(strings.Clone(key))
		if err != nil {
			return "", false, err
		}
	}
	if answer.Problem != "" {
		return "", false, fmt.Errorf("for the key %.60q, lookup %s says: %s", key, c.lookup.Name, answer.Problem)
	}
	return answer.Value, answer.Found, nil
}

func (c *Cache) miss(key string) (Answer, error) {
	if c.gathered != nil {
		size := sizeOf(key, Answer{})
		if !c.gathered[key] && c.gatheredSize+size <= maxGatheredBytes {
			c.gathered[key] = true
			c.gatheredSize += size
		}
		return Answer{}, errUnanswered
	}
	answers := c.ask([]string{key})
	if answers == nil {
		return Answer{}, errUnanswered
	}
	return answers[0], nil
}

// Gather makes Find note the keys that are not cached, and fail for them, until Fetch is called.
func (c *Cache) Gather() {
	c.gathered = map[string]bool{}
	c.gatheredSize = 0
}

// IsGathering reports whether Gather has been called, and Fetch not yet.
func (c *Cache) IsGathering() bool { return c.gathered != nil }

// Fetch asks for the gathered keys in batches, and returns how many they were. A failure is left for Err.
func (c *Cache) Fetch() int {
	keys := slices.Sorted(maps.Keys(c.gathered))
	c.gathered = nil
	for batch := range slices.Chunk(keys, MaxBatch) {
		c.ask(batch)
	}
	return len(keys)
}

// ask calls the service and caches its answers. It returns nil if the service fails, or has failed before.
func (c *Cache) ask(keys []string) []Answer {
	if c.err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(c.ctx, timeout)
	defer cancel()
	answers, err := c.call(ctx, keys)
	if err != nil {
		c.fail(err)
		return nil
	}
	for i, key := range keys {
		if !utf8.ValidString(answers[i].Value) {
			answers[i] = Answer{Problem: "its value is not valid UTF-8"}
		}
		c.answers.Add(key, answers[i])
		c.size += sizeOf(key, answers[i])
		for c.size > maxCacheBytes {
			c.answers.RemoveOldest()
		}
	}
	return answers
}

// call returns a copy of the service's answers. It turns a panic into an error, because the expression that is running
// would otherwise catch it and blame the transaction.
func (c *Cache) call(ctx context.Context, keys []string) (answers []Answer, err error) {
	defer func() {
		cause := recover()
		if cause != nil {
			err = fmt.Errorf("it panicked: %v", cause)
		}
	}()
	answers, err = c.lookup.Service.Lookup(ctx, slices.Clone(keys))
	if err != nil {
		return nil, err
	}
	if len(answers) != len(keys) {
		return nil, fmt.Errorf("it gave %d answers for %d keys", len(answers), len(keys))
	}
	return slices.Clone(answers), nil
}

func (c *Cache) fail(err error) {
	c.err = c.ctx.Err()
	if c.err == nil {
		// Only the text is kept. Callers tell a refused document or a missing index by the error's type, and must not
		// take a service's error for one of those.
		c.err = fmt.Errorf("lookup %s cannot be asked: %v", c.lookup.Name, err)
	}
}
