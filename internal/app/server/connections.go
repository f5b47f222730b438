package server

import (
	"context"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
)

// connections are those that are open. Each belongs to the first tenant that used it.
type connections struct{ owners sync.Map }

type connectionOwner = atomic.Pointer[tenant]

type ownerKey struct{}

func (c *connections) open(ctx context.Context, conn net.Conn) context.Context {
	owner := &connectionOwner{}
	c.owners.Store(conn, owner)
	return context.WithValue(ctx, ownerKey{}, owner)
}

func (c *connections) watch(conn net.Conn, state http.ConnState) {
	if state != http.StateClosed && state != http.StateHijacked {
		return
	}
	stored, _ := c.owners.LoadAndDelete(conn)
	if owner, ok := stored.(*connectionOwner); ok && owner.Load() != nil {
		owner.Load().connections.Add(-1)
	}
}

// countConnection lets a tenant keep only so many connections idle, as each takes memory and a descriptor.
func (c *call) countConnection() {
	t := c.tenant
	owner, ok := c.r.Context().Value(ownerKey{}).(*connectionOwner)
	if ok && owner.CompareAndSwap(nil, t) {
		t.connections.Add(1)
	}
	if t.connections.Load() > 2*t.gate.capacity() {
		c.Header().Set("Connection", "close")
	}
}
