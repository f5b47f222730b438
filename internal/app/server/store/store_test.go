package store_test

import (
	"bytes"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh/internal/app/server/store"
	"github.com/vsh/vsh/internal/app/server/store/storetest"
)

var (
	ample = store.Quota{Shells: 1000, Bytes: 1 << 30}
	key   = store.Key{Tenant: "acme", ID: "a"}
)

type suite struct {
	store.Store
	*testing.T
}

func open(t *testing.T, location string) suite {
	s, err := store.Open(t.Context(), location)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return suite{s, t}
}

// each runs a test on stores that hold one shell, of five bytes.
func each(t *testing.T, test func(suite)) {
	storetest.Each(t, func(t *testing.T, location string) {
		s := open(t, location)
		require.NoError(t, s.Create(t.Context(), key, nil, nil, store.Bytes("first"), ample))
		test(s)
	})
}

func (s suite) write(w store.Write) error {
	shell, err := s.Lease(s.Context(), key, "me", time.Minute)
	require.NoError(s, err)
	if w.Key, w.Holder, w.Version = key, "me", shell.Version; w.Quota.Bytes == 0 {
		w.Quota = ample
	}
	return s.Append(s.Context(), w)
}

func (s suite) log(after int64) (log []string) {
	shell, err := s.Get(s.Context(), key)
	require.NoError(s, err)
	require.NoError(s, s.Read(s.Context(), shell, after, func(version, size int64, r io.Reader) error {
		delta, err := io.ReadAll(r)
		require.EqualValues(s, size, len(delta))
		log = append(log, fmt.Sprintf("%d %s", version, delta))
		return err
	}))
	return log
}

func (s suite) reply(name string) (reply []byte) {
	require.NoError(s, s.Reply(s.Context(), key, name, func(_ int64, r io.Reader) (err error) {
		reply, err = io.ReadAll(r)
		return err
	}))
	return reply
}

func TestLogOutlivesTheProcess(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		s, large := open(t, location), store.Bytes(bytes.Repeat([]byte("0123456\x00\xff"), 300_000))
		require.NoError(t, s.Create(t.Context(), key, []byte("{}"), nil, large, ample))
		require.ErrorIs(t, s.Create(t.Context(), key, nil, nil, large[:1], ample), store.ErrExists)
		require.NoError(t, s.write(store.Write{Delta: store.Bytes("small")}))
		require.NoError(t, s.Close())

		s = open(t, location)
		require.Equal(t, []string{"1 " + string(large), "2 small"}, s.log(0))
		require.Equal(t, []string{"2 small"}, s.log(1))
		require.Empty(t, s.log(2))
		require.NoError(t, s.write(store.Write{Delta: store.Bytes("whole"), Whole: true}))
		require.Equal(t, []string{"3 whole"}, s.log(0))
		shell, err := s.Get(t.Context(), key)
		require.NoError(t, err)
		require.Equal(t, "{} 3 5", fmt.Sprintf("%s %d %d", shell.Settings, shell.Version, shell.Bytes))
		require.WithinDuration(t, time.Now(), shell.Updated, time.Minute)
	})
}

func TestTenantsAreApart(t *testing.T) {
	each(t, func(s suite) {
		ctx, other := s.Context(), store.Key{Tenant: "acm", ID: "a"}
		_, err := s.Get(ctx, other)
		require.ErrorIs(s, err, store.ErrNotFound)
		_, err = s.Lease(ctx, other, "me", time.Minute)
		require.ErrorIs(s, err, store.ErrNotFound)
		require.ErrorIs(s, s.Read(ctx, store.Shell{Key: other, Version: 1}, 0, nil), store.ErrNotFound)
		require.ErrorIs(s, s.Append(ctx, store.Write{Key: other, Version: 1, Delta: store.Bytes("x")}), store.ErrNotFound)
		require.ErrorIs(s, s.Delete(ctx, other), store.ErrNotFound)
		for _, id := range []string{"c", "ab", "a", "b"} {
			require.NoError(s, s.Create(ctx, store.Key{Tenant: "acm", ID: id}, nil, nil, store.Bytes(id), ample))
		}
		require.NoError(s, s.Delete(ctx, other))
		for after, want := range map[string]string{"": "ab b ", "ab": "b c ", "b": "c ", "c": ""} {
			shells, err := s.List(ctx, store.Key{Tenant: "acm", ID: after}, nil, 2)
			require.NoError(s, err)
			got := ""
			for _, shell := range shells {
				got += shell.ID + " "
			}
			require.Equal(s, want, got)
		}
		require.Equal(s, []string{"1 first"}, s.log(0))
	})
}

