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
