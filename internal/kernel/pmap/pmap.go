// Package pmap is an ordered map whose copies share structure.
//
// Copying a Map costs nothing. An update changes in place the nodes that its Owner made,
// and copies the others, so after a copy both sides must go on with new owners.
package pmap

import (
	"cmp"
	"iter"
	"sync/atomic"
)

// An Owner is the right to change in place what was made with it.
type Owner uint64

var lastOwner atomic.Uint64

// NewOwner returns an owner that has made nothing.
func NewOwner() Owner { return Owner(lastOwner.Add(1)) }

// A Map is an AVL tree. The zero Map is empty.
type Map[K cmp.Ordered, V comparable] struct {
	root *node[K, V]
	size int
	cold *cold[K, V] // stands for root until the first update
}

type node[K cmp.Ordered, V comparable] struct {
	key    K
	value  V
	child  [2]*node[K, V]
	owner  Owner
	height int8
}

// Len returns the number of keys.
func (m Map[K, V]) Len() int { return m.size }

// Get returns the value of key.
func (m Map[K, V]) Get(key K) (value V, ok bool) {
	for n := m.top(); n != nil; {
		switch {
		case key == n.key:
			return n.value, true
		case key < n.key:
			n = n.child[0]
		default:
			n = n.child[1]
		}
	}
	return value, false
}

// Set gives key a value.
func (m *Map[K, V]) Set(o Owner, key K, value V) {
	m.root = m.insert(o, m.top(), key, value)
	m.cold = nil
}

// Delete removes key.
func (m *Map[K, V]) Delete(o Owner, key K) {
	if _, ok := m.Get(key); ok {
		m.root = m.top().remove(o, key)
		m.cold = nil
		m.size--
	}
}

// All yields the entries in order.
func (m Map[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) { m.top().walk(nil, yield) }
}

// From yields in order the entries whose key is at least low.
func (m Map[K, V]) From(low K) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) { m.top().walk(&low, yield) }
}

// Last returns the greatest key.
func (m Map[K, V]) Last() (key K, ok bool) {
	for n := m.top(); n != nil; n = n.child[1] {
		key, ok = n.key, true
	}
	return key, ok
}

func (n *node[K, V]) walk(low *K, yield func(K, V) bool) bool {
	if n == nil {
		return true
	}
	if low != nil && n.key < *low {
		return n.child[1].walk(low, yield)
	}
	return n.child[0].walk(low, yield) && yield(n.key, n.value) && n.child[1].walk(nil, yield)
}

func (m *Map[K, V]) insert(o Owner, n *node[K, V], key K, value V) *node[K, V] {
	if n == nil {
		m.size++
		return &node[K, V]{key: key, value: value, owner: o, height: 1}
	}
	n = n.own(o)
	if key == n.key {
		n.value = value
		return n
	}
	side := n.side(key)
	n.child[side] = m.insert(o, n.child[side], key, value)
	return n.balance(o)
}

func (n *node[K, V]) remove(o Owner, key K) *node[K, V] {
	if key == n.key {
		for side := range 2 {
			if n.child[side] == nil {
				return n.child[1-side]
			}
		}
		next := n.child[1]
		for next.child[0] != nil {
			next = next.child[0]
		}
		n = n.own(o)
		n.key, n.value = next.key, next.value
		n.child[1] = n.child[1].remove(o, n.key)
		return n.balance(o)
	}
	n = n.own(o)
	side := n.side(key)
	n.child[side] = n.child[side].remove(o, key)
	return n.balance(o)
}

func (n *node[K, V]) side(key K) int {
	if key < n.key {
		return 0
	}
	return 1
}

func (n *node[K, V]) own(o Owner) *node[K, V] {
	if n.owner == o {
		return n
	}
	c := *n
	c.owner = o
	return &c
}

func (n *node[K, V]) tall() int8 {
	if n == nil {
		return 0
	}
	return n.height
}

func (n *node[K, V]) measure() { n.height = 1 + max(n.child[0].tall(), n.child[1].tall()) }

func (n *node[K, V]) balance(o Owner) *node[K, V] {
	for side := range 2 {
		if heavy := n.child[side]; heavy.tall() > n.child[1-side].tall()+1 {
			if heavy.child[1-side].tall() > heavy.child[side].tall() {
				n.child[side] = heavy.own(o).lift(o, 1-side)
			}
			return n.lift(o, side)
		}
	}
	n.measure()
	return n
}

// lift rotates n's child on the given side into its place.
func (n *node[K, V]) lift(o Owner, side int) *node[K, V] {
	top := n.child[side].own(o)
	n.child[side], top.child[1-side] = top.child[1-side], n
	n.measure()
	top.measure()
	return top
}
