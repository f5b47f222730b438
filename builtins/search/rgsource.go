package search

import (
	"fmt"
	"path"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/vsh/vsh/builtins/search/internal/linesearch"
	"github.com/vsh/vsh/internal/text/gitignore"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
)

// sources say how rg gets a file's text, if that is not its bytes.
type sources struct {
	encoding     encoding.Encoding
	preprocessor string
	preGlobs     gitignore.Rules
	unpacks      bool
}

func (r *ripper) readSources() {
	switch name := r.o.Value("E", "auto"); strings.ToLower(name) {
	case "auto", "none":
	case "utf-8", "utf8":
		r.encoding = unicode.UTF8
	case "utf-16", "utf-16le":
		r.encoding = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case "utf-16be":
		r.encoding = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case "latin1", "iso-8859-1", "iso8859-1", "windows-1252", "cp1252", "ascii", "us-ascii":
		r.encoding = charmap.Windows1252
	default:
		r.p.Unsupported("the encoding " + quote.Curly(name))
	}
	if r.unpacks = r.o.Last("z", "pre") == "z"; !r.unpacks {
		r.preprocessor = r.o.Value("pre", "")
	}
	for _, pattern := range r.o.Values("pre-glob") {
		r.addGlob(&r.preGlobs, pattern, false)
	}
}

// converter returns the command that prints a file's text, or nil.
func (r *ripper) converter(name string) []string {
	if r.preprocessor != "" && name != "-" && (len(r.preGlobs) == 0 || r.preGlobs.Match(r.p.Meter, strings.TrimPrefix(name, "./"), false) == gitignore.Ignored) {
		return []string{r.preprocessor, name}
	} else if !r.unpacks {
		return nil
	}
	switch path.Ext(name) {
	case ".gz", ".tgz":
		return []string{"gzip", "-dc", "--", name}
	case ".bz2", ".tbz2":
		return []string{"bzip2", "-dc", "--", name}
	case ".xz", ".txz", ".lzma":
		return []string{"xz", "-dc", "--", name}
	case ".zst", ".zstd":
		return []string{"zstd", "-qdc", "--", name}
	}
	return nil
}

func (r *ripper) convert(file linesearch.File) linesearch.File {
	args := r.converter(file.Path)
	if file.Encoding = r.encoding; args == nil {
		return file
	}
	file.Regular = false // so that it is this process that searches it
	name := file.Path    // capturing the file would put every one on the heap
	file.Open = func() (*proc.Input, func() error, error) {
		command, err := r.p.Find(args)
		if err != nil {
			return nil, nil, err
		}
		source, err := r.p.Open(name)
		if err != nil {
			return nil, nil, err
		}
		child := r.p.Child()
		output, sink := r.p.Pipe()
		r.p.Give(child, 0, source)
		r.p.Give(child, 1, sink)
		child.Start(command)
		return r.p.NewInput(output, name), func() error {
			_ = output.Close()
			if status := r.p.Wait(child); status != 0 && child.DeathSignal() != proc.SIGPIPE {
				return fmt.Errorf("%s failed with status %d", args[0], status)
			}
			return nil
		}, nil
	}
	return file
}
