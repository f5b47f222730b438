package overlay

import (
	"bytes"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Where secrets are hidden, a layer shows a repository's settings with stars for the passwords
// in them. Nothing above the layer ever holds one: no script, diff or saved shell. A commit puts
// them back into the lines that are unchanged.

const maxGitSettings = 1 << 20

// passwordPatterns find credentials. The group in each is what to hide.
var passwordPatterns = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		regexp.MustCompile(`://[^\s/:"]*:([^\s"/]+)@`),
		regexp.MustCompile(`https?://([^\s/:@"]{20,})[^\s"/]*@`), // a token in the user's place
		regexp.MustCompile(`(?im)^[ \t]*(?:\[.*\][ \t]*)?[\w-]*(?:extraheader|pass|password|token|secret|apikey)[ \t]*=[ \t]*"?([^"\r\n]+)`),
		regexp.MustCompile(`(?i)helper[ \t]*=.*password=([^\s;"'\\]+)`),
	}
})

// maskPasswords returns text of the same length, so that sizes stay true.
func maskPasswords(text []byte) []byte {
	masked := slices.Clone(text)
	for _, pattern := range passwordPatterns() {
		for _, match := range pattern.FindAllSubmatchIndex(text, -1) {
			copy(masked[match[2]:], strings.Repeat("*", match[3]-match[2]))
		}
	}
	return masked
}

// mayHoldPasswords reports whether a file of a layer is one in which git keeps the addresses of remotes.
func mayHoldPasswords(l layer, file string) bool {
	dir, name := splitLower(file)
	switch name {
	case "config", "config.worktree", "FETCH_HEAD":
		return isGitFolder(l, dir)
	}
	return false
}

// isGitFolder goes by any one mark, since a script can delete all but the sealed ones.
func isGitFolder(l layer, dir string) bool {
	if strings.HasSuffix(dir, ".git") || strings.Contains(dir, ".git/") {
		return true
	}
	return slices.ContainsFunc([]string{"objects/pack", "objects/info", "HEAD"}, func(mark string) bool {
		_, err := l.kind(join(dir, mark))
		return err == nil
	})
}

// withoutPasswords returns an open file of a layer, or in its place a copy that has no passwords.
func withoutPasswords(l layer, name string, file lowerFile) (lowerFile, error) {
	if !mayHoldPasswords(l, name) {
		return file, nil
	}
	text, err := io.ReadAll(io.NewSectionReader(file, 0, maxGitSettings))
	if err != nil {
		_ = file.Close() // it was only read
		return nil, toErrno(err)
	}
	masked := maskPasswords(text)
	if bytes.Equal(masked, text) {
		return file, nil
	}
	return &maskedFile{lowerFile: file, masked: masked}, nil
}

// A maskedFile is a file of the host whose start is replaced.
type maskedFile struct {
	lowerFile
	masked []byte
}

func unmasked(file lowerFile) lowerFile {
	if shown, isMasked := file.(*maskedFile); isMasked {
		return shown.lowerFile
	}
	return file
}

func (f *maskedFile) ReadAt(b []byte, off int64) (int, error) {
	if len(f.masked) == maxGitSettings && off >= maxGitSettings {
		return f.lowerFile.ReadAt(b, off)
	}
	return bytes.NewReader(f.masked).ReadAt(b, off)
}

// restorePasswords returns the new text of a file with the passwords that the host has in it now.
// Only a whole line gets its own back, so none can be sent to another address. The text may come
// from a saved shell, so this is needed even where the layer hides nothing.
func (m *mount) restorePasswords(name string, text []byte) []byte {
	if !mayHoldPasswords(m.layer, name) {
		return text
	}
	file, err := m.layer.open(name)
	if err != nil {
		return text
	}
	defer func() { _ = file.Close() }()
	original, _ := io.ReadAll(io.NewSectionReader(unmasked(file), 0, maxGitSettings))
	originals := map[string][]string{} // in order, as two lines may differ only in their passwords
	for line := range bytes.Lines(original) {
		line = bytes.TrimSpace(line)
		masked := string(maskPasswords(line))
		originals[masked] = append(originals[masked], string(line))
	}
	var restored []byte
	for line := range strings.Lines(string(text)) {
		masked := strings.TrimSpace(line)
		continuesValue := bytes.HasSuffix(bytes.TrimRight(restored, "\r\n"), []byte(`\`)) // it would become part of another setting
		if lines := originals[masked]; len(lines) > 0 && !continuesValue {
			line = strings.Replace(line, masked, lines[0], 1)
			originals[masked] = lines[min(1, len(lines)-1):]
		}
		restored = append(restored, line...)
	}
	return restored
}

// maskPasswords makes the mount's layer hide them from now on.
func (m *mount) maskPasswords() {
	switch l := m.layer.(type) {
	case *hostLayer:
		l.masks = true
	case aferoLayer:
		l.masks = true
		m.layer = l
	}
}

// withPasswords returns a version as it must be written to the host.
func (m *mount) withPasswords(name string, v *version) *version {
	if v == nil || !v.mode.IsRegular() || v.size > maxGitSettings || m.layer == nil || !mayHoldPasswords(m.layer, name) {
		return v
	}
	text, err := v.bytes()
	if err != nil || !bytes.Contains(text, []byte("*")) {
		return v
	}
	return v.withText(string(m.restorePasswords(name, text)))
}
