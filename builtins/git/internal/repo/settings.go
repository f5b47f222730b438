package repo

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/kernel/hostgit"
	"github.com/vsh/vsh/internal/text/gitformat"
)

// Settings are what a git process is given besides the sandbox's own files.
type Settings struct {
	Host      *hostgit.User // nil if the host's were not read; only what shared accepts of them reaches a script
	Overrides []Setting     // from the command line
}

// sharedSettings are the host's that change what is stored. None names a program or holds a credential.
const sharedSettings = ` user.name user.email user.useconfigonly author.name author.email committer.name committer.email
	core.autocrlf core.eol core.safecrlf core.excludesfile core.attributesfile core.commentchar core.ignorecase core.usereplacerefs
	init.defaultbranch clone.defaultremotename commit.cleanup commit.gpgsign tag.gpgsign tag.forcesignannotated i18n.commitencoding
	merge.ff merge.conflictstyle merge.log merge.renormalize merge.renames merge.directoryrenames merge.autostash merge.verifysignatures
	pull.ff pull.rebase push.default push.autosetupremote push.followtags fetch.prune branch.autosetupmerge branch.autosetuprebase
	rebase.autosquash rebase.autostash rebase.updaterefs apply.whitespace gc.pruneexpire diff.algorithm diff.renames `

// hostProgram stands for a command of the host's, which scripts can neither see nor run.
const hostProgram = "(a program of the host)"

// shared returns a setting of the host as the sandbox gets it.
func shared(s Setting) (Setting, bool) {
	section, _, _ := strings.Cut(s.Key, ".")
	switch kind := section + "." + s.Key[strings.LastIndexByte(s.Key, '.')+1:]; kind {
	case "filter.clean", "filter.smudge", "filter.process", "merge.driver":
		if s.Value != "" && s.Value != "true" && s.Value != "cat" {
			s.Value = hostProgram
		}
		return s, true
	case "diff.xfuncname":
		return s, true
	}
	return s, slices.Contains(strings.Fields(sharedSettings), s.Key)
}

// UserPath expands a leading ~ of a setting.
func (r *Repo) UserPath(name string) string {
	if strings.HasPrefix(name, "~/") {
		return r.Getenv("HOME") + name[1:]
	}
	return name
}

func (r *Repo) userFile(name string) string {
	return cmp.Or(r.Getenv("XDG_CONFIG_HOME"), r.Getenv("HOME")+"/.config") + "/git/" + name
}

// GlobalConfig returns the path of the user's settings.
func (r *Repo) GlobalConfig() string {
	return cmp.Or(r.Getenv("GIT_CONFIG_GLOBAL"), r.Getenv("HOME")+"/.gitconfig")
}

// readSettings reads all files of settings, the weakest first.
func (r *Repo) readSettings() {
	r.Config = slices.Concat(r.ReadHostConfig("system"), r.ReadHostConfig("global"))
	if r.Getenv("GIT_CONFIG_GLOBAL") == "" {
		r.Config = append(r.Config, r.ReadConfig(r.userFile("config"), "global")...)
	}
	r.Config = append(r.Config, r.ReadConfig(r.GlobalConfig(), "global")...)
	if r.Dir != "" {
		r.Config = append(r.Config, r.ReadConfig(r.Path("config"), "local")...)
	}
	if r.Dir != "" && r.hasOwnSettings() {
		r.Config = append(r.Config, r.ReadConfig(r.Dir+"/config.worktree", "worktree")...)
	}
	for i := range min(Number(r.Getenv("GIT_CONFIG_COUNT")), len(r.Env)) {
		key := CanonicalKey(r.Getenv("GIT_CONFIG_KEY_" + strconv.Itoa(i)))
		r.Config = append(r.Config, Setting{Key: key, Value: r.Getenv("GIT_CONFIG_VALUE_" + strconv.Itoa(i)), Scope: "command"})
	}
	r.Config = append(r.Config, r.given.Overrides...)
}

// hasOwnSettings reports whether each work tree has a file of settings besides the repository's.
func (r *Repo) hasOwnSettings() bool { return r.Config.Bool("extensions.worktreeconfig", false) }

// ReadConfig returns the settings of a file and of those that it includes.
func (r *Repo) ReadConfig(file, scope string) (all Config) {
	in := r.includes()
	in.Home = r.Getenv("HOME")
	in.Read = func(file string) string {
		text, _ := r.ReadAt(r.InSandbox(file))
		return text
	}
	var settings []gitformat.FileSetting
	if fault := Try(func() { settings = in.Expand(r.Meter, file) }); fault != "" {
		Fatalf("%s", strings.Replace(string(fault), " "+r.Root+"/", " ", 1))
	}
	for _, s := range settings {
		all = append(all, Setting{Key: s.Key, Value: s.Value, Bare: s.Bare, File: s.File, Scope: scope})
	}
	return all
}

