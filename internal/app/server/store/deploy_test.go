package store_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh/internal/app/server/store"
	"github.com/vsh/vsh/internal/app/server/store/storetest"
)

func TestARoleWithoutCreateIsToldToMigrate(t *testing.T) {
	owner, restricted := storetest.StrictDatabase(t)
	_, err := store.Open(t.Context(), restricted)
	require.ErrorContains(t, err, "vsh serve migrate")

	require.NoError(t, store.Migrate(t.Context(), owner, ""))
	_, err = store.Open(t.Context(), restricted)
	require.ErrorContains(t, err, "--grant")

	require.NoError(t, store.Migrate(t.Context(), owner, storetest.RestrictedRole))
	require.NoError(t, open(t, restricted).Create(t.Context(), key, nil, nil, store.Bytes("first"), ample))
}

func alter(t *testing.T, location, statement string) { query(t, location, "SELECT 1; "+statement) }

func TestOnlyBlobsChangeHowTheDatabaseWrites(t *testing.T) {
	owner, restricted := storetest.StrictDatabase(t)
	require.NoError(t, store.Migrate(t.Context(), owner, storetest.RestrictedRole))
	const isBulk = `current_setting('wal_init_zero') = 'off' AND current_setting('backend_flush_after') = '256kB'`
	alter(t, owner, `ALTER TABLE vsh_pieces ADD CHECK (`+isBulk+`)`)
	alter(t, owner, `ALTER TABLE vsh_log ADD CHECK (NOT (`+isBulk+`))`)
	for id, location := range map[string]string{"direct": owner, "pooled": restricted} {
		require.NoError(t, open(t, location).Create(t.Context(), store.Key{Tenant: "t", ID: id}, nil, nil, large("a"), ample), id)
	}
}

func TestBlobsNeedNoRightToSettings(t *testing.T) {
	owner, restricted := storetest.StrictDatabase(t)
	require.NoError(t, store.Migrate(t.Context(), owner, storetest.RestrictedRole))
	s := open(t, restricted)
	alter(t, owner, `REVOKE SET ON PARAMETER wal_init_zero FROM `+storetest.RestrictedRole)
	require.NoError(t, s.Create(t.Context(), key, nil, nil, large("a"), ample))
}

func TestADirectConnectionIgnoresTheDefaultIsolation(t *testing.T) {
	owner, _ := storetest.StrictDatabase(t)
	s := open(t, owner)
	alter(t, owner, `ALTER TABLE vsh_log ADD CHECK (current_setting('transaction_isolation') = 'read committed')`)
	require.NoError(t, s.Create(t.Context(), key, nil, nil, store.Bytes("first"), ample))
	require.NoError(t, s.write(store.Write{Delta: store.Bytes("second")}))
}
