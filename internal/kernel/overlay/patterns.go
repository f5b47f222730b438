package overlay

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/afero"
	"golang.org/x/text/unicode/norm"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/gitignore"
	"github.com/vsh/vsh/internal/text/glob"
)

// A placer turns the patterns that people type into the rules of mounts. It runs before any
// mount has rules, so its view sees everything.
type placer struct {
	view     View
	hidings  map[*mount]*hiding
	spare    int // how many more entries wildcards may be tried on, in the search for links
	meanings int // of all patterns so far
}

// A placed is a pattern in git's syntax, for the top of a mount.
type placed struct {
	mount *mount
	text  string
}

// setRules runs when the configured mounts are in place.
func (f *FS) setRules() error {
	if f.config.OuterGit {
		if err := f.mountOuterRepository(); err != nil {
			return err
		}
	}
	if err := f.placePatterns(); err != nil {
		return err
	}
	if f.outer != nil {
		f.hideInOuterRepository()
	}
	return nil
}

// placePatterns gives the mounts their rules. The workspace's patterns are for every mount that
// shows the embedder's files, and a mount's own come after them.
func (f *FS) placePatterns() error {
	config := f.config
	if len(config.Workspace.Ignore) == 0 && !config.HideSecrets && !slices.ContainsFunc(config.Mounts, hasPatterns) {
		return nil
	}
	p := &placer{view: f.View(), hidings: map[*mount]*hiding{}, spare: 10_000}
	covered := slices.DeleteFunc(slices.Clone(f.mounts), func(m *mount) bool { return !f.showsUsersFiles(m) })
	if err := p.addAll(config.Workspace.Ignore, f.workspace, covered); err != nil {
		return err
	}
	for _, spec := range config.Mounts {
		m := f.mountAt(path.Clean(spec.Path))
		if err := p.addAll(spec.Ignore, m, []*mount{m}); err != nil {
			return err
		}
	}
	if config.HideSecrets {
		for _, m := range covered {
			p.hideSecrets(m)
		}
	}
	for m, h := range p.hidings {
		if h.seals { // otherwise it has only negated patterns
			h.seals = !config.Unsealed
			m.ignore = h
		}
	}
	return nil
}

func hasPatterns(m Mount) bool { return len(m.Ignore) > 0 }

// showsUsersFiles leaves out scratch folders, and the libraries that tools have below /usr.
func (f *FS) showsUsersFiles(m *mount) bool {
	return m == f.workspace || m.source != nil && m.holdsHistoryOf == nil && (m.hostDir() != "" || !within(m.path, "/usr"))
}

func (m *mount) hostDir() string {
	if dir, ok := m.source.(*hostDir); ok {
		return dir.path
	}
	return ""
}

func (p *placer) hidingOf(m *mount) *hiding {
	if p.hidings[m] == nil {
		p.hidings[m] = &hiding{}
	}
	return p.hidings[m]
}

func (p *placer) addAll(patterns []string, base *mount, covered []*mount) error {
	for _, pattern := range patterns {
		if err := p.add(pattern, base, covered); err != nil {
			return fmt.Errorf("ignore %w", err)
		}
	}
	return nil
}

