package vsh_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/vfs"
)

// readable returns the files that a script finds, from the workspace and from /m.
func readable(t *testing.T, config vsh.Config) []string {
	result := run(t, newShell(t, config), `find . /m -type f 2>/dev/null | sed 's,^\./,,' | LC_ALL=C sort`)
	return strings.Split(strings.TrimSpace(result.Stdout), "\n")
}

func TestPatternsHoldAsPeopleWriteThem(t *testing.T) {
	const decomposed = "re\u0301sume\u0301"
	files := map[string]string{"link": "-> conf"}
	all := []string{"a,b", "conf/db.json", "conf/x.key", "my notes", "notes", decomposed, "tls.pem", "{x,y}"}
	for _, name := range all {
		files[name] = ""
	}
	dir := folder(t, files)
	t.Setenv("HOME", filepath.Dir(dir))
	t.Chdir(filepath.Dir(dir))
	base := filepath.Base(dir)
	for hidden, spellings := range map[string][]string{
		"conf/db.json": {
			"./conf/db.json", "/workspace/conf/db.json", dir + "/conf/db.json", "~/" + base + "/conf/db.json", "$HOME/" + base + "/conf/*.json",
			base + "/conf/db.json", "../" + base + "/conf/db.json", " db.json\r", "\ufeffdb.json", `"db.json"`, `conf\db.json`, `.\conf\*.json`,
			"link/db.json", "l*/db.json", "conf//db.json", "Read(./conf/db.json)", "db.json # the database",
		},
		"conf/db.json|conf/x.key": {"link", "/workspace/conf/", `conf\`, "link/**"},
		"conf/x.key|tls.pem":      {"*.key,*.pem", "*.key, *.pem", "*.key *.pem", "*.key;*.pem", "*.{key,pem}", "'*.key' '*.pem'", "*.key\n*.pem"},
		decomposed:                {"r\u00e9sum\u00e9", decomposed, "r\u00e9s*"},
		"my notes":                {"my notes", `my\ notes`, "'my notes'"},
		"a,b":                     {"a,b", `a\,b`},
		"{x,y}":                   {"{x,y}", `\{x,y\}`},
	} {
		for _, pattern := range spellings {
			seen := readable(t, vsh.Config{Workspace: vfs.Dir(dir), Ignore: []string{pattern}})
			assert.ElementsMatch(t, all, append(seen, strings.Split(hidden, "|")...), "%q", pattern)
		}
	}
}

func TestAPatternThatCannotHoldIsRefused(t *testing.T) {
	for pattern, advice := range map[string]string{
		"": "empty", " ": "empty", "''": "empty", "!": "empty", "# x": `write \#`, `^\.env$`: "regular expression",
		"${workspaceFolder}/.env": "not expanded", `[".env"]`: "array", "a, !b": "of its own", " !a": "first character",
		"{!a,b}": "first character", "../elsewhere/x": "can match nothing", "[a": "not closed", strings.Repeat("{a,b}", 30): "more than",
	} {
		_, err := vsh.New(vsh.Config{Workspace: vfs.Dir(t.TempDir()), Ignore: []string{pattern}})
		assert.ErrorContains(t, err, advice, "%q", pattern)
	}
}

func TestPatternsCoverMounts(t *testing.T) {
	dir := folder(t, map[string]string{"a": "", "conf/.env": "", "conf/key": "", "conf/b": ""})
	for _, pattern := range []string{"conf/key", "/m/key", dir + "/conf/key"} {
		seen := readable(t, vsh.Config{
			Workspace: vfs.Dir(dir), Ignore: []string{".env", pattern},
			Mounts: []vfs.Mount{{Path: "/m", Source: vfs.Dir(dir + "/conf")}},
		})
		assert.NotContains(t, seen, "/m/key", pattern)
		assert.NotContains(t, seen, "/m/.env", pattern)
		assert.Contains(t, seen, "/m/b", pattern)
	}
}

func TestAnIgnoreFileMeansWhatItDoesToGit(t *testing.T) {
	dir := folder(t, map[string]string{"a.py": "", "a.py,cover": "", "Folder": "", "Trash Folder/x": "", ".env": "", "k.pem": "", "ok.pem": ""})
	patterns := vfs.IgnoreLines("\ufeff# comment\r\n\r\n*.py,cover\r\nTrash Folder\r\n  .env, *.pem # keys\r\n!ok.pem")
	assert.Equal(t, []string{"Folder", "a.py", "ok.pem"}, readable(t, vsh.Config{Workspace: vfs.Dir(dir), Ignore: patterns}))
}

func TestSecretsAreHiddenAndTheirLikesAreNot(t *testing.T) {
	secrets := strings.Fields(`.env app/.env.production .env.local prod.env .envrc .ENV id_rsa keys/id_ed25519 tls.key example.com.key
		privkey.pem server.pem .netrc .git-credentials .aws/credentials .kube/config home/.ssh/work service-account.json terraform.tfstate
		vars/live`)
	others := strings.Fields(`.env.example .env.local.sample .env.template example.env .environment id_rsa.pub cacert.pem fullchain.pem
		.aws/config .ssh/known_hosts node_modules/x/test.key venv/.env/pyvenv.cfg env.py keys.go test_rsa.py`)
	files := map[string]string{".env.staging": "-> vars/live"}
	for _, name := range append(secrets, others...) {
		files[name] = "hunter2"
	}
	dir := folder(t, files)
	assert.ElementsMatch(t, others, readable(t, vsh.Config{Workspace: vfs.Dir(dir), HideSecrets: true}))
	lifted := readable(t, vsh.Config{Workspace: vfs.Dir(dir), HideSecrets: true, Ignore: []string{"!*.key"}})
	assert.ElementsMatch(t, append(others, "tls.key", "example.com.key"), lifted)
}

func TestAScriptMayCreateASecretButNotReplaceOne(t *testing.T) {
	dir := folder(t, map[string]string{".env.example": "KEY=\n", "app/.env": "KEY=hunter2\n"})
	sh := newShell(t, vsh.Config{Workspace: vfs.Dir(dir), HideSecrets: true, WriteThrough: true})
	for _, script := range []string{"cat app/.env", "cp .env.example app/.env", "cp .env.example x; mv x app/.env", "rm app/.env", "mv app b"} {
		result := run(t, sh, script)
		assert.NotZero(t, result.ExitCode, script)
		assert.Contains(t, result.Stderr, "--ignore '!app/.env', or all such files with --show-secrets", script)
	}
	assert.Equal(t, "KEY=hunter2\n", contents(t, os.DirFS(dir))["app/.env"])

	assert.Empty(t, run(t, sh, "cp .env.example .env").Stderr)
	assert.Equal(t, "KEY=\nPORT=1\n", run(t, sh, "echo PORT=1 >> .env; cat .env").Stdout)
	require.NoError(t, os.WriteFile(dir+"/.env", []byte("KEY=hunter2 from the user\n"), 0o644))
	assert.NotContains(t, run(t, sh, "cat .env").Stdout, "hunter2")
}

func TestPasswordsInGitsSettingsAreHiddenAndKept(t *testing.T) {
	dir := t.TempDir()
	realGit(t, dir, `git init -q; git remote add origin https://dev:hunter2@example.com/a.git
		git remote add other https://hunter2hunter2hunter2hunter2@example.com/b.git
		git config http.https://example.com/.extraheader 'Authorization: basic hunter2'`)
	sh := gitShell(t, dir, vsh.Config{HideSecrets: true})
	result := run(t, sh, "git config user.name Agent; git remote -v; git config -l; cat .git/config")
	assert.Contains(t, result.Stdout, "https://dev:*******@example.com/a.git")
	assert.NotContains(t, result.Stdout, "hunter2")
	var saved strings.Builder
	_, err := sh.Save(&saved)
	require.NoError(t, err)

	// The person who reviews and commits has no rules of their own.
	reviewer, err := vsh.Load(strings.NewReader(saved.String()), vsh.Config{Workspace: vfs.Dir(dir)})
	require.NoError(t, err)
	defer func() { _ = reviewer.Close() }()
	report, err := reviewer.Commit()
	require.NoError(t, err)
	assert.Empty(t, report.HeldBack)
	assert.Equal(t, "Agent\nhttps://dev:hunter2@example.com/a.git\n0\n",
		realGit(t, dir, `git config user.name; git remote get-url origin; grep -c '\*\*' .git/config || :`))
}

func TestMovingGitsSettingsDoesNotUncoverAPassword(t *testing.T) {
	for _, script := range []string{"mv .git/config x", "ln .git/config x", "cp .git/config x"} {
		dir := t.TempDir()
		realGit(t, dir, "git init -q; git remote add origin https://dev:hunter2@example.com/a.git")
		sh := gitShell(t, dir, vsh.Config{HideSecrets: true, WriteThrough: true})
		run(t, sh, script)
		assert.Contains(t, run(t, sh, "cat x").Stdout, "dev:*******@", script)
	}
}
