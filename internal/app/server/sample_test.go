package server

import (
	"bytes"
	"compress/gzip"
	"encoding/hex"
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh/internal/app/server/store"
	"github.com/vsh/vsh/internal/app/server/store/storetest"
)

var record = flag.Bool("record", false, "make the sample of a store, if there is none")

// samplePath is an embedded store of format 1, gzipped, which every later version must open.
const samplePath = "testdata/store-v1.hex"

func recordSample(t *testing.T) {
	dir := t.TempDir()
	s := openStore(t, dir)
	c := start(t, Config{Store: s})
	shell := c.made("/v1/shells", `{"env": {"GIVEN": "yes"}, "ignore": ["hidden"]}`)
	c.run(shell, `mkdir d; echo one > d/log; ln -s d/log link; n=1; declare -A m=([k]=v); f() { echo "f $1"; }; echo t > /tmp/t`)
	c.run(shell, `echo two >> d/log; mv d e; cd e; n=2; rm /tmp/t`)
	c.stop()
	require.NoError(t, s.Close())
	database, err := os.ReadFile(filepath.Join(dir, "shells.db"))
	require.NoError(t, err)
	var text bytes.Buffer
	w := gzip.NewWriter(hex.NewEncoder(&text))
	_, _ = w.Write(database)
	require.NoError(t, w.Close())
	require.NoError(t, os.WriteFile(samplePath, append(text.Bytes(), '\n'), 0o644))
}

func openSample(t *testing.T) (store.Store, store.Shell) {
	if _, err := os.Stat(samplePath); *record && err != nil {
		recordSample(t)
	}
	text, err := os.ReadFile(samplePath)
	require.NoError(t, err)
	r, err := gzip.NewReader(hex.NewDecoder(strings.NewReader(strings.TrimSpace(string(text)))))
	require.NoError(t, err)
	database, err := io.ReadAll(r)
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "shells.db"), database, 0o600))
	s := openStore(t, dir)
	shells, err := s.List(t.Context(), store.Key{Tenant: "acme"}, nil, 2)
	require.NoError(t, err)
	require.Len(t, shells, 1)
	return s, shells[0]
}

func checkSample(t *testing.T, s store.Store, id string) {
	c := start(t, Config{Store: s, Expire: 200 * 365 * 24 * time.Hour})
	result := c.run("/v1/shells/"+id, `pwd; cat log; readlink ../link; f $n; echo ${m[k]} $GIVEN; ls /tmp; : > hidden || echo refused`)
	require.Equal(t, "/workspace/e\none\ntwo\nd/log\nf 2\nv yes\nrefused\n", result.Stdout)
}

func TestKeptEmbeddedStoreOpens(t *testing.T) {
	s, shell := openSample(t)
	checkSample(t, s, shell.ID)
}

// The sample's shell is put into the first schema by hand, as a server of that version left it.
func TestKeptPostgresSchemaOpens(t *testing.T) {
	location := storetest.Location(t, "postgres")
	sample, shell := openSample(t)
	conn, err := pgx.Connect(t.Context(), location)
	require.NoError(t, err)
	execute := func(statement string, args ...any) {
		_, err := conn.Exec(t.Context(), statement, args...)
		require.NoError(t, err)
	}
	schema, err := os.ReadFile("store/migrations/001.sql")
	require.NoError(t, err)
	execute(string(schema))
	execute(`CREATE TABLE vsh_migrations (version integer PRIMARY KEY, applied timestamptz NOT NULL DEFAULT now()); INSERT INTO vsh_migrations VALUES (1)`)
	execute(`INSERT INTO vsh_shells (tenant, id, settings, version, bytes) VALUES ($1, $2, $3, $4, $5)`, shell.Tenant, shell.ID, shell.Settings, shell.Version, shell.Bytes)
	require.NoError(t, sample.Read(t.Context(), shell.Key, 0, func(version int64, delta []byte) error {
		execute(`INSERT INTO vsh_log VALUES ($1, $2, $3, 0, $4)`, shell.Tenant, shell.ID, version, delta)
		return nil
	}))
	require.NoError(t, conn.Close(t.Context()))
	checkSample(t, openStore(t, location), shell.ID)
}
