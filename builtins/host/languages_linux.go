package host

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// packagesDir is where the jail finds the user's package caches, read-only.
const packagesDir = "/run/packages"

// A packageCache is a folder of packages that the user has downloaded. None has credentials:
// those lie beside it, in files that the jail is not shown.
type packageCache struct {
	source string // on the host
	name   string // in packagesDir
	// linkedAt is a folder in the jail's cache that gets a link to each file, for a tool that can
	// read packages only from where it also writes them.
	linkedAt string
	copies   bool // the tool appends to the files, so they are copied instead
}

func (t *toolchains) offer(c packageCache) {
	for _, other := range t.packages {
		if other.name == c.name {
			return
		}
	}
	if exists(c.source) {
		t.packages = append(t.packages, c)
	}
}

// addLanguage adds what a language's tools need besides their own installation.
func (t *toolchains) addLanguage(name, program string) {
	switch strings.TrimRight(name, "0123456789.") {
	case "go":
		t.addGo(program)
	case "cargo", "rustc":
		t.addRust(program)
	case "npm", "npx":
		t.addNpm(program)
	case "mvn":
		t.addMaven(program)
	case "gradle":
		t.addJava()
		t.vars["GRADLE_USER_HOME"] = cache + "/gradle"
	case "python", "pip", "pytest":
		t.addPython(program)
	}
}

// settingIn returns the value of the last line NAME=VALUE in some files.
func settingIn(name string, files ...string) (value string) {
	for _, file := range files {
		for line := range strings.Lines(readText(file)) {
			if key, rest, ok := strings.Cut(line, "="); ok && strings.TrimSpace(key) == name {
				value = strings.TrimSpace(rest)
			}
		}
	}
	return value
}

// withoutUser drops the credentials from an address.
func withoutUser(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	u.User = nil
	return u.String()
}

// addGo serves the user's modules as a proxy, which the download folder of a module cache is.
func (t *toolchains) addGo(program string) {
	configDir, _ := os.UserConfigDir()
	setting := func(name string) string { return cmp.Or(os.Getenv(name), settingIn(name, configDir+"/go/env")) }
	firstPath, _, _ := strings.Cut(cmp.Or(setting("GOPATH"), t.home+"/go"), ":")
	t.offer(packageCache{source: cmp.Or(setting("GOMODCACHE"), firstPath+"/pkg/mod") + "/cache/download", name: "go"})
	t.vars["GOPATH"] = cache + "/go"
	t.vars["GOPROXY"] = "file://" + packagesDir + "/go"
	if t.network {
		root := filepath.Dir(filepath.Dir(realPath(program)))
		t.vars["GOPROXY"] += "," + cmp.Or(settingIn("GOPROXY", root+"/go.env"), "direct")
	} else {
		t.vars["GOSUMDB"] = "off" // go.sum is still checked
	}
}

func (t *toolchains) addRust(program string) {
	if dir := filepath.Dir(program); exists(dir + "/rustup") {
		rustup := cmp.Or(os.Getenv("RUSTUP_HOME"), t.home+"/.rustup")
		t.show(dir)
		t.show(rustup)
		t.hostVars["RUSTUP_HOME"] = rustup
	}
	t.addCompanion("rustc")
	registry := cmp.Or(os.Getenv("CARGO_HOME"), t.home+"/.cargo") + "/registry"
	t.offer(packageCache{source: registry + "/cache", name: "cargo-crates", linkedAt: "cargo/registry/cache"})
	t.offer(packageCache{source: registry + "/index", name: "cargo-index", linkedAt: "cargo/registry/index"})
	t.vars["CARGO_HOME"] = cache + "/cargo"
	t.vars["CARGO_BUILD_BUILD_DIR"] = cache + "/cargo/build/{workspace-path-hash}"
	t.watchesTimes = true
	if !t.network {
		t.vars["CARGO_NET_OFFLINE"] = "true"
	}
}

func (t *toolchains) addNpm(program string) {
	node := t.addCompanion("node")
	for _, tool := range []string{program, realPath(node)} {
		t.masks[filepath.Dir(filepath.Dir(tool))+"/etc/npmrc"] = ""
	}
	setting := func(name string) string {
		return cmp.Or(os.Getenv("npm_config_"+name), os.Getenv("NPM_CONFIG_"+strings.ToUpper(name)), settingIn(name, t.home+"/.npmrc"))
	}
	store := cmp.Or(setting("cache"), t.home+"/.npm") + "/_cacache"
	t.offer(packageCache{source: store + "/content-v2", name: "npm-content", linkedAt: "npm/_cacache/content-v2"})
	t.offer(packageCache{source: store + "/index-v5", name: "npm-index", linkedAt: "npm/_cacache/index-v5", copies: true})
	t.vars["npm_config_cache"] = cache + "/npm"
	t.vars["npm_config_update_notifier"] = "false"
	if registry := withoutUser(setting("registry")); registry != "" { // the cache knows packages by their addresses
		t.vars["npm_config_registry"] = registry
	}
	if !t.network {
		t.vars["npm_config_offline"] = "true"
	}
}

func (t *toolchains) addJava() {
	if home := os.Getenv("JAVA_HOME"); home != "" && t.addCompanion(home+"/bin/java") != "" {
		t.hostVars["JAVA_HOME"] = home
	} else {
		t.addCompanion("java")
	}
}

// mavenSettings stand in for those of the installation, which may hold passwords. The user's
// local repository serves as a remote one, ahead of all others.
const mavenSettings = `<settings>
  <localRepository>` + cache + `/maven</localRepository>
  <profiles><profile>
    <id>host</id>
    <repositories><repository>` + mavenRepository + `</repository></repositories>
    <pluginRepositories><pluginRepository>` + mavenRepository + `</pluginRepository></pluginRepositories>
  </profile></profiles>
  <activeProfiles><activeProfile>host</activeProfile></activeProfiles>
</settings>
`

const mavenRepository = `<id>host</id><url>file://` + packagesDir + `/maven</url>` +
	`<releases><checksumPolicy>ignore</checksumPolicy><updatePolicy>always</updatePolicy></releases>` +
	`<snapshots><checksumPolicy>ignore</checksumPolicy><updatePolicy>always</updatePolicy></snapshots>`

func (t *toolchains) addMaven(program string) {
	t.addJava()
	settings := realPath(filepath.Dir(filepath.Dir(realPath(program))) + "/conf/settings.xml")
	t.show(filepath.Dir(settings))
	t.masks[settings] = mavenSettings
	t.masks[filepath.Dir(settings)+"/settings-security.xml"] = ""
	t.offer(packageCache{source: t.home + "/.m2/repository", name: "maven"})
	t.vars["MAVEN_OPTS"] = "-Daether.offline.protocols=file"
}

func (t *toolchains) addPython(program string) {
	prefix := filepath.Dir(filepath.Dir(program))
	t.masks[prefix+"/pip.conf"] = ""
	userBase := cmp.Or(os.Getenv("PYTHONUSERBASE"), t.home+"/.local")
	userPackages, _ := filepath.Glob(userBase + "/lib/python*/site-packages")
	for _, dir := range userPackages {
		t.show(dir)
		t.hostVars["PYTHONUSERBASE"] = userBase
	}
	t.vars["PYTHONPYCACHEPREFIX"] = cache + "/python"
}
