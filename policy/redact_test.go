package policy_test

import (
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/policy"
)

func TestCommonSecrets(t *testing.T) {
	for text, want := range map[string]string{
		`API_KEY=abc run --token xyz; ls`:             `API_KEY=[REDACTED] run --token [REDACTED]; ls`,
		`{"password": "a b", "user": "u"}`:            `{"password": [REDACTED], "user": "u"}`,
		"Authorization: Bearer a.b-c\nnext":           "Authorization: Bearer [REDACTED]\nnext",
		"db://user:pw@host AKIA" + "0123456789ABCDEF": "db://user:[REDACTED]@host [REDACTED]",
		"the tokenizer = fine, a task-list":           "the tokenizer = fine, a task-list",
	} {
		assert.Equal(t, want, policy.RedactCommon(text))
	}
}

func TestAStreamIsRedactedAsTheWholeIsHoweverItIsSplit(t *testing.T) {
	for _, anchored := range []string{`^\d{4}$`, `^1234`} { // the first has no fixed start to search for
		checkSplits(t, compile(t, policy.Rules{CommonSecrets: true, Secrets: []string{`(?i)pin\s*[=:]\s*\S+`, `(?s)<a>.*?</a>`, anchored}}))
	}
}

func checkSplits(t *testing.T, p *policy.Policy) {
	pieces := []string{"pin", "PIN", " ", "\n", "\n", "=", "x", "<a>", "</a>", "1234", "é", "token:", "-----BEGIN PRIVATE KEY-----", "-----END PRIVATE KEY-----"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var text, out strings.Builder
		for range random.IntN(30) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		w := p.Redactor(&out)
		for rest := text.String(); rest != ""; {
			n, _ := io.WriteString(w, rest[:min(len(rest), 1+random.IntN(6))])
			rest = rest[n:]
		}
		require.NoError(t, w.Close())
		require.Equal(t, p.Redact(text.String()), out.String(), "%q", text.String())
	}
}

func TestFinishedLinesAreNotHeldBack(t *testing.T) {
	var out strings.Builder
	_, _ = io.WriteString(compile(t, policy.Rules{Secrets: []string{`pin\s*=\s*\S+`}}).Redactor(&out), "pin=1\nspin it\npin =\n")
	assert.Equal(t, "[REDACTED]\nspin it\n", out.String())
}

func TestVastLinesAndSecrets(t *testing.T) {
	sh := shell(t, policy.Rules{Secrets: []string{`pin=\S+`}}, vsh.Config{Limits: vsh.Limits{Output: 4 << 20}})
	assert.Equal(t, strings.Repeat("[REDACTED] ", 50_000), run(t, sh, `printf 'pin=%d ' {1..50000}`).Stdout)
	assert.Equal(t, "a [REDACTED] b", run(t, sh, `printf 'a pin=%0600000d b' 7`).Stdout)
}

func TestSecretsAreRedactedBeforeTheCut(t *testing.T) {
	sh := shell(t, policy.Rules{Secrets: []string{`key-\d{30}`}, Block: []string{"rm"}}, vsh.Config{Limits: vsh.Limits{Output: 40}})
	r := run(t, sh, `printf 'key-%030d' 77; printf '%100s'; printf 'key-%030d' 77 >&2`)
	assert.True(t, strings.HasPrefix(r.Stdout, "[REDACTED] "), r.Stdout)
	assert.Equal(t, "[REDACTED]", r.Stderr)
	assert.Equal(t, "rm [REDACTED]", run(t, sh, `rm key-`+strings.Repeat("7", 30)).Refusal.Command)
}
