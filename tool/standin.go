package tool

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/kernel/sched"
)

// newStandIn returns a set that behaves as the tools do that start a process for each call.
func newStandIn(o Options) (*Set, error) {
	s := newSet(o)
	s.standIn, s.config.WriteThrough = true, !o.Overlay
	var err error
	if o.Path != "" {
		s.options.Path, err = filepath.Abs(o.Path)
	}
	if o.Path != "" && s.config.Dir == "" {
		s.config.Dir = unixPath(s.options.Path)
	}
	return s, err
}

func isWindowsPath(name string) bool {
	return len(name) > 2 && name[0]|0x20 >= 'a' && name[0]|0x20 <= 'z' && name[1] == ':' && (name[2] == '\\' || name[2] == '/')
}

// unixPath writes C:\Users as /c/Users.
func unixPath(name string) string {
	if isWindowsPath(name) {
		return path.Clean("/" + strings.ToLower(name[:1]) + strings.ReplaceAll(name[2:], `\`, "/"))
	}
	return filepath.ToSlash(name)
}

func within(name, dir string) bool {
	return name == dir || strings.HasPrefix(name, strings.TrimSuffix(dir, "/")+"/")
}

// virtualPath returns where a client's path is in the shell. A relative one starts at base.
func (s *Set) virtualPath(base, name string) string {
	folds := isWindowsPath(name)
	if name = unixPath(name); !path.IsAbs(name) {
		return path.Join(base, name)
	}
	name = path.Clean(name)
	for _, root := range []string{s.config.Dir, unixPath(s.options.Path)} {
		if root != "" && (within(name, root) || folds && len(name) >= len(root) && within(strings.ToLower(name), strings.ToLower(root))) {
			return path.Join(s.config.Dir, name[len(root):])
		}
	}
	return name
}

func (s *Set) isFolder(name string) bool {
	info, err := s.sh.FS().Stat(name)
	return err == nil && info.IsDir()
}

// about starts the description of a stand-in's tool.
func (s *Set) about(more ...string) string {
	sentences := []string{fmt.Sprintf("Run a bash command in a sandbox whose working folder is %s. Files last from call to call; "+
		"variables and cd do not. Only the commands that `ls /usr/bin` lists are installed.", s.config.Dir)}
	return strings.Join(append(append(sentences, more...), s.config.Policy.Describe()...), " ")
}

// seconds converts a setting, which may be absurdly large.
func seconds(n float64) time.Duration {
	return time.Duration(max(min(n, 1e9), -1) * float64(time.Second))
}

// awaitJob waits until a job ends, for at most d, and reports whether it has.
func awaitJob(ctx context.Context, job *vsh.Job, d time.Duration) bool {
	for start := sched.RealNow(); ; pause(ctx, 2*time.Millisecond) {
		if done, _, _ := job.Status(); done || ctx.Err() != nil || sched.RealNow().Sub(start) >= d {
			return done
		}
	}
}

func pause(ctx context.Context, d time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, d)
	defer cancel()
	<-ctx.Done()
}

// maxJobs is how many background processes a stand-in remembers.
const maxJobs = 100
