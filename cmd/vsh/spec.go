package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/app/spec"
)

// specFlags are the command line's spelling of a Spec. Each flag notes the setting that it stands
// for, so that the Spec's messages can name the flag, and a test can find a setting that has none.
type specFlags struct {
	*pflag.FlagSet
	spec *spec.Spec
}

const settingKey = "setting"

// spells says that a flag, which must have been declared, stands for the setting of that name in JSON.
func (f specFlags) spells(flag, setting string) {
	_ = f.SetAnnotation(flag, settingKey, []string{setting})
}

func (f specFlags) text(setting, flag string, value *string, usage string) {
	f.StringVar(value, flag, "", usage)
	f.spells(flag, setting)
}

func (f specFlags) list(setting, flag string, values *[]string, usage string) {
	f.parsed(setting, flag, appendTo(values), usage+" (repeatable)")
}

func (f specFlags) toggle(setting, flag string, value *bool, usage string) {
	f.BoolVar(value, flag, false, usage)
	f.spells(flag, setting)
}

func (f specFlags) parsed(setting, flag string, parse func(string) error, usage string) {
	f.Func(flag, usage, parse)
	f.spells(flag, setting)
}

// inFlags rewords an error of the Spec for someone who typed flags.
func (f specFlags) inFlags(err error) error {
	text := err.Error()
	f.VisitAll(func(flag *pflag.Flag) {
		for _, setting := range flag.Annotations[settingKey] {
			text = strings.ReplaceAll(text, `"`+setting+`"`, "--"+flag.Name)
		}
	})
	return errors.New(text)
}

func (f specFlags) declareFiles() {
	s := f.spec
	f.FuncP("workspace", "w", "show the folder `DIR` at /workspace", f.setWorkspace)
	f.spells("workspace", "workspace")
	f.text("dir", "workspace-at", &s.Dir, "show the workspace at `PATH` instead")
	f.list("ignore", "ignore", &s.Ignore, "hide what matches a gitignore `PATTERN`")
	f.list("ignoreFiles", "ignore-file", &s.IgnoreFiles, "hide what matches the patterns in `FILE`, such as .gitignore")
	f.toggle("hideSecrets", "hide-secrets", &s.HideSecrets, "hide .env, private keys and other credentials")
	f.toggle("readOnly", "read-only", &s.ReadOnly, "refuse changes to the workspace")
	f.parsed("mounts", "mount", f.addMount, "show another folder, given as `DIR:PATH[:ro]` (repeatable)")
	f.parsed("env", "env", f.addEnv, "set a variable, given as `NAME=VALUE` (repeatable)")
	f.list("packs", "pack", &s.Packs, "use the tool pack in `DIR`, and not the installed ones")
}

func (f specFlags) declareLimits() {
	l := &f.spec.Limits
	defaults := spec.DefaultLimits()
	limit := func(setting, flag string, value *spec.Amount, usage string, byDefault spec.Amount) {
		f.parsed("limits."+setting, flag, value.Set, fmt.Sprintf("%s (default %v)", usage, byDefault))
	}
	f.parsed("limits.timeout", "timeout", l.Timeout.Set,
		fmt.Sprintf("end the run after `DURATION`, or never for 0 (default %v)", defaults.Timeout))
	f.parsed("limits.jobLifetime", "job-lifetime", l.JobLifetime.Set, "end a background job after `DURATION`")
	limit("memory", "max-memory", &l.Memory, "limit variables, buffers and modules to `SIZE`", defaults.Memory)
	limit("disk", "max-disk", &l.Disk, "limit written files to `SIZE`", defaults.Disk)
	limit("entries", "max-entries", &l.Entries, "limit written files and folders to `N` names", defaults.Entries)
	f.parsed("history", "history", orNone(&f.spec.History),
		fmt.Sprintf("keep `SIZE` of history in a state, for --undo, or with 0 none (default %v)", spec.Amount(vsh.DefaultHistory)))
	limit("processes", "max-processes", &l.Processes, "run at most `N` processes at once", defaults.Processes)
	limit("depth", "max-depth", &l.Depth, "limit calls and other nesting to `N` levels", defaults.Depth)
	f.parsed("limits.descriptors", "max-descriptors", l.Descriptors.Set,
		fmt.Sprintf("limit each process to `N` open files (default %d)", defaults.Descriptors))
	f.parsed("limits.output", "max-output", l.Output.Set,
		fmt.Sprintf("keep only the start and end of a stream longer than `SIZE` (default %v with --json)", defaults.Output))
	f.parsed("limits.steps", "max-steps", l.Steps.Set, "end the run after `N` steps of work")
}

