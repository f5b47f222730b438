package gitplan

import (
	"crypto/sha256"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/gitformat"
)

// stagedFiles is an index: for each path its one entry, or those of its conflict.
type stagedFiles map[string][]gitformat.IndexEntry

func parseIndex(meter *budget.Meter, text string) stagedFiles {
	files := stagedFiles{}
	if text == "" {
		return files
	}
	count, entries := gitformat.ParseIndex(meter, text)
	meter.Reserve(budget.Times(count, 160))
	for e := range entries {
		files[e.Path] = append(files[e.Path], *e)
	}
	return files
}

func (files stagedFiles) encode(meter *budget.Meter, prepare func(gitformat.IndexEntry) gitformat.IndexEntry) string {
	return string(gitformat.EncodeIndex(meter, func(yield func(gitformat.IndexEntry) bool) {
		for _, name := range slices.Sorted(maps.Keys(files)) {
			for _, e := range files[name] {
				yield(prepare(e))
			}
		}
	}))
}

func asItIs(e gitformat.IndexEntry) gitformat.IndexEntry { return e }

// withoutTimes leaves out what git notes only so as not to read a file again.
func withoutTimes(e gitformat.IndexEntry) gitformat.IndexEntry {
	e.Stat = gitformat.Stat{gitformat.StatMode: e.Stat[gitformat.StatMode]}
	return e
}

func sameEntries(a, b []gitformat.IndexEntry) bool {
	return slices.EqualFunc(a, b, func(x, y gitformat.IndexEntry) bool { return withoutTimes(x) == withoutTimes(y) })
}

// IndexDigest is the same for two indexes that stage the same files.
func IndexDigest(content []byte) string {
	text := string(content)
	_ = gitformat.Try(func() { text = parseIndex(budget.Unlimited(), text).encode(budget.Unlimited(), withoutTimes) })
	sum := sha256.Sum256([]byte(text))
	return string(sum[:])
}

func (p *Plan) hostKeepsIndex() bool {
	base, _ := p.in.Base.Read("index")
	host, _ := p.in.Host.Read("index")
	return IndexDigest([]byte(base)) == IndexDigest([]byte(host))
}

// An indexMerge is their index with our changes.
type indexMerge struct {
	files     stagedFiles
	changed   []string // in which it differs from theirs
	conflicts []string // which both changed; it has ours
}

func mergeIndex(base, ours, theirs stagedFiles) indexMerge {
	merge := indexMerge{files: maps.Clone(theirs)}
	names := slices.AppendSeq(slices.Collect(maps.Keys(base)), maps.Keys(ours))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if sameEntries(base[name], ours[name]) || sameEntries(ours[name], theirs[name]) {
			continue
		}
		merge.changed = append(merge.changed, name)
		if !sameEntries(base[name], theirs[name]) {
			merge.conflicts = append(merge.conflicts, name)
		}
		merge.files[name] = ours[name]
		if ours[name] == nil {
			delete(merge.files, name)
		}
	}
	merge.resolveFolders(ours)
	return merge
}

// resolveFolders finds a name that one side has staged as a file and the other as a folder.
func (m *indexMerge) resolveFolders(ours stagedFiles) {
	for _, name := range slices.Sorted(maps.Keys(m.files)) {
		for dir := path.Dir(name); dir != "." && dir != "/"; dir = path.Dir(dir) {
			if m.files[dir] == nil || ours[dir] != nil && ours[name] != nil {
				continue
			}
			theirs := name
			if ours[name] != nil {
				theirs = dir
			}
			m.conflicts = append(m.conflicts, theirs)
			delete(m.files, theirs)
		}
	}
}

func (p *Plan) decideIndex() {
	if len(p.changed(Index)) == 0 {
		return
	}
	baseText, _ := p.in.Base.Read("index")
	ourText, exists := p.in.Ours.Read("index")
	hostText, hostHas := p.in.Host.Read("index")
	var base, host stagedFiles
	if gitformat.Try(func() { base, host = parseIndex(p.in.Meter, baseText), parseIndex(p.in.Meter, hostText) }) != "" {
		p.Changes = append(p.Changes, Change{Kind: "index", Action: "changed", Detail: "its format is one that vsh cannot read"})
		return
	}
	p.index = parseIndex(p.in.Meter, ourText)
	merge := mergeIndex(base, p.index, host)
	for _, name := range merge.changed {
		p.checkStaged(name, merge.files[name])
	}
	outcome := Outcome{Action: Write, Text: merge.files.encode(p.in.Meter, asItIs)}
	switch {
	case !exists && len(merge.files) == 0:
		outcome = Outcome{Action: Remove}
	case len(merge.changed) == 0 && hostHas:
		outcome = Outcome{Action: Drop}
	}
	if len(merge.conflicts) > 0 && !p.in.Overwrite {
		name := merge.conflicts[0]
		if p.in.Hidden(name) {
			name = "a hidden file"
		}
		outcome.Conflict = "the host has staged " + name + " too"
		p.Changes = append(p.Changes, Change{Kind: "index", Action: "changed", Conflict: outcome.Conflict})
	}
	p.Outcomes["index"] = outcome
	p.describeIndex(base, merge)
}

func (p *Plan) checkStaged(name string, entries []gitformat.IndexEntry) {
	for part := range strings.SplitSeq(name, "/") {
		if entries != nil && (part == "" || part == "." || part == ".." || strings.EqualFold(part, ".git")) {
			broken("the index has the invalid path %q", name)
		}
	}
	for _, e := range entries {
		if e.Stat[gitformat.StatMode] != gitformat.Gitlink {
			p.objects.require("the index", e.ID)
		}
	}
}

// Unstage returns the script's index with some files of the work tree as they were staged
// before, and the blobs that only those entries had. It reports whether that is a change.
func (p *Plan) Unstage(files []string) (index string, blobs []string, changed bool) {
	if p.index == nil {
		return "", nil, false
	}
	baseText, _ := p.in.Base.Read("index")
	base := parseIndex(p.in.Meter, baseText)
	left := maps.Clone(p.index)
	dropped := map[gitformat.ID]bool{}
	for _, name := range files {
		if sameEntries(left[name], base[name]) {
			continue
		}
		changed = true
		for _, e := range left[name] {
			dropped[e.ID] = true
		}
		left[name] = base[name]
	}
	for _, entries := range left {
		for _, e := range entries {
			delete(dropped, e.ID)
		}
	}
	for id := range dropped {
		if !p.inHistory[id] {
			blobs = append(blobs, "objects/"+gitformat.LoosePath(id))
		}
	}
	return left.encode(p.in.Meter, asItIs), blobs, changed
}

// MergeFile merges two descendants of an index, a reflog or packed-refs by their entries. It reports false for
// a conflict, and for any other file.
func MergeFile(meter *budget.Meter, name, base, ours, theirs string) (merged string, ok bool) {
	switch RoleOf(name) {
	case Reflog:
		return formatLog(mergeLog(base, ours, theirs).entries), name != stashLog
	case Index:
		_ = gitformat.Try(func() {
			merge := mergeIndex(parseIndex(meter, base), parseIndex(meter, ours), parseIndex(meter, theirs))
			merged = merge.files.encode(meter, asItIs)
			ok = len(merge.conflicts) == 0
		})
	case PackedRefs:
		return mergePacked(base, ours, theirs)
	case State:
		return theirs, isScratch(name)
	}
	return merged, ok
}
