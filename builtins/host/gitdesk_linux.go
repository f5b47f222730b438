package host

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/vsh/vsh/proc"
)

// A gitDesk serves the calls of git that programs in one jail make. Where the repository is sealed
// or lies outside the workspace, the host's git would find no objects in the jail. So a script
// stands in for it, and has the shell's own git do the work, under all the shell's rules.
//
// A request is a folder in /tmp, which the jail and the shell share. Its name comes through one
// FIFO, and the status goes back through another.
type gitDesk struct {
	dir      string // on the host
	requests int    // the FIFO
	unread   []byte
}

const (
	gitDeskDir    = "/run/git"
	requestPrefix = "/tmp/.git-call."
)

// gitStandIn leaves to the host's git what needs the network, or is in the cache, which the shell does not see.
const gitStandIn = `#!/bin/sh
input=
for word in "$PWD" "$@"; do
	case $word in
	` + cache + `* | --git-dir=` + cache + `* | clone | ls-remote) [ ! -x /usr/bin/git ] || exec /usr/bin/git "$@" ;;
	- | --stdin* | --batch* | --file=- | apply | am) input=yes ;;
	esac
done
call=$(mktemp -d ` + requestPrefix + `XXXXXXXX) && mkfifo "$call/status" && exec 9<>"$call/status" || exit 128
if [ "$input" ]; then cat; fi >"$call/in"
printf '%s\0' "$PWD" git "$@" >"$call/args"
env -0 >"$call/env"
echo "${call##*.}" >` + gitDeskDir + `/requests
read -r status <&9
cat "$call/out"
cat "$call/err" >&2
rm -r "$call"
exit "$status"
`

// openGitDesk returns nil if the host's own git will do.
func openGitDesk(p *proc.Proc, m *mirror) (*gitDesk, error) {
	_, noGit := p.LookPath("git", proc.DefaultPath)
	isGitItself := p.Unsealed != nil
	if p.FS.Ignores() == nil || noGit != nil || isGitItself {
		return nil, nil
	}
	dir, err := os.MkdirTemp(m.store, "git-")
	if err != nil {
		return nil, err
	}
	desk := &gitDesk{dir: dir, requests: -1}
	fifo := filepath.Join(dir, "requests")
	err = cmp.Or(os.Mkdir(dir+"/bin", 0o755), os.WriteFile(dir+"/bin/git", []byte(gitStandIn), 0o755), unix.Mkfifo(fifo, 0o600))
	if err == nil {
		desk.requests, err = unix.Open(fifo, unix.O_RDWR|safely, 0)
	}
	if err != nil {
		desk.close()
		return nil, err
	}
	return desk, nil
}

func (d *gitDesk) close() {
	_ = unix.Close(d.requests)
	_ = os.RemoveAll(d.dir) // or it goes with the mirror
}

// serve answers the requests that have come.
func (d *gitDesk) serve(p *proc.Proc, m *mirror) {
	var data [256]byte
	n, _ := unix.Read(d.requests, data[:])
	lines := strings.Split(string(d.unread)+string(data[:max(n, 0)]), "\n")
	last := lines[len(lines)-1]
	d.unread = []byte(last[:min(len(last), len(data))])
	for _, name := range lines[:len(lines)-1] {
		if strings.Contains(name, "/") {
			continue
		}
		m.exchangeNow(p)
		status := p.Child().Run(func(child *proc.Proc) error { return runGit(child, requestPrefix+name) })
		m.exchangeNow(p)
		m.reply(requestPrefix+name, status)
	}
}

// runGit is the child that does one request.
func runGit(p *proc.Proc, request string) error {
	p.FailStatus = 128
	for fd, name := range []string{"in", "out", "err"} {
		flags := os.O_WRONLY | os.O_CREATE
		if fd == 0 {
			flags = os.O_RDONLY
		}
		file, err := p.OpenFile(request+"/"+name, flags, 0o600)
		if err != nil {
			return err
		}
		if err := cmp.Or(p.SetFile(fd, file), file.Close()); err != nil {
			return err
		}
	}
	args, argsErr := p.ReadFile(request + "/args")
	env, envErr := p.ReadFile(request + "/env")
	words := strings.Split(strings.TrimSuffix(args, "\x00"), "\x00")
	if err := cmp.Or(argsErr, envErr, p.FS.Chdir(words[0])); err != nil {
		return err
	}
	p.Env = strings.FieldsFunc(env, func(r rune) bool { return r == 0 })
	command, err := p.FindAt("/usr/bin/git", append([]string{"git"}, words[min(2, len(words)):]...))
	if err != nil {
		return err
	}
	return command(p)
}

// reply writes to a request's FIFO. A program that has gone, or has put something else there, gets nothing.
func (m *mirror) reply(request string, status int) {
	tmp, err := folder(unix.AT_FDCWD).enter(m.onHost("/tmp"))
	if err != nil {
		return
	}
	defer tmp.close()
	dir, err := tmp.enter(filepath.Base(request))
	if err != nil {
		return
	}
	defer dir.close()
	if fifo, err := unix.Openat(int(dir), "status", unix.O_WRONLY|safely, 0); err == nil {
		_, _ = unix.Write(fifo, []byte(strconv.Itoa(status)+"\n"))
		_ = unix.Close(fifo)
	}
}
