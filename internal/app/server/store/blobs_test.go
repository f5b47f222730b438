package store_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh/internal/app/server/store"
	"github.com/vsh/vsh/internal/app/server/store/storetest"
)

func large(letter string) store.Bytes { return bytes.Repeat([]byte(letter), 2_500_000) }

func query(t *testing.T, location, statement string) (count int) {
	conn, err := pgx.Connect(t.Context(), location)
	require.NoError(t, err)
	defer func() { require.NoError(t, conn.Close(t.Context())) }()
	require.NoError(t, conn.QueryRow(t.Context(), statement, pgx.QueryExecModeSimpleProtocol).Scan(&count))
	return count
}

func countBlobs(t *testing.T, location string) int {
	if strings.Contains(location, "://") {
		return query(t, location, `SELECT count(*) FROM vsh_blobs`)
	}
	files, err := os.ReadDir(filepath.Join(location, "blobs"))
	require.NoError(t, err)
	return len(files)
}

// interrupted is Data that calls a function halfway, and stops if that fails.
type interrupted struct {
	store.Bytes
	halfway func() error
}

func (d interrupted) WriteTo(w io.Writer) (int64, error) {
	half := len(d.Bytes) / 2
	if _, err := w.Write(d.Bytes[:half]); err != nil {
		return 0, err
	}
	if err := d.halfway(); err != nil {
		return 0, err
	}
	_, err := w.Write(d.Bytes[half:])
	return d.Size(), err
}

func TestBlobsLastAsLongAsTheyAreNamed(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		s, ctx := open(t, location), t.Context()
		require.NoError(t, s.Create(ctx, key, nil, nil, large("a"), ample))
		require.NoError(t, s.write(store.Write{Delta: large("b"), ReplyKey: "k", Reply: large("r")}))
		require.Equal(t, 3, countBlobs(t, location))

		fault := errors.New("fault")
		failing := interrupted{large("c"), func() error { return fault }}
		require.ErrorIs(t, s.write(store.Write{Delta: large("c"), ReplyKey: "l", Reply: failing}), fault)
		require.ErrorIs(t, s.write(store.Write{Delta: failing, Quota: store.Quota{Bytes: 8 << 20}}), store.ErrBytes, "before it is written")
		require.ErrorIs(t, s.Append(ctx, store.Write{Key: key, Version: 1, Delta: large("c"), Quota: ample}), store.ErrStale)
		require.Equal(t, 3, countBlobs(t, location))

		other := store.Key{Tenant: "other", ID: "a"}
		meanwhile := interrupted{large("d"), func() error {
			_, err := s.Sweep(ctx, time.Hour, time.Hour)
			return errors.Join(err, s.Create(ctx, other, nil, nil, store.Bytes("it need not wait"), ample))
		}}
		require.NoError(t, s.write(store.Write{Delta: meanwhile, Whole: true}))
		require.Equal(t, 2, countBlobs(t, location))
		require.True(t, s.log(0)[0] == "3 "+string(large("d")))
		require.True(t, string(s.reply("k")) == string(large("r")))
		require.NoError(t, s.Delete(ctx, key))
		require.Zero(t, countBlobs(t, location))
		require.NoError(t, s.Create(ctx, key, nil, nil, store.Bytes("x"), store.Quota{Shells: 1, Bytes: 1}), "all its bytes are free")
	})
}

func TestWhatACrashLeavesIsSwept(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		s := open(t, location)
		require.NoError(t, s.Create(t.Context(), key, nil, nil, large("a"), ample))
		require.Panics(t, func() { _ = s.write(store.Write{Delta: interrupted{large("b"), func() error { panic("killed") }}}) })
		require.Equal(t, 2, countBlobs(t, location))
		require.NoError(t, s.Close())
		if strings.Contains(location, "://") {
			query(t, location, `UPDATE vsh_blobs SET expires = expires - interval '1 hour' WHERE isfinite(expires) RETURNING 1`)
		}
		s = open(t, location)
		_, err := s.Sweep(t.Context(), time.Hour, time.Hour)
		require.NoError(t, err)
		require.Equal(t, 1, countBlobs(t, location))
		require.True(t, s.log(0)[0] == "1 "+string(large("a")))
	})
}

func TestAReaderGoesOnWithTheLogThatReplacesItsOwn(t *testing.T) {
	each(t, func(s suite) {
		require.NoError(s, s.write(store.Write{Delta: large("a")}))
		shell, err := s.Get(s.Context(), key)
		require.NoError(s, err)
		last := ""
		require.NoError(s, s.Read(s.Context(), shell, 0, func(version, _ int64, delta io.Reader) error {
			if version == 1 {
				require.NoError(s, s.write(store.Write{Delta: store.Bytes("whole"), Whole: true}))
			}
			data, err := io.ReadAll(delta)
			last = string(data)
			return err
		}))
		require.Equal(s, "whole", last)
	})
}

func TestALongLogIsReadAndReplaced(t *testing.T) {
	each(t, func(s suite) {
		const length = 300 // more than one commit deletes, or one page has
		for range length {
			require.NoError(s, s.write(store.Write{Delta: make(store.Bytes, 2000)}))
		}
		require.Len(s, s.log(0), length+1)
		require.NoError(s, s.write(store.Write{Delta: store.Bytes("whole"), Whole: true}))
		require.Equal(s, []string{"302 whole"}, s.log(0))
		require.NoError(s, s.Delete(s.Context(), key))
		require.NoError(s, s.Create(s.Context(), key, nil, nil, store.Bytes("again"), ample))
		require.Equal(s, []string{"1 again"}, s.log(0))
	})
}

func TestABlobComesBackWholeWhetherOrNotItsPiecesCompress(t *testing.T) {
	noise := make([]byte, 700_001)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(noise)
	mixed := slices.Concat(large("a"), noise, large("b"), noise[:1000])
	storetest.Each(t, func(t *testing.T, location string) {
		s := open(t, location)
		require.NoError(t, s.Create(t.Context(), key, nil, nil, mixed, ample))
		require.True(t, s.log(0)[0] == "1 "+string(mixed))
		if strings.Contains(location, "://") {
			require.Less(t, query(t, location, `SELECT sum(length(data)) FROM vsh_pieces`), 2*len(noise))
			require.Positive(t, query(t, location, `SELECT count(*) FROM vsh_pieces WHERE NOT is_packed`))
		}
	})
}

type throttled struct {
	store.Bytes
	logged *int
}

func (d throttled) Logged(bytes int) { *d.logged += bytes }

func TestABlobIsChargedWhatItTakesInASharedLog(t *testing.T) {
	s := open(t, storetest.Location(t, "postgres"))
	noise := make(store.Bytes, 1_000_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	var ofText, ofNoise int
	require.NoError(t, s.Create(t.Context(), key, nil, nil, throttled{large("a"), &ofText}, ample))
	require.NoError(t, s.write(store.Write{Delta: throttled{noise, &ofNoise}}))
	require.Less(t, ofText, 10_000)
	require.Equal(t, len(noise), ofNoise)
}