// ReadHostConfig returns what the sandbox gets of the host's "system" or "global" settings.
func (r *Repo) ReadHostConfig(scope string) (all Config) {
	host := r.given.Host
	if host == nil {
		return nil
	}
	files := host.Global
	isTurnedOff := r.Getenv("GIT_CONFIG_GLOBAL") != ""
	if scope == "system" {
		files = host.System
		isTurnedOff = r.Getenv("GIT_CONFIG_SYSTEM") != "" || r.Getenv("GIT_CONFIG_NOSYSTEM") != ""
	}
	if isTurnedOff {
		return nil
	}
	in := r.includes()
	in.Home = host.Home
	in.Read = func(file string) string { return host.Files[file] }
	for _, file := range files {
		for _, s := range in.Expand(r.Meter, file) {
			if setting, ok := shared(Setting{Key: s.Key, Value: s.Value, Bare: s.Bare, Scope: scope, OfHost: true}); ok {
				all = append(all, setting)
			}
		}
	}
	return all
}

func (r *Repo) includes() gitformat.Includes {
	in := gitformat.Includes{Branch: r.branchByHead, RemoteURLs: r.remoteURLs}
	if r.Dir != "" {
		in.GitDirs = []string{r.Dir}
		if m := r.mountOf(r.Dir); m.HostDir != "" {
			in.GitDirs = append(in.GitDirs, strings.ReplaceAll(m.HostDir, `\`, "/")+r.Dir[len(m.Path):])
		}
	}
	return in
}

func (r *Repo) branchByHead() string {
	head, _ := r.ReadAt(r.Dir + "/HEAD")
	if branch, ok := strings.CutPrefix(strings.TrimSpace(head), "ref: refs/heads/"); ok && r.Dir != "" {
		return branch
	}
	return ""
}

func (r *Repo) remoteURLs() (urls []string) {
	for _, s := range r.ownSettings() {
		if strings.HasPrefix(s.Key, "remote.") && strings.HasSuffix(s.Key, ".url") {
			urls = append(urls, s.Value)
		}
	}
	return urls
}

// ownSettings returns those of the repository's file alone.
func (r *Repo) ownSettings() Config {
	if r.Dir == "" {
		return nil
	}
	text, _ := r.ReadAt(r.Path("config"))
	return r.parseConfig(r.Path("config"), text)
}

// userRules returns the user's "ignore" or "attributes" file, wherever a setting puts it, and its name.
func (r *Repo) userRules(key, usual string) (name, text string) {
	s, isSet := r.Config.Lookup(key)
	host := r.given.Host
	if s.OfHost {
		return s.Value, host.Files[gitformat.Includes{Home: host.Home}.Path(s.Value, host.Home)]
	}
	name = r.userFile(usual)
	if isSet {
		name = r.UserPath(s.Value)
	}
	text, found := r.ReadAt(r.linkTarget(r.Root, name))
	if !found && !isSet && host != nil {
		text = host.Files[host.UserDir+"/"+usual]
	}
	return name, text
}

// checkFormat refuses a repository that asks for what this git does not know, as git does.
func (r *Repo) checkFormat() {
	for _, name := range []string{"GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_NAMESPACE"} {
		if r.Getenv(name) != "" {
			Fatalf("%s is not supported in vsh", name)
		}
	}
	own := slices.DeleteFunc(slices.Clone(r.Config), func(s Setting) bool { return s.File != r.Path("config") })
	version := Number(own.Get("core.repositoryformatversion"))
	if version > 1 {
		Fatalf("Expected git repo version <= 1, found %d", version)
	}
	for _, s := range own {
		name, isExtension := strings.CutPrefix(s.Key, "extensions.")
		switch {
		case !isExtension:
		case name == "objectformat" && s.Value != "sha1", name == "refstorage" && s.Value != "files", name == "compatobjectformat":
			Fatalf("a repository with %s = %s is not supported in vsh", s.Key, s.Value)
		case version == 1 && !slices.Contains(strings.Fields(knownExtensions), name):
			Fatalf("unknown repository extension found:\n\t%s", name)
		}
	}
}

const knownExtensions = "noop noop-v1 objectformat refstorage partialclone preciousobjects worktreeconfig relativeworktrees"
