package host_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/builtins/curl"
	"github.com/vsh/vsh/builtins/git"
	"github.com/vsh/vsh/builtins/host"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

// fullShell has the jail as the program gives it, beside git and curl.
func fullShell(t testing.TB, config vsh.Config, jail host.Config) *vsh.Shell {
	commands(t, jail)
	door, err := host.New(jail)
	require.NoError(t, err)
	config.Commands = door.Commands()
	config.Loaders = []proc.Loader{door}
	config.Limits.Timeout = 9 * time.Minute
	network, err := curl.Commands(curl.Config{})
	require.NoError(t, err)
	config.Commands["curl"] = network["curl"]
	config.Commands["git"] = git.Command
	sh, err := vsh.New(config)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, sh.Close()) })
	return sh
}

// onHost runs a script with the host's own tools, as the user who has them.
func onHost(t testing.TB, dir, script string) string {
	command := exec.Command("bash", "-ec", script)
	command.Dir = dir
	out, err := command.CombinedOutput()
	require.NoError(t, err, string(out))
	return string(out)
}

// newUser gives the test a home folder with these files. Toolchains that were installed in the real one stay usable.
func newUser(t testing.TB, files map[string]string) string {
	if os.Getenv("RUSTUP_HOME") == "" {
		t.Setenv("RUSTUP_HOME", os.Getenv("HOME")+"/.rustup")
	}
	home := folder(t, files)
	t.Setenv("HOME", home)
	for _, name := range strings.Fields("GOMODCACHE GOPATH CARGO_HOME XDG_CONFIG_HOME npm_config_cache NPM_CONFIG_CACHE") {
		t.Setenv(name, "")
	}
	return home
}

func need(t testing.TB, programs ...string) {
	commands(t, host.Config{Programs: programs})
	if testing.Short() {
		t.Skip("it compiles")
	}
}

func writeModule(t testing.TB, name string) {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	source, err := archive.Create("example.com/greet@v1.0.0/greet.go")
	require.NoError(t, err)
	_, err = source.Write([]byte("package greet\nconst Word = \"hello\"\n"))
	require.NoError(t, errors.Join(err, archive.Close()))
	require.NoError(t, os.WriteFile(name, data.Bytes(), 0o644))
}

const lookForCredentials = `dash -c 'grep -rs hunter2 /run/packages /etc/maven; touch /run/packages/*/x 2> /dev/null && echo changed'`

func TestGoBuildsWithTheUsersModulesAndKeepsItsCache(t *testing.T) {
	need(t, "go", "git")
	const module = "go/pkg/mod/cache/download/example.com/greet/@v/v1.0.0"
	home := newUser(t, map[string]string{module + ".mod": "module example.com/greet\n", "go/pkg/mod/cache/vcs/x/config": "hunter2"})
	writeModule(t, home+"/"+module+".zip")
	dir := folder(t, map[string]string{
		"go.mod":  "module app\n\ngo 1.21\n\nrequire example.com/greet v1.0.0\n",
		"main.go": "package main\nimport \"example.com/greet\"\nfunc main() { println(greet.Word) }\n",
		".env":    "hunter2",
	})
	head := onHost(t, dir, "git init -q; git add .; git -c user.name=D -c user.email=d@e commit -qm x; git rev-parse HEAD")
	config := vsh.Config{Workspace: vfs.Dir(dir), HideSecrets: true}
	jail := host.Config{Programs: []string{"go", "dash"}, Cache: t.TempDir()}

	sh := fullShell(t, config, jail)
	out := output(t, sh, "go mod tidy 2> /dev/null; go build -o app . && ./app 2>&1; go version -m app | grep -o 'revision=.*'; "+lookForCredentials)
	assert.Equal(t, "hello\nrevision="+head, out)
	assert.Equal(t, []vfs.Change{{Path: "app", Kind: vfs.Created}, {Path: "go.sum", Kind: vfs.Created}}, sh.Changes())

	compiled := output(t, fullShell(t, config, jail), "go mod tidy; go build -x -o app . 2>&1 | grep -c '/compile .* -p runtime '")
	assert.Equal(t, "0\n", compiled)
	onHost(t, jail.Cache, "chmod -R u+w .")
}

// crateRegistry serves the crate greet, and returns its address.
func crateRegistry(t testing.TB) string {
	dir := folder(t, map[string]string{
		"greet-1.0.0/Cargo.toml": "[package]\nname = \"greet\"\nversion = \"1.0.0\"\n",
		"greet-1.0.0/src/lib.rs": `pub const WORD: &str = "hello";`,
	})
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	t.Cleanup(server.Close)
	onHost(t, dir, `mkdir -p gr/ee dl/greet/1.0.0; tar czf dl/greet/1.0.0/download greet-1.0.0; echo '{"dl": "`+server.URL+`/dl"}' > config.json
		printf '{"name": "greet", "vers": "1.0.0", "deps": [], "features": {}, "cksum": "%.64s"}\n' "$(sha256sum dl/*/*/*)" > gr/ee/greet`)
	return server.URL
}

