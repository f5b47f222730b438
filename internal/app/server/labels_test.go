package server

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh/internal/app/server/store"
	"github.com/vsh/vsh/internal/app/server/store/storetest"
)

// labelled lists the shells that have the labels, a page of one at a time.
func (c client) labelled(labels ...string) (shells []string) {
	query := url.Values{"label": labels, "limit": {"1"}}
	for {
		page := parse[struct {
			Shells []shellInfo
			Next   string
		}](c, c.expect(200, "GET", "/v1/shells?"+query.Encode(), ""))
		for _, shell := range page.Shells {
			shells = append(shells, "/v1/shells/"+shell.ID)
		}
		if page.Next == "" {
			return shells
		}
		query.Set("after", page.Next)
	}
}

func TestShellsAreListedByLabel(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		c := start(t, Config{Store: openStore(t, location)})
		const awkward = `it's "a=b" \ é%`
		first := c.made("/v1/shells", `{"labels": {"user": "ann", "task": "1"}, "readOnly": true}`)
		second := c.made("/v1/shells", string(encode(map[string]any{"labels": store.Labels{"user": "ann", "task": awkward}})))
		c.made("/v1/shells", `{"labels": {"user": "anna"}}`)
		c.as("other").made("/v1/shells", `{"labels": {"user": "ann"}}`)
		c.newShell()
		assert.Equal(t, slices.Sorted(slices.Values([]string{first, second})), c.labelled("user=ann"))
		assert.Equal(t, []string{second}, c.labelled("user=ann", "task="+awkward))
		assert.Empty(t, c.labelled("user="))
		assert.Len(t, c.labelled(), 4)

		fork := c.made(first+"/fork", "")
		other := c.made(first+"/fork", `{"labels": {"task": "2"}}`)
		assert.ElementsMatch(t, []string{first, fork}, c.labelled("task=1"))
		c.expect(204, "PUT", first+"/labels", `{"task": "2"}`)
		c.run(first, "x=1")
		c.expect(204, "DELETE", fork, "")
		assert.Empty(t, c.labelled("task=1"))
		assert.ElementsMatch(t, []string{first, other}, c.labelled("task=2"))
		shown := parse[shellInfo](t, c.expect(200, "GET", first, ""))
		assert.Equal(t, path.Base(first), shown.ID)
		assert.Equal(t, store.Labels{"task": "2"}, shown.Labels)
	})
}

func TestFaultyLabelsAreRefused(t *testing.T) {
	c := start(t, Config{})
	shell := c.newShell()
	for _, labels := range []string{`{"": "a"}`, `{"a=b": "c"}`, `{"a": "\u0000"}`, `{"a": 1}`, `{"a": "` + strings.Repeat("x", 3000) + `"}`} {
		c.expect(400, "PUT", shell+"/labels", labels)
		c.expect(400, "POST", "/v1/shells", `{"labels": `+labels+`}`)
	}
	for _, query := range []string{"label=a", "label=a=1&label=a=2", "label=a=%ff"} {
		c.expect(400, "GET", "/v1/shells?"+query, "")
	}
}

func TestATenantHasGitAndItsOwnNetwork(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write([]byte(r.Header.Get("X-Key")))
	}))
	defer site.Close()
	network := `"network": {"allow": ["` + site.URL + `"], "headers": [{"destination": "` + site.URL + `", "name": "X-Key", "value": "sent"}]}`
	c := start(t, Config{}, entry("acme", network), entry("other"))
	require.Equal(t, "sent?? f\n", c.output(c.newShell(), "curl -s "+site.URL+" | tee f; git init -q; git status -s"))
	other := c.as("other")
	require.NotZero(t, other.run(other.newShell(), "curl -s "+site.URL).ExitCode)
	c.expect(400, "POST", "/v1/shells", `{"network": {"allow": ["`+site.URL+`"]}}`)
}