func TestStalledHolderCannotOverwrite(t *testing.T) {
	each(t, func(s suite) {
		ctx := s.Context()
		stalled := store.Write{Key: key, Holder: "stalled", Version: 1, Delta: store.Bytes("late"), Quota: ample}
		require.ErrorIs(s, s.Append(ctx, stalled), store.ErrStale)
		_, err := s.Lease(ctx, key, "stalled", time.Minute)
		require.NoError(s, err)
		for _, term := range []time.Duration{time.Minute, 0} {
			_, err = s.Lease(ctx, key, "me", term)
			require.ErrorIs(s, err, store.ErrBusy)
		}
		_, err = s.Lease(ctx, key, "stalled", time.Millisecond)
		require.NoError(s, err)
		time.Sleep(5 * time.Millisecond)
		_, err = s.Lease(ctx, key, "me", time.Minute)
		require.NoError(s, err)
		require.ErrorIs(s, s.Append(ctx, stalled), store.ErrStale)
		require.NoError(s, s.write(store.Write{Delta: store.Bytes("newer")}))
		_, err = s.Lease(ctx, key, "stalled", time.Minute)
		require.NoError(s, err)
		require.ErrorIs(s, s.Append(ctx, stalled), store.ErrStale)
		require.Equal(s, []string{"1 first", "2 newer"}, s.log(0))
	})
}

func TestQuotas(t *testing.T) {
	each(t, func(s suite) {
		ctx, tight := s.Context(), store.Quota{Shells: 5, Bytes: 20}
		var made atomic.Int64
		var group sync.WaitGroup
		for i := range 12 {
			group.Go(func() {
				if err := s.Create(ctx, store.Key{Tenant: "acme", ID: fmt.Sprint(i)}, nil, nil, store.Bytes("x"), tight); err == nil {
					made.Add(1)
				} else {
					assert.ErrorIs(s, err, store.ErrShells)
				}
			})
		}
		group.Wait()
		require.EqualValues(s, 4, made.Load())
		require.ErrorIs(s, s.write(store.Write{Delta: make(store.Bytes, 6), ReplyKey: "k", Reply: make(store.Bytes, 6), Quota: tight}), store.ErrBytes)
		require.Equal(s, []string{"1 first"}, s.log(0))
		require.NoError(s, s.write(store.Write{Delta: make(store.Bytes, 6), ReplyKey: "k", Reply: make(store.Bytes, 5), Quota: tight}))
		require.NoError(s, s.write(store.Write{Delta: make(store.Bytes, 10), Whole: true, Quota: store.Quota{Bytes: 1}}), "it shrinks")
		require.NoError(s, s.Delete(ctx, key))
		require.ErrorIs(s, s.Create(ctx, key, nil, nil, make(store.Bytes, 17), tight), store.ErrBytes)
		require.NoError(s, s.Create(ctx, key, nil, nil, make(store.Bytes, 16), tight))
	})
}

func TestSweep(t *testing.T) {
	each(t, func(s suite) {
		ctx := s.Context()
		sweep := func(shellAge, replyAge time.Duration) int {
			deleted, err := s.Sweep(ctx, shellAge, replyAge)
			require.NoError(s, err)
			return deleted
		}
		require.NoError(s, s.write(store.Write{Delta: store.Bytes("x"), ReplyKey: "key", Reply: make(store.Bytes, 5000)}))
		require.Zero(s, sweep(time.Hour, time.Hour))
		require.Len(s, s.reply("key"), 5000)
		require.Nil(s, s.reply("ke"))
		require.Zero(s, sweep(time.Hour, 0))
		require.Nil(s, s.reply("key"))
		require.NoError(s, s.write(store.Write{Delta: store.Bytes("x"), Quota: store.Quota{Bytes: 7}}), "the reply's bytes are free again")
		for _, term := range []time.Duration{time.Minute, 0} {
			_, err := s.Lease(ctx, key, "me", term)
			require.NoError(s, err)
			require.Equal(s, term == 0, sweep(0, 0) == 1)
		}
		require.ErrorIs(s, s.Create(ctx, key, nil, nil, make(store.Bytes, 8), store.Quota{Shells: 1, Bytes: 7}), store.ErrBytes)
		require.NoError(s, s.Create(ctx, key, nil, nil, make(store.Bytes, 7), store.Quota{Shells: 1, Bytes: 7}))
	})
}

func TestOpenHidesThePassword(t *testing.T) {
	for _, location := range []string{"postgres://user:hunter2@[bad", "mysql://user:hunter2@localhost"} {
		_, err := store.Open(t.Context(), location)
		require.Error(t, err)
		require.NotContains(t, err.Error(), "hunter2")
	}
}
