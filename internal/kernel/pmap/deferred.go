package pmap

import (
	"cmp"
	"sync"
	"sync/atomic"
)

// A cold is the content of a map that has not been loaded yet. All copies of the map share it.
type cold[K cmp.Ordered, V comparable] struct {
	once   sync.Once
	load   func() Map[K, V]
	root   *node[K, V]
	loaded atomic.Bool
}

// Deferred returns a map of size keys that calls load when one of them is first needed.
// Load must build its map with an owner of its own.
func Deferred[K cmp.Ordered, V comparable](size int, load func() Map[K, V]) Map[K, V] {
	return Map[K, V]{size: size, cold: &cold[K, V]{load: load}}
}

// IsDeferred reports whether using the map would load it.
func (m Map[K, V]) IsDeferred() bool { return m.cold != nil && !m.cold.loaded.Load() }

func (m Map[K, V]) top() *node[K, V] {
	if m.cold == nil {
		return m.root
	}
	return m.cold.top()
}

func (c *cold[K, V]) top() *node[K, V] {
	c.once.Do(func() {
		c.root = c.load().top()
		c.load = nil
		c.loaded.Store(true)
	})
	return c.root
}
