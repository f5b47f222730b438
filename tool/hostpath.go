package tool

import (
	"path/filepath"

	"github.com/vsh/vsh/vfs"
)

// addHostPaths makes the paths that a client knows the workspace by lead to it: the one that was
// given, and the one without symlinks.
func (s *Set) addHostPaths() error {
	if s.options.Path == "" {
		return nil
	}
	given, err := filepath.Abs(s.options.Path)
	if err != nil {
		return err
	}
	s.options.Path = given
	paths := []string{unixPath(given)}
	if real, err := filepath.EvalSymlinks(given); err == nil && real != given {
		paths = append(paths, unixPath(real))
	}
	if s.config.Dir == "" && within(paths[0], defaultDir) { // a path could otherwise mean two files
		s.config.Dir = paths[0]
		paths = paths[1:]
	}
	s.config.OtherPaths = append(paths, s.config.OtherPaths...)
	return nil
}

func (s *Set) isSameFolder(a, b string) bool {
	identify := func(name string) (id [2]uint64) {
		found, _ := s.sh.FS().Stat(name)
		if info, ok := found.(*vfs.Info); ok && info != nil {
			id = [2]uint64{info.Dev, info.Ino}
		}
		return id
	}
	return identify(a) == identify(b)
}
