package pipeline

import "sync"

const memoSize = 64

// memo keeps results that are costly to compute, so that concurrent callers compute each once. Errors are not kept.
type memo[K comparable, V any] struct {
	mutex  sync.Mutex
	values map[K]V
}

func (m *memo[K, V]) get(key K, compute func() (V, error)) (V, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if value, known := m.values[key]; known {
		return value, nil
	}
	value, err := compute()
	if err != nil {
		return value, err
	}
	if m.values == nil || len(m.values) == memoSize {
		m.values = map[K]V{}
	}
	m.values[key] = value
	return value, nil
}