func TestCargoBuildsWithTheUsersCratesAndNeverKeepsADiscardedEdit(t *testing.T) {
	need(t, "cargo")
	newUser(t, map[string]string{".cargo/credentials.toml": "[registry]\ntoken = \"hunter2\"\n"})
	t.Setenv("no_proxy", "127.0.0.1")
	dir := folder(t, map[string]string{
		"Cargo.toml":         "[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
		"src/main.rs":        `fn main() { println!("{} old", greet::WORD) }`,
		".cargo/config.toml": "[registries.own]\nindex = \"sparse+" + crateRegistry(t) + "/\"\n",
	})
	if version := onHost(t, dir, "cargo --version"); version < "cargo 1.68" {
		t.Skip("it has no sparse registries: " + version)
	}
	onHost(t, dir, `printf '[dependencies]\ngreet = { version = "1", registry = "own" }\n' >> Cargo.toml; cargo fetch`)
	config := vsh.Config{Workspace: vfs.Dir(dir)}
	jail := host.Config{Programs: []string{"cargo", "dash"}, Cache: t.TempDir()}
	const build = "cargo build -q && target/debug/app; "
	assert.Equal(t, "hello new\n", output(t, fullShell(t, config, jail), "sed -i s/old/new/ src/main.rs; "+build))
	assert.Equal(t, "hello old\n", output(t, fullShell(t, config, jail), build+lookForCredentials))
}

func TestNpmInstallsFromTheUsersCache(t *testing.T) {
	need(t, "npm")
	newUser(t, map[string]string{".npmrc": "//registry.example.com/:_authToken=hunter2\n"})
	source := folder(t, map[string]string{"package.json": `{"name": "greet", "version": "1.0.0"}`, "index.js": `exports.word = "hello"`})
	integrity := onHost(t, source, `npm pack --silent > /dev/null; npm cache add ./greet-1.0.0.tgz
		node -e 'process.stdout.write("sha512-" + crypto.createHash("sha512").update(fs.readFileSync("greet-1.0.0.tgz")).digest("base64"))'`)
	const needs = `"dependencies": {"greet": "1.0.0"}`
	dir := folder(t, map[string]string{
		"package.json": `{"name": "app", ` + needs + `, "scripts": {"test": "node -p 'require(\"greet\").word'"}}`,
		"package-lock.json": `{"lockfileVersion": 3, "packages": {"": {` + needs + `}, "node_modules/greet": {"version": "1.0.0",
			"resolved": "https://registry.example.com/greet/-/greet-1.0.0.tgz", "integrity": "` + integrity + `"}}}`,
	})
	sh := fullShell(t, vsh.Config{Workspace: vfs.Dir(dir)}, host.Config{Programs: []string{"npm", "dash"}})
	assert.Equal(t, "hello\n", output(t, sh, "npm ci --silent && npm test --silent; "+lookForCredentials))
}

func TestMavenResolvesFromTheUsersRepositoryAndJavaRuns(t *testing.T) {
	need(t, "mvn", "javac")
	const coordinates = "<groupId>com.example</groupId><artifactId>parent</artifactId><version>1</version>"
	const start = "<project><modelVersion>4.0.0</modelVersion>"
	newUser(t, map[string]string{
		".m2/settings.xml": "hunter2",
		".m2/repository/com/example/parent/1/parent-1.pom": start + coordinates + "<packaging>pom</packaging></project>",
	})
	dir := folder(t, map[string]string{
		"pom.xml":  start + "<parent>" + coordinates + "<relativePath/></parent><artifactId>app</artifactId></project>",
		"App.java": `class App { public static void main(String[] a) { System.out.println(new java.security.SecureRandom().nextInt(1)); } }`,
	})
	sh := fullShell(t, vsh.Config{Workspace: vfs.Dir(dir)}, host.Config{Programs: []string{"mvn", "javac", "java", "dash"}})
	out := output(t, sh, "mvn -B validate 2>&1 | grep 'BUILD\\|ERROR'; javac -d out App.java && java -cp out App; "+lookForCredentials)
	assert.Equal(t, "[INFO] BUILD SUCCESS\n0\n", out)
}

func TestMakeAndGccBuildAProgramThatRuns(t *testing.T) {
	need(t, "make", "gcc")
	dir := folder(t, map[string]string{
		"Makefile": "app: app.c\n\tgcc -o app app.c\n",
		"app.c":    "#include <stdio.h>\nint main(int n, char **a) { puts(fopen(\".env\", \"r\") ? \"found\" : a[1]); return 3; }\n",
		".env":     "hunter2",
	})
	sh := fullShell(t, vsh.Config{Workspace: vfs.Dir(dir), Ignore: []string{".env"}}, host.Config{Programs: []string{"make"}})
	assert.Equal(t, "hello\n3\n", output(t, sh, "make -s && ./app hello; echo $?"))
}

