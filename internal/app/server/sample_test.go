package server

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/hex"
	"flag"
	"io"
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

var record = flag.Bool("record", false, "make the sample of a store, if there is none")

// The samples are embedded stores, gzipped, which every later version must open. Those of format 1
// are the one file, and later ones are archives of the folder.
const (
	sampleV1      = "testdata/store-v1.hex"
	sampleV1Large = "testdata/store-v1-large.hex" // it has also run largeStep, with the key "kept"
	sampleV2      = "testdata/store-v2.hex"       // so has this

	largeStep = "yes large | head -n 200000 > ~/large; head -n 30000 ~/large"
)

func recordSample(t *testing.T, path string) {
	dir := t.TempDir()
	s := openStore(t, dir)
	c := start(t, Config{Store: s})
	shell := c.made("/v1/shells", `{"env": {"GIVEN": "yes"}, "ignore": ["hidden"], "labels": {"a": "b"}}`)
	c.run(shell, `mkdir d; echo one > d/log; ln -s d/log link; n=1; declare -A m=([k]=v); f() { echo "f $1"; }; echo t > /tmp/t`)
	c.expect(204, "PUT", shell+"/baseline", "")
	c.with("Idempotency-Key", "kept").run(shell, largeStep)
	c.run(shell, `echo two >> d/log; mv d e; cd e; n=2; rm /tmp/t`)
	c.stop()
	require.NoError(t, s.Close())
	var text bytes.Buffer
	zipped := gzip.NewWriter(hex.NewEncoder(&text))
	archive := tar.NewWriter(zipped)
	require.NoError(t, archive.AddFS(os.DirFS(dir)))
	require.NoError(t, archive.Close())
	require.NoError(t, zipped.Close())
	require.NoError(t, os.WriteFile(path, append(text.Bytes(), '\n'), 0o644))
}

// unpackSample returns the folder of a store.
func unpackSample(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	content, err := gzip.NewReader(hex.NewDecoder(strings.NewReader(strings.TrimSpace(string(text)))))
	require.NoError(t, err)
	dir := t.TempDir()
	write := func(name string, content io.Reader) {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(readAll(t, content)), 0o600))
	}
	if path != sampleV2 {
		write("shells.db", content)
		return dir
	}
	archive := tar.NewReader(content)
	for header, err := archive.Next(); err != io.EOF; header, err = archive.Next() {
		require.NoError(t, err)
		if header.Typeflag == tar.TypeReg {
			write(header.Name, archive)
		}
	}
	return dir
}

func onlyShell(t *testing.T, s store.Store) store.Shell {
	shells, err := s.List(t.Context(), store.Key{Tenant: "acme"}, nil, 2)
	require.NoError(t, err)
	require.Len(t, shells, 1)
	shell, err := s.Get(t.Context(), shells[0].Key)
	require.NoError(t, err)
	return shell
}

// checkSample uses the shell, and then once more after a restart, when its log has new deltas too.
func checkSample(t *testing.T, s store.Store, path string) (c client, shell string) {
	shell = "/v1/shells/" + onlyShell(t, s).ID
	for range 2 {
		c = start(t, Config{Store: s, Expire: 200 * 365 * 24 * time.Hour})
		result := c.run(shell, `pwd; cat log; readlink ../link; f $n; echo ${m[k]} $GIVEN; ls /tmp; : > hidden || echo refused`)
		require.Equal(t, "/workspace/e\none\ntwo\nd/log\nf 2\nv yes\nrefused\n", result.Stdout)
		if path != sampleV1 {
			require.Equal(t, " 200000 large\n", c.output(shell, "uniq -c ~/large"))
		}
	}
	require.NoError(t, s.Read(t.Context(), onlyShell(t, s), 0, func(_, size int64, delta io.Reader) error {
		const version1 = "\x02"
		require.False(t, size > store.MaxInline && strings.HasPrefix(readAll(t, delta), version1), "a large one has been rewritten")
		return nil
	}))
	return c, shell
}

func TestKeptEmbeddedStoresOpen(t *testing.T) {
	if _, err := os.Stat(sampleV2); *record && err != nil {
		recordSample(t, sampleV2)
	}
	for _, path := range []string{sampleV1, sampleV1Large, sampleV2} {
		t.Run(filepath.Base(path), func(t *testing.T) {
			dir := unpackSample(t, path)
			c, shell := checkSample(t, openStore(t, dir), path)
			if path == sampleV1 {
				return
			}
			require.Len(t, blobsIn(t, dir), 2, "the delta and the reply")
			replayed := c.with("Idempotency-Key", "kept").try(shell, largeStep)
			require.Equal(t, "true", replayed.header.Get("Idempotent-Replayed"))
			require.Equal(t, 30000, strings.Count(replayed.body, `large\n`))
			if path == sampleV2 {
				c.expect(200, "POST", shell+"/undo", "")
				require.JSONEq(t, `{"changes": []}`, c.expect(200, "GET", shell+"/changes", ""))
			}
		})
	}
}

func blobsIn(t *testing.T, dir string) []os.DirEntry {
	blobs, err := os.ReadDir(filepath.Join(dir, "blobs"))
	require.NoError(t, err)
	return blobs
}

// A sample's shell is put into the first schema by hand, as a server of that version left it.
func TestKeptPostgresSchemaOpens(t *testing.T) {
	for _, path := range []string{sampleV1, sampleV1Large} {
		location := storetest.Location(t, "postgres")
		sample := openStore(t, unpackSample(t, path))
		shell := onlyShell(t, sample)
		conn, err := pgx.Connect(t.Context(), location)
		require.NoError(t, err)
		execute := func(statement string, args ...any) {
			_, err := conn.Exec(t.Context(), statement, args...)
			require.NoError(t, err)
		}
		schema, err := os.ReadFile("store/migrations/001.sql")
		require.NoError(t, err)
		execute(string(schema))
		execute(`CREATE TABLE vsh_migrations (version integer PRIMARY KEY, applied timestamptz NOT NULL DEFAULT now());
			INSERT INTO vsh_migrations VALUES (1)`)
		execute(`INSERT INTO vsh_shells (tenant, id, settings, version, bytes) VALUES ($1, $2, $3, $4, $5)`,
			shell.Tenant, shell.ID, shell.Settings, shell.Version, shell.Bytes)
		require.NoError(t, sample.Read(t.Context(), shell, 0, func(version, _ int64, delta io.Reader) error {
			for number, row := range slices.Collect(slices.Chunk([]byte(readAll(t, delta)), 1<<20)) {
				execute(`INSERT INTO vsh_log VALUES ($1, $2, $3, $4, $5)`, shell.Tenant, shell.ID, version, number, row)
			}
			return nil
		}))
		require.NoError(t, conn.Close(t.Context()))
		checkSample(t, openStore(t, location), path)
	}
}