// add gives the covered mounts every meaning of a pattern whose relative paths start at base.
func (p *placer) add(pattern string, base *mount, covered []*mount) error {
	spelling, err := gitignore.Spell(pattern)
	if err != nil {
		return err
	}
	const mostMeanings = 20_000 // each is tried on every name that a script uses
	if p.meanings += len(spelling.Whole) + len(spelling.Parts); p.meanings > mostMeanings {
		return fmt.Errorf("patterns: there are more than %d", mostMeanings)
	}
	var whole []placed
	for _, meaning := range spelling.Whole {
		whole = append(whole, locations(meaning, base, covered)...)
	}
	wholeErr := p.addAny(whole, spelling.Negated, covered)
	if len(spelling.Parts) == 0 || slices.ContainsFunc(whole, p.namesFile) {
		return describeFault(pattern, wholeErr)
	}
	for _, part := range spelling.Parts {
		err := p.addAny(locations(part, base, covered), false, covered)
		if err != nil && !strings.Contains(part, `\`) { // with slashes for its backslashes it comes again
			return describeFault(pattern, err)
		}
	}
	return nil
}

func describeFault(pattern string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("pattern %q: %w", pattern, err)
}

// addAny adds the meanings that are well formed, and fails if none is.
func (p *placer) addAny(meanings []placed, negated bool, covered []*mount) error {
	var fault error
	added := map[placed]bool{}
	for _, meaning := range meanings {
		if err := gitignore.Check(meaning.text); err != nil {
			fault = cmp.Or(fault, err)
			continue
		}
		for _, rule := range append([]placed{meaning}, p.followLinks(meaning, covered)...) {
			if !added[rule] {
				added[rule] = true
				p.hidingOf(rule.mount).add(rule.text, negated)
			}
		}
	}
	if len(added) > 0 {
		return nil
	}
	return fault
}

func (h *hiding) add(text string, negated bool) {
	if strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		h.hasAccents = true
		text = norm.NFC.String(text)
	}
	if negated {
		text = "!" + text
	} else {
		h.seals = true
	}
	_ = h.rules.Add(budget.Unlimited(), text, 0) // it has been checked
}

// namesFile reports whether a pattern is the path of something that exists.
func (p *placer) namesFile(pattern placed) bool {
	name, isLiteral := glob.Compile(budget.Unlimited(), pattern.text, 0).Literal()
	if !isLiteral {
		return false
	}
	_, err := p.view.Lstat(path.Join(pattern.mount.path, name))
	return err == nil
}

// locations returns what a pattern means in each mount. One with a slash is a path from a
// mount's top, as in git. It may also be a path in the sandbox or on the host.
func locations(pattern string, base *mount, covered []*mount) (all []placed) {
	text, foldersOnly := strings.CutSuffix(pattern, "/")
	if !strings.Contains(text, "/") {
		for _, m := range covered {
			all = append(all, placed{m, pattern})
		}
		return all
	}
	fromTop := strings.TrimPrefix(path.Clean(text), "/")
	for _, m := range covered {
		all = append(all, placed{m, "/" + fromTop})
	}
	for _, name := range sandboxPaths(text, base) {
		all = append(all, inSandbox(name, covered)...)
	}
	for _, name := range hostPaths(text, base.hostDir()) {
		for _, m := range covered {
			if rest, ok := belowHostDir(name, m.hostDir()); ok {
				all = append(all, placed{m, "/" + rest})
			}
		}
	}
	for i := range all {
		if foldersOnly {
			all[i].text += "/"
		}
	}
	return all
}

func sandboxPaths(text string, base *mount) []string {
	paths := []string{path.Join(base.path, text)}
	if rest, ok := cutHome(text); ok {
		paths = append(paths, path.Join(Home, rest))
	} else if rest, ok := cutWorkingDir(text); ok {
		paths = append(paths, path.Join(base.path, rest))
	} else if path.IsAbs(text) {
		paths = append(paths, path.Clean(text))
	}
	return paths
}

// inSandbox returns an absolute pattern as one of each mount whose path it starts with.
func inSandbox(pattern string, covered []*mount) (all []placed) {
	for _, m := range covered {
		if rest, ok := strings.CutPrefix(pattern, m.path+"/"); ok {
			all = append(all, placed{m, "/" + rest})
		}
	}
	return all
}

func cutHome(text string) (rest string, ok bool) { return cutAny(text, "~/", "$HOME/", "${HOME}/") }

func cutWorkingDir(text string) (rest string, ok bool) { return cutAny(text, "$PWD/", "${PWD}/") }

func cutAny(text string, prefixes ...string) (rest string, ok bool) {
	for _, prefix := range prefixes {
		if rest, ok := strings.CutPrefix(text, prefix); ok {
			return rest, true
		}
	}
	return text, false
}

// followLinks walks a pattern down from its mount's top, and returns it again for each symlink
// on the way, from where that leads. It also notes the work trees that it passes.
func (p *placer) followLinks(pattern placed, covered []*mount) (more []placed) {
	text, foldersOnly := strings.CutSuffix(pattern.text, "/")
	if !strings.Contains(text, "/") && !pattern.mount.mayHaveLinks() {
		return nil
	}
	segments := strings.Split(strings.TrimPrefix(strings.TrimPrefix(text, "/"), "**/"), "/")
	dirs := []string{pattern.mount.path}
	for i, segment := range segments {
		rest := segments[i+1:]
		if segment == "**" || len(rest) == 0 && glob.HasMeta(segment, 0) {
			break
		}
		var reached []string
		for _, name := range p.expand(dirs, segment) {
			target, err := p.view.Realpath(name)
			if err != nil {
				continue
			}
			reached = append(reached, target)
			p.noteCheckout(target)
			if target == name {
				continue
			}
			m, relative := p.view.fs.mountOf(target)
			beyond := path.Join("/", gitignore.Escape(relative), path.Join(rest...))
			if foldersOnly {
				beyond += "/"
			}
			if slices.Contains(covered, m) && gitignore.Check(beyond) == nil {
				more = append(more, placed{m, beyond})
			}
		}
		dirs = reached
	}
	return more
}

func (m *mount) mayHaveLinks() bool {
	_, ok := m.source.(afero.LinkReader)
	return ok
}

// expand returns the paths in some folders that one segment of a pattern could match.
func (p *placer) expand(dirs []string, segment string) (names []string) {
	meter := budget.Unlimited()
	pattern := glob.Compile(meter, segment, 0)
	for _, dir := range dirs {
		if name, ok := pattern.Literal(); ok {
			names = append(names, join(dir, name))
			continue
		}
		entries, _ := p.view.ReadDir(dir)
		for _, e := range entries {
			if e.Type&(fs.ModeDir|fs.ModeSymlink) != 0 && p.spare > 0 && pattern.Match(meter, e.Name) {
				p.spare--
				names = append(names, join(dir, e.Name))
			}
		}
	}
	return names
}
