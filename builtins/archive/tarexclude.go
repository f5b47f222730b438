package archive

import (
	"cmp"
	"strings"

	"github.com/vsh/vsh/internal/text/glob"
	"github.com/vsh/vsh/proc"
)

// What a folder's own files say is to be left out of an archive.

// findTag returns the file that marks a folder, if any, and how the name of its option ends: "", "-under" or "-all".
func (k *packer) findTag(n *proc.Node) (tag, reach string) {
	const cacheTag, signature = "CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55"
	for _, option := range k.o.All {
		reach, isCache := strings.CutPrefix(option.Name, "exclude-caches")
		tag, isTag := cacheTag, false
		if !isCache {
			reach, isTag = strings.CutPrefix(option.Name, "exclude-tag")
			tag = option.Value
		}
		if !n.IsDir() || !isCache && !isTag {
			continue
		}
		in, err := k.p.Input(proc.JoinPath(n.Path, tag))
		if err != nil {
			continue
		}
		marks := isTag || string(in.Take(len(signature))) == signature
		if _ = in.Close(); !marks {
			continue
		}
		if what := map[bool]string{true: "directory", false: "contents"}[reach == "-all"]; k.verbosity > 0 {
			k.notice("cachedir", "%s: contains a cache directory tag %s; %s not dumped", escape(proc.JoinPath(n.Path, "")), tag, what)
		}
		return tag, reach
	}
	return "", ""
}

// readIgnores adds the patterns of a folder's own files to those that hold in it and below.
func (k *packer) readIgnores(dir string) {
	for _, option := range k.o.All {
		if option.Name != "exclude-ignore" && option.Name != "exclude-vcs-ignores" {
			continue
		}
		text, _ := k.p.ReadFile(proc.JoinPath(dir, cmp.Or(option.Value, ".gitignore"))) // most folders have none
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
				k.ignores = append(k.ignores, glob.Compile(k.p.Meter, line, 0))
			}
		}
	}
}
