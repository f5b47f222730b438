package search

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/vsh/vsh/proc"
)

// An fdRunner runs the command of -x or -X. It waits for the end of the walk, so that a command
// which makes or moves files does not meet them again.
type fdRunner struct {
	p     *proc.Proc
	words []string
	batch bool
	paths []string
}

func fdError(p *proc.Proc, format string, args ...any) {
	_, _ = fmt.Fprintf(p.Stderr, "[fd error]: "+format+"\n", args...)
}

// takeFdCommand removes -x or -X and its command from the arguments. It returns nil if there is none.
func takeFdCommand(p *proc.Proc) *fdRunner {
	isExec := func(arg string) bool { return slices.Contains([]string{"-x", "--exec", "-X", "--exec-batch"}, arg) }
	start := slices.IndexFunc(p.Args, isExec)
	if start < 0 || slices.Contains(p.Args[:start], "--") {
		return nil
	}
	r := &fdRunner{p: p, words: p.Args[start+1:], batch: p.Args[start] == "-X" || p.Args[start] == "--exec-batch"}
	var rest []string
	if end := slices.Index(r.words, ";"); end >= 0 {
		r.words, rest = r.words[:end], r.words[end+1:]
	}
	if len(r.words) == 0 {
		p.FailStatus = 2
		p.Usagef("%s needs a command", p.Args[start])
	}
	if slices.ContainsFunc(rest, isExec) {
		p.Unsupported("more than one command")
	}
	if !slices.ContainsFunc(r.words, hasPlaceholder) {
		r.words = append(slices.Clip(r.words), "{}")
	}
	p.Args = slices.Concat(p.Args[:start], rest)
	return r
}

func hasPlaceholder(word string) bool { return fillIn(word, "a/b") != word }

func fillIn(word, name string) string {
	withoutExtension := func(name string) string {
		if path.Ext(name) == path.Base(name) { // .profile has none
			return name
		}
		return strings.TrimSuffix(name, path.Ext(name))
	}
	dir := "."
	if slash := strings.LastIndexByte(name, '/'); slash >= 0 {
		dir = name[:max(slash, 1)]
	}
	base := path.Base(name)
	return strings.NewReplacer("{}", name, "{/}", base, "{//}", dir, "{.}", withoutExtension(strings.TrimPrefix(name, "./")), "{/.}", withoutExtension(base)).Replace(word)
}

func (r *fdRunner) add(name string) {
	r.p.Meter.Reserve(2 * (len(name) + 16))
	r.paths = append(r.paths, name)
}

func (r *fdRunner) finish() {
	size := 1
	if r.batch {
		size = max(len(r.paths), 1)
	}
	for paths := range slices.Chunk(r.paths, size) {
		r.run(paths)
	}
}

// run repeats each word that has a placeholder for each of the paths.
func (r *fdRunner) run(paths []string) {
	p := r.p
	held := p.Meter.Held()
	defer func() { p.Meter.Release(p.Meter.Held() - held) }()
	var args []string
	for _, word := range r.words {
		if !hasPlaceholder(word) {
			args = append(args, word)
			continue
		}
		for _, name := range paths {
			p.Meter.Reserve(len(word) + strings.Count(word, "{")*len(name))
			args = append(args, fillIn(word, name))
		}
	}
	command, err := p.Find(args)
	if err != nil {
		fdError(p, "Command not found: %s", args[0])
	}
	if err != nil || p.Child().Run(command) != 0 {
		p.Status = 1
	}
}
