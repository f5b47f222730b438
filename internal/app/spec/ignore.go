package spec

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/vsh/vsh/internal/text/gitignore"
	"github.com/vsh/vsh/proc"
)

// readIgnoreFiles returns the patterns of the Spec's files.
func (s Spec) readIgnoreFiles() (patterns []string, err error) {
	for _, name := range s.IgnoreFiles {
		lines, err := readIgnoreFile(name)
		if err != nil {
			return nil, fmt.Errorf(`"ignoreFiles": %s: %w`, name, err)
		}
		dir := s.folderInWorkspace(name)
		for _, line := range lines {
			patterns = append(patterns, line)
			if placed, ok := fromFolder(line, dir); ok {
				patterns = append(patterns, placed)
			}
		}
	}
	return patterns, nil
}

func readIgnoreFile(name string) ([]string, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, errors.New(proc.Reason(err))
	}
	text := string(data)
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return nil, errors.New("it is not UTF-8 text; save it as that")
	}
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	return gitignore.Lines(text), nil
}

// folderInWorkspace returns the folder of a file below the workspace's top, or "".
func (s Spec) folderInWorkspace(name string) string {
	top, topErr := filepath.Abs(s.Workspace)
	file, fileErr := filepath.Abs(name)
	dir, err := filepath.Rel(top, filepath.Dir(file))
	if errors.Join(topErr, fileErr, err) != nil || s.Workspace == "" || dir == "." || !filepath.IsLocal(dir) {
		return ""
	}
	return filepath.ToSlash(dir)
}

// fromFolder returns a pattern with a path as git reads it in a file that lies in dir.
func fromFolder(pattern, dir string) (string, bool) {
	text, negated := strings.CutPrefix(pattern, "!")
	if dir == "" || !strings.Contains(strings.TrimSuffix(text, "/"), "/") {
		return "", false
	}
	placed := path.Join("/", gitignore.Escape(dir)) + "/" + strings.TrimPrefix(text, "/")
	if negated {
		placed = "!" + placed
	}
	return placed, true
}
