package policy_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/policy"
)

func records(t *testing.T, text string) (all []policy.Record) {
	for line := range strings.Lines(text) {
		var r policy.Record
		require.NoError(t, json.Unmarshal([]byte(line), &r))
		all = append(all, r)
	}
	return all
}

func TestTheJournalHasIntentsAndExactOutcomes(t *testing.T) {
	var log strings.Builder
	sh := shell(t, policy.Rules{Journal: policy.NewJournal(&log), Block: []string{"rm"}}, vsh.Config{WriteThrough: true})
	run(t, sh, "echo new > kept\n: --token hunter2", vsh.Caller(policy.Caller{Tool: "t", Args: map[string]any{"a": []any{"PASSWORD=hunter2"}}}))
	run(t, sh, "touch x; $(echo rm) kept")
	assert.NotContains(t, log.String(), "hunter2")
	all := records(t, log.String())
	require.Len(t, all, 4)
	hash := func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
	assert.Equal(t, []string{"intent", "outcome", "success", "t"}, []string{all[0].Phase, all[1].Phase, all[1].Outcome, all[1].Tool})
	assert.Equal(t, all[0].OperationID, all[1].OperationID)
	assert.Equal(t, []string{"echo new", ": --token [REDACTED]"}, all[1].Commands)
	assert.Equal(t, []policy.Effect{{Operation: "modified", Path: "kept", BeforeHash: hash("old\n"), AfterHash: hash("new\n"),
		BytesBefore: new(int64(4)), BytesAfter: new(int64(4))}}, all[1].Effects)
	assert.Equal(t, "refused", all[3].Outcome)
	assert.Empty(t, all[3].Effects)
}

func TestAnIntentLeftByACrashIsClosedAsUnknown(t *testing.T) {
	name := filepath.Join(t.TempDir(), "journal")
	before := `{"operationId":"a","phase":"intent"}` + "\n" + `{"operationId":"b","phase":"intent","script":"ls"}` + "\n" +
		`{"operationId":"a","phase":"outcome"}` + "\n" + `{"operationId":"b","pha`
	require.NoError(t, os.WriteFile(name, []byte(before), 0o600))
	for range 2 {
		j, err := policy.OpenJournal(name)
		require.NoError(t, err)
		require.NoError(t, j.Close())
	}
	data, _ := os.ReadFile(name)
	added := records(t, strings.TrimPrefix(string(data), before+"\n"))
	require.Len(t, added, 1)
	assert.Equal(t, []string{"b", "unknown", "ls"}, []string{added[0].OperationID, added[0].Outcome, added[0].Script})
}

func TestNothingRunsOffTheRecord(t *testing.T) {
	_, broken := io.Pipe()
	require.NoError(t, broken.Close())
	sh := shell(t, policy.Rules{Journal: policy.NewJournal(broken)}, vsh.Config{})
	_, err := sh.Run(t.Context(), "touch x")
	assert.ErrorIs(t, err, vsh.ErrJournal)
	assert.Empty(t, sh.Changes())
}

// Every later version must open testdata/journal-v1.jsonl, which ends in an intent.
func TestAKeptJournalOpensWhole(t *testing.T) {
	kept, err := os.ReadFile("testdata/journal-v1.jsonl")
	require.NoError(t, err)
	name := filepath.Join(t.TempDir(), "journal")
	require.NoError(t, os.WriteFile(name, kept, 0o600))
	j, err := policy.OpenJournal(name)
	require.NoError(t, err)
	require.NoError(t, j.Close())
	data, _ := os.ReadFile(name)
	all := records(t, string(data))
	require.Len(t, all, 4)
	assert.Equal(t, "unknown", all[3].Outcome)
	for i, line := range strings.Split(strings.TrimSpace(string(kept)), "\n") {
		again, err := json.Marshal(all[i])
		require.NoError(t, err)
		assert.JSONEq(t, line, string(again))
	}

	require.NoError(t, os.WriteFile(name, []byte(`{"version": 2}`), 0o600))
	_, err = policy.OpenJournal(name)
	assert.ErrorContains(t, err, "newer vsh")
}