func TestPythonWorksWhereverItIsInstalled(t *testing.T) {
	need(t, "python3")
	files := map[string]string{"lib.py": "", "test_lib.py": "import unittest, lib\nclass T(unittest.TestCase):\n def test(self): pass\n"}
	dir := folder(t, files)
	const script = "python3 -m unittest 2>&1 | tail -1"
	sh := fullShell(t, vsh.Config{Workspace: vfs.Dir(dir)}, host.Config{Programs: []string{"python3"}})
	assert.Equal(t, "OK\n", output(t, sh, script))
	assert.Empty(t, sh.Changes())

	for _, venv := range []string{dir + "/.venv", t.TempDir() + "/venv"} {
		onHost(t, dir, "python3 -m venv --without-pip "+venv+"; cd "+venv+"/lib/python*/site-packages; echo 'print(1)' > installed.py")
		sh := fullShell(t, vsh.Config{Workspace: vfs.Dir(dir)}, host.Config{Programs: []string{venv + "/bin/python3"}})
		assert.Equal(t, "1\n", output(t, sh, "python3 -m installed"), venv)
	}
}

func TestALoneProgramBringsNoneOfItsNeighbours(t *testing.T) {
	home := newUser(t, map[string]string{"bin/tool": "#!/bin/sh\nfind /run/host -type f -name '[a-z]*' | sed 's,.*/,,'\n", "lib/private": ""})
	require.NoError(t, os.Chmod(home+"/bin/tool", 0o755))
	assert.Equal(t, "tool\n", output(t, fullShell(t, vsh.Config{}, host.Config{Programs: []string{home + "/bin/tool"}}), "tool"))

	// A script could have made this link.
	dir := t.TempDir()
	require.NoError(t, os.Symlink(home+"/bin/tool", dir+"/link"))
	sh := fullShell(t, vsh.Config{Workspace: vfs.Dir(dir)}, host.Config{Programs: []string{dir + "/link", "dash"}})
	assert.Empty(t, output(t, sh, "dash -c 'find /run/host -type f' 2> /dev/null"))
}

func TestProgramsThatCallGitGetTheShells(t *testing.T) {
	need(t, "git")
	dir := folder(t, map[string]string{"a": "1\n", ".env": "hunter2"})
	onHost(t, dir, "git init -q; git config user.name D; git config user.email d@e; git add .; git commit -qm first")
	sh := fullShell(t, vsh.Config{Workspace: vfs.Dir(dir), Ignore: []string{".env"}}, host.Config{Programs: []string{"dash"}})
	out := output(t, sh, `dash -c 'echo 2 > a; git status -s; echo second | git commit -qa -F -; git checkout -q HEAD~ a; cat a
		git show HEAD:.env 2> /dev/null; echo $?; /usr/bin/git show HEAD:.env 2> /dev/null'; git log --format=%s; ls -A /tmp`)
	assert.Equal(t, " M a\n1\n128\nsecond\nfirst\n", out)
}

func TestAServerIsReachedFromOtherCallsAndByCurl(t *testing.T) {
	need(t, "python3")
	hosts, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { _ = hosts.Close() }()
	sh := fullShell(t, vsh.Config{}, host.Config{Programs: []string{"python3"}})
	output(t, sh, `seq 300000 > big; python3 -m http.server 8123 &> /dev/null & until curl -sI localhost:8123 > /dev/null; do sleep .05; done`)
	const fetch = `python3 -c 'import sys, urllib.request as u; sys.stdout.buffer.write(u.urlopen(sys.argv[1], timeout=20).read())' `
	assert.Equal(t, "same\nsame\n", output(t, sh,
		`curl -s localhost:8123/big | cmp - big && echo same; `+fetch+`http://127.0.0.1:8123/big | cmp - big && echo same`))
	assert.Contains(t, output(t, sh, fetch+fmt.Sprintf("http://%s", hosts.Addr())), "Connection refused")
	assert.Equal(t, "7\n", output(t, sh, "kill $!; wait; curl -s localhost:8123; echo $?"))
}

// BenchmarkSecondGoTest gives the time of go test after an edit, with warm caches, as a ratio to the host's.
func BenchmarkSecondGoTest(b *testing.B) {
	dir := folder(b, map[string]string{"go.mod": "module m\n", "m_test.go": "package m\nimport \"testing\"\nfunc TestM(*testing.T) {}\n"})
	const script = "echo \"const _ = $RANDOM$RANDOM\" > /tmp/edit; { echo package m; cat /tmp/edit; } > m.go; go test"
	direct := strings.ReplaceAll(script, "/tmp/edit", b.TempDir()+"/edit")
	jail := host.Config{Programs: []string{"go"}, Cache: b.TempDir()}
	onHost(b, dir, direct)
	output(b, fullShell(b, vsh.Config{Workspace: vfs.Dir(dir)}, jail), script)
	var onTheHost, inTheJail time.Duration
	for b.Loop() {
		start := time.Now()
		onHost(b, dir, direct)
		onTheHost += time.Since(start)
		start = time.Now()
		require.Contains(b, output(b, fullShell(b, vsh.Config{Workspace: vfs.Dir(dir)}, jail), script), "PASS")
		inTheJail += time.Since(start)
	}
	b.ReportMetric(float64(inTheJail)/float64(onTheHost), "jail/host")
}
