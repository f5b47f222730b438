package host

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// toolchains is what the jail needs of the host for the allowed programs to work. It is found from
// files and variables alone. Asking a program would run it unconfined, and it may lie in the workspace.
type toolchains struct {
	home    string
	network bool

	folders  []installation    // installations outside the system's folders, or single programs
	path     []string          // the folders of the programs, for those that start each other
	hostVars map[string]string // variables whose values are paths of the host
	vars     map[string]string
	masks    map[string]string // files that may hold credentials, and the text that stands in for each
	packages []packageCache
	// watchesTimes is set for a tool that keeps builds in the cache, and misses a source that has become older.
	watchesTimes bool

	added  map[string]string // by the name that was asked for
	adding string            // the program whose files are being followed
}

// An installation is a folder or a file to show.
type installation struct {
	path string
	// foundBy is the program whose links led to it. If that lies in the workspace, a script may have chosen them.
	foundBy string
}

func newToolchains(network bool) toolchains {
	home, _ := os.UserHomeDir() // without one, the user has no caches
	return toolchains{
		home: home, network: network,
		hostVars: map[string]string{}, vars: map[string]string{}, masks: map[string]string{}, added: map[string]string{},
	}
}

// add makes room in the jail for a program, and returns the path to start it by.
func (t *toolchains) add(name string) (string, error) {
	if program := t.added[name]; program != "" {
		return program, nil
	}
	found, err := exec.LookPath(name)
	if err != nil {
		return "", errors.Unwrap(err)
	}
	found, err = filepath.Abs(found)
	if err != nil {
		return "", err
	}
	outer := t.adding
	t.adding = found
	defer func() { t.adding = outer }()
	program := t.behindShim(found)
	t.added[name] = program
	t.showProgram(program)
	if dir := filepath.Dir(program); dir != "/usr/bin" && dir != "/bin" && !slices.Contains(t.path, dir) {
		t.path = append(t.path, dir)
	}
	t.addInterpreter(program)
	t.addLanguage(filepath.Base(name), program)
	return program, nil
}

// addCompanion adds a program that another starts, if the host has it.
func (t *toolchains) addCompanion(name string) string {
	program, _ := t.add(name) // the one that needs it will say that it is missing
	return program
}

func realPath(name string) string {
	target, err := filepath.EvalSymlinks(name)
	if err != nil {
		return name
	}
	return target
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

func readText(name string) string {
	data, _ := os.ReadFile(name) // a missing file says nothing
	return string(data)
}

// show adds a file or folder, if it exists and the jail does not have it anyway.
func (t *toolchains) show(name string) { t.showFoundBy(name, t.adding) }

func (t *toolchains) showFoundBy(name, program string) {
	if exists(name) && !withinAny(name, append(systemFolders(), "/usr", "/etc/alternatives")) {
		t.folders = append(t.folders, installation{name, program})
		slices.SortFunc(t.folders, func(a, b installation) int { return strings.Compare(a.path, b.path) }) // outer ones first
	}
}

// showProgram shows the installation of a program, and of each link on the way to it.
func (t *toolchains) showProgram(program string) {
	const mostLinks = 40
	foundBy := t.adding
	if pythonName().MatchString(filepath.Base(realPath(program))) { // a virtual environment in the workspace leads to one
		foundBy = ""
	}
	for range mostLinks {
		t.showFoundBy(t.installationOf(program), foundBy)
		target, err := os.Readlink(program)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(program), target)
		}
		program = target
	}
	t.showFoundBy(t.installationOf(realPath(program)), foundBy)
}

func pythonName() *regexp.Regexp { return regexp.MustCompile(`^(python|pypy)[0-9.]*t?$`) }

// installationOf returns the folder above a program's bin. Where that holds a person's other files too, it is only the program.
func (t *toolchains) installationOf(program string) string {
	if within(program, "/nix/store") {
		return "/nix/store"
	}
	dir := filepath.Dir(program)
	prefix := filepath.Dir(dir)
	isPersonal := within(t.home, prefix) || prefix == t.home+"/.local" || prefix == "/opt" || filepath.Base(prefix) == ".cargo"
	hasLibraries := slices.ContainsFunc([]string{"lib", "lib64", "libexec", "pkg/tool", "share", "node_modules", "package.json"},
		func(name string) bool { return exists(filepath.Join(prefix, name)) })
	if filepath.Base(dir) != "bin" || isPersonal || !hasLibraries || exists(prefix+"/.git") && !exists(prefix+"/Cellar") {
		return program
	}
	return prefix
}

// behindShim deals with a version manager's stand-in for a program.
func (t *toolchains) behindShim(program string) string {
	dir := filepath.Dir(program)
	root, name := filepath.Dir(dir), filepath.Base(program)
	if filepath.Base(dir) != "shims" {
		return program
	}
	if exists(root + "/versions") { // pyenv, rbenv and their kin choose in the jail, by the project's files
		t.show(root)
		manager := strings.TrimPrefix(filepath.Base(root), ".")
		t.addCompanion(manager)
		if variable := strings.ToUpper(manager) + "_VERSION"; os.Getenv(variable) != "" {
			t.vars[variable] = os.Getenv(variable)
		}
		return program
	}
	// Of what asdf or mise has installed, take the version that the user's settings name.
	direct, _ := filepath.Glob(root + "/installs/*/*/bin/" + name)
	nested, _ := filepath.Glob(root + "/installs/*/*/*/bin/" + name)
	chosen := strings.FieldsFunc(readText(t.home+"/.tool-versions")+readText(t.home+"/.config/mise/config.toml"),
		func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'=", r) })
	for _, candidate := range append(direct, nested...) {
		program = candidate
		if version := strings.Split(candidate[len(root):], "/")[3]; slices.Contains(chosen, version) {
			break
		}
	}
	return program
}

// addInterpreter adds the program that a script names after #!.
func (t *toolchains) addInterpreter(script string) {
	file, err := os.Open(script)
	if err != nil {
		return
	}
	defer closeAll(file)
	head := make([]byte, 256)
	n, _ := file.Read(head)
	line, _, _ := strings.Cut(string(head[:n]), "\n")
	line, isScript := strings.CutPrefix(line, "#!")
	words := strings.Fields(line)
	if !isScript || len(words) == 0 {
		return
	}
	interpreter := filepath.Base(words[0])
	if interpreter == "env" {
		interpreter = filepath.Base(words[len(words)-1])
	}
	switch sibling := filepath.Join(filepath.Dir(script), interpreter); {
	case interpreter != "node" && !strings.HasPrefix(interpreter, "python"):
	case exists(sibling):
		t.addCompanion(sibling)
	default:
		t.addCompanion(interpreter)
	}
}