func (f specFlags) declarePolicy() {
	rules := &f.spec.Policy
	f.list("policy.allow", "allow", &rules.Allow, "run only commands that start with `PREFIX`")
	f.list("policy.block", "block", &rules.Block, "refuse commands that start with `PREFIX`")
	f.text("policy.role", "role", &rules.Role, "run only what `ROLE` may: explorer, planner, reviewer, builder, debugger or lead")
	f.toggle("policy.dryRun", "dry-run", &rules.DryRun, "check the script against the policy, and do not run it")
}

func (f specFlags) declareNetwork() {
	f.list("network.allow", "allow-net", &f.spec.Network.Allow,
		"let curl, git and the pack's tools reach `DEST`: a domain, *.domain or URL prefix, after any methods")
	f.list("network.push", "allow-push", &f.spec.Network.Push, "let git also push to `DEST`")
	f.parsed("network.headers", "net-header", f.addHeader,
		"add a header that scripts cannot see, given as `'DEST NAME=VARIABLE'`, from this program's environment (repeatable)")
}

// declareGit gives git what it has in a terminal, unless a flag takes it away.
func (f specFlags) declareGit() {
	without := func(setting, flag string, value *bool, usage string) {
		*value = true
		f.BoolFunc(flag, usage, func(text string) error {
			off, err := strconv.ParseBool(text)
			*value = !off
			return err
		})
		f.spells(flag, setting)
	}
	git := &f.spec.Git
	without("git.outerRepository", "no-outer-repository", &git.OuterRepository, "keep git from a repository that lies outside the workspace")
	without("git.userSettings", "no-git-settings", &git.UserSettings, "keep git from your identity and other settings of ~/.gitconfig")
}

func (f specFlags) declareHost() {
	h := &f.spec.Host
	f.list("host.programs", "host-command", &h.Programs, "let scripts run the host's `PROGRAM`, in a jail")
	f.list("host.folders", "host-folder", &h.Folders, "show that jail the host's `DIR`, read-only")
	f.toggle("host.network", "host-network", &h.Network, "give that jail the host's whole network")
	f.text("host.cache", "host-cache", &h.Cache, "keep its build caches in `DIR`, or with '' not at all (default ~/.cache/vsh/builds)")
	f.parsed("host.memory", "host-memory", h.Memory.Set, "limit a host program's memory to `SIZE` (default 4GiB)")
	f.parsed("host.processes", "host-processes", h.Processes.Set, "limit a host program to `N` processes (default 256)")
	f.parsed("host.disk", "host-disk", h.Disk.Set, "limit host programs' caches and unfinished writes to `SIZE` (default 2GiB)")
}

// defaultBuildCache runs once the flags have been read.
func (f specFlags) defaultBuildCache() {
	dir, err := os.UserCacheDir()
	if err == nil && len(f.spec.Host.Programs) > 0 && !f.Changed("host-cache") {
		f.spec.Host.Cache = filepath.Join(dir, "vsh", "builds")
	}
}

func (f specFlags) declareDeterminism() {
	f.toggle("deterministic", "deterministic", &f.spec.Deterministic,
		"use a virtual clock and seeded randomness, so that runs repeat exactly")
	f.Uint64Var(&f.spec.Seed, "seed", 0, "seed --deterministic with `N`")
	f.spells("seed", "seed")
}

// setWorkspace refuses an empty name, which a Spec would take for no workspace.
func (f specFlags) setWorkspace(dir string) error {
	if dir == "" {
		return errors.New("want a folder")
	}
	f.spec.Workspace = dir
	return nil
}

func (f specFlags) addMount(text string) error {
	text, readOnly := strings.CutSuffix(text, ":ro")
	colon := strings.LastIndex(text, ":/")
	if colon < 1 {
		return errors.New("want DIR:PATH or DIR:PATH:ro, with an absolute PATH")
	}
	f.spec.Mounts = append(f.spec.Mounts, spec.Mount{Source: text[:colon], Path: text[colon+1:], ReadOnly: readOnly})
	return nil
}

func (f specFlags) addEnv(entry string) error {
	name, value, ok := strings.Cut(entry, "=")
	if !ok || name == "" {
		return errors.New("want NAME=VALUE")
	}
	if f.spec.Env == nil {
		f.spec.Env = map[string]string{}
	}
	f.spec.Env[name] = value
	return nil
}

// addHeader takes only the name of a variable, as other users can read a command line.
func (f specFlags) addHeader(text string) error {
	space := strings.LastIndexByte(text, ' ')
	name, variable, ok := strings.Cut(text[space+1:], "=")
	if space < 0 || !ok {
		return errors.New("want 'DEST NAME=VARIABLE'")
	}
	header := spec.Header{Destination: text[:space], Name: name, FromEnv: variable}
	f.spec.Network.Headers = append(f.spec.Network.Headers, header)
	return nil
}

// orNone sets an amount, and also takes 0. That would mean the default in a Spec, so it becomes one byte, in which nothing fits.
func orNone(amount *spec.Amount) func(string) error {
	return func(text string) error {
		if text == "0" {
			text = "1"
		}
		return amount.Set(text)
	}
}
