// Package storetest gives tests an empty store of each kind.
package storetest

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

// Kinds lists the kinds of store.
func Kinds() []string { return []string{"embedded", "postgres"} }

// Location returns where a new store of a kind is. For PostgreSQL that is a schema of its own in
// the database at $VSH_TEST_POSTGRES, without which the test is skipped.
func Location(t testing.TB, kind string) string {
	if kind == "embedded" {
		return t.TempDir()
	}
	database := os.Getenv("VSH_TEST_POSTGRES")
	if database == "" {
		t.Skip("set VSH_TEST_POSTGRES to a database's URL, or run .ci/postgres")
	}
	execute := func(statement string) {
		conn, err := pgx.Connect(context.Background(), database)
		require.NoError(t, err)
		_, err = conn.Exec(context.Background(), statement)
		require.NoError(t, err)
		require.NoError(t, conn.Close(context.Background()))
	}
	schema := "test_" + strings.ToLower(rand.Text())
	execute("CREATE SCHEMA " + schema)
	t.Cleanup(func() { execute("DROP SCHEMA " + schema + " CASCADE") })
	location, err := url.Parse(database)
	require.NoError(t, err)
	query := location.Query()
	query.Set("search_path", schema)
	location.RawQuery = query.Encode()
	return location.String()
}

// Each runs a test with a new store of each kind.
func Each(t *testing.T, test func(t *testing.T, location string)) {
	for _, kind := range Kinds() {
		t.Run(kind, func(t *testing.T) { test(t, Location(t, kind)) })
	}
}
