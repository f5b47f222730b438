package main

import (
	"path/filepath"

	"github.com/vsh/vsh/internal/text/gitignore"
)

// hideState keeps from scripts a state file that lies in the workspace. Otherwise git add would take
// it, and a script could write what the program later trusts.
func (s *settings) hideState() {
	if s.state == "" || s.spec.Workspace == "" {
		return
	}
	name, err := filepath.Rel(realFolder(s.spec.Workspace), filepath.Join(realFolder(filepath.Dir(s.state)), filepath.Base(s.state)))
	if err != nil || !filepath.IsLocal(name) {
		return
	}
	if len(s.config.Ignore) == 0 && !s.config.HideSecrets {
		s.config.ExposeGitObjects = true // these patterns alone are no reason to seal them
	}
	for _, suffix := range []string{"", ".lock", ".new"} {
		s.config.Ignore = append(s.config.Ignore, "/"+gitignore.Escape(filepath.ToSlash(name)+suffix))
	}
}

// realFolder returns "" for a folder that is not there.
func realFolder(name string) string {
	name, _ = filepath.Abs(name)
	name, _ = filepath.EvalSymlinks(name)
	return name
}
