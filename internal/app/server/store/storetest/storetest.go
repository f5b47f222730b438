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

	"github.com/vsh/vsh/internal/app/server/store"
)

// Kinds lists the kinds of store.
func Kinds() []string { return []string{"embedded", "postgres"} }

// Location returns where a new store of a kind is. For PostgreSQL that is a schema of its own in
// the database at $VSH_TEST_POSTGRES, without which the test is skipped.
func Location(t testing.TB, kind string) string {
	if kind == "embedded" {
		return t.TempDir()
	}
	database := setting(t, "VSH_TEST_POSTGRES")
	schema := "test_" + strings.ToLower(rand.Text())
	execute(t, database, "CREATE SCHEMA "+schema)
	t.Cleanup(func() { execute(t, database, "DROP SCHEMA "+schema+" CASCADE") })
	location, err := url.Parse(database)
	require.NoError(t, err)
	query := location.Query()
	query.Set("search_path", schema)
	location.RawQuery = query.Encode()
	return location.String()
}

func setting(t testing.TB, name string) string {
	value := os.Getenv(name)
	if value == "" {
		t.Skipf("set %s to a database's URL, or run .ci/postgres", name)
	}
	return value
}

func execute(t testing.TB, database, statement string) {
	conn, err := pgx.Connect(context.Background(), database)
	require.NoError(t, err)
	_, err = conn.Exec(context.Background(), statement)
	require.NoError(t, err)
	require.NoError(t, conn.Close(context.Background()))
}

// RestrictedRole may log in, and has no other right. .ci/postgres makes it.
const RestrictedRole = "vsh_restricted"

// StrictDatabase makes a database as a careful operator has it: serializable by default, and
// reached by RestrictedRole through PgBouncer in transaction mode, at $VSH_TEST_PGBOUNCER.
func StrictDatabase(t testing.TB) (owner, restricted string) {
	direct, pooler := setting(t, "VSH_TEST_POSTGRES"), setting(t, "VSH_TEST_PGBOUNCER")
	name := "test_" + strings.ToLower(rand.Text())
	execute(t, direct, "CREATE DATABASE "+name)
	t.Cleanup(func() { execute(t, direct, "DROP DATABASE "+name+" WITH (FORCE)") })
	execute(t, direct, "ALTER DATABASE "+name+" SET default_transaction_isolation = serializable")
	inDatabase := func(server string) string {
		location, err := url.Parse(server)
		require.NoError(t, err)
		location.Path = name
		return location.String()
	}
	execute(t, inDatabase(direct), "REVOKE ALL ON SCHEMA public FROM PUBLIC; ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC")
	return inDatabase(direct), inDatabase(pooler)
}

// Each runs a test with a new store of each kind, and with one in a StrictDatabase.
func Each(t *testing.T, test func(t *testing.T, location string)) {
	for _, kind := range Kinds() {
		t.Run(kind, func(t *testing.T) { test(t, Location(t, kind)) })
	}
	t.Run("strict", func(t *testing.T) {
		owner, restricted := StrictDatabase(t)
		require.NoError(t, store.Migrate(t.Context(), owner, RestrictedRole))
		test(t, restricted)
	})
}
