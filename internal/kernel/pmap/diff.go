package pmap

import (
	"cmp"
	"iter"
)

// Diff yields in order the keys that are in only one map or differ in value. It skips
// what the maps share, so it costs in proportion to the updates between them.
func Diff[K cmp.Ordered, V comparable](a, b Map[K, V]) iter.Seq[K] {
	return func(yield func(K) bool) {
		if a == b {
			return
		}
		var left, right cursor[K, V]
		left.push(a.top())
		right.push(b.top())
		for len(left)+len(right) > 0 {
			x, y := left.top(), right.top()
			switch {
			case x == y:
				left.pop()
				right.pop()
			case x.height() > 0 && x.height() >= y.height():
				left.open()
			case y.height() > 0:
				right.open()
			case y.n == nil || x.n != nil && x.n.key < y.n.key:
				if !yield(left.pop().key) {
					return
				}
			case x.n == nil || y.n.key < x.n.key:
				if !yield(right.pop().key) {
					return
				}
			case left.pop().value != right.pop().value && !yield(x.n.key):
				return
			}
		}
	}
}

// A cursor holds what remains of a map, the least part on top.
type cursor[K cmp.Ordered, V comparable] []part[K, V]

// A part is a whole subtree, or the entry of its root alone.
type part[K cmp.Ordered, V comparable] struct {
	n     *node[K, V]
	whole bool
}

func (p part[K, V]) height() int8 {
	if !p.whole {
		return 0
	}
	return p.n.height
}

func (c *cursor[K, V]) push(n *node[K, V]) {
	if n != nil {
		*c = append(*c, part[K, V]{n, true})
	}
}

func (c *cursor[K, V]) top() (p part[K, V]) {
	if len(*c) > 0 {
		p = (*c)[len(*c)-1]
	}
	return p
}

func (c *cursor[K, V]) pop() *node[K, V] {
	n := c.top().n
	*c = (*c)[:len(*c)-1]
	return n
}

func (c *cursor[K, V]) open() {
	n := c.pop()
	c.push(n.child[1])
	*c = append(*c, part[K, V]{n, false})
	c.push(n.child[0])
}
