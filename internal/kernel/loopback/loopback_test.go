package loopback

import (
	"bytes"
	"math/rand/v2"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh/internal/kernel/budget"
)

const anyHost = "\x00\x00\x00\x00"

func listen(t *testing.T, n *Network, family Family, address Address) *Socket {
	s := n.NewSocket(family, false)
	require.NoError(t, s.Bind(address))
	require.NoError(t, s.Listen())
	return s
}

func TestAStreamKeepsItsBytesAndGivesBackItsMemory(t *testing.T) {
	pool := budget.NewPool(2*BufferSize, nil)
	n := New(pool)
	listener := listen(t, n, Inet, Address{Host: anyHost})
	client := n.NewSocket(Inet, false)
	require.NoError(t, client.Connect(listener.Local()))
	server, err := listener.Accept()
	require.NoError(t, err)

	r := rand.New(rand.NewPCG(1, 2))
	whole := make([]byte, 4<<20)
	for i := range whole {
		whole[i] = byte(r.Uint32())
	}
	var received bytes.Buffer
	for unsent := whole; received.Len() < len(whole); {
		writable := client.Readiness(nil).Writable
		sent, err := client.Send(unsent[:min(len(unsent), r.IntN(100_000))], nil)
		require.True(t, err == nil || err == syscall.EAGAIN && !writable)
		unsent = unsent[sent:]
		buffer := make([]byte, r.IntN(60_000))
		count, _, _ := server.Receive(buffer, false)
		received.Write(buffer[:count])
	}
	assert.True(t, bytes.Equal(whole, received.Bytes()))

	require.NoError(t, n.NewSocket(Inet, false).Connect(listener.Local())) // this one is never accepted
	for _, s := range []*Socket{client, server, listener} {
		s.Close()
	}
	assert.EqualValues(t, socketSize, pool.Used())
}

func TestWhomAnAddressReaches(t *testing.T) {
	n := New(budget.NewPool(1<<20, nil))
	listen(t, n, Inet, Address{Host: Localhost, Port: 1})
	listen(t, n, Inet6, Address{Host: anyHost + anyHost + anyHost + anyHost, Port: 2})
	for address, want := range map[Address]error{
		{Host: Localhost, Port: 1}:          nil,
		{Host: "\x7f\x00\x00\x02", Port: 1}: syscall.ECONNREFUSED,
		{Host: Localhost, Port: 2}:          nil,
		{Host: Localhost, Port: 3}:          syscall.ECONNREFUSED,
		{Host: "\xc0\x00\x02\x01", Port: 2}: syscall.ENETUNREACH,
	} {
		assert.Equal(t, want, n.NewSocket(Inet, false).Connect(address), "%q", address.Host)
	}
	assert.Equal(t, syscall.EADDRINUSE, n.NewSocket(Inet, false).Bind(Address{Host: anyHost, Port: 1}))
	assert.Equal(t, syscall.ECONNREFUSED, New(n.pool).NewSocket(Inet, false).Connect(Address{Host: Localhost, Port: 1}))
}
