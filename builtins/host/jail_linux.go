package host

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/vsh/vsh/proc"
)

func findBubblewrap() (string, error) {
	path, err := exec.LookPath("bwrap")
	if err != nil {
		return "", errors.New("host programs need bubblewrap 0.8 or later, and bwrap is not in PATH")
	}
	return path, nil
}

// A jail is one running bubblewrap. The fields after done may be read once that is closed.
type jail struct {
	*Door
	mirror  *mirror
	signals chan int
	killed  chan struct{}
	done    chan struct{} // closed when no process of it is left

	// The program is held back until proceed is closed. Before that, network is sent one value or closed.
	network chan *namespace
	proceed chan struct{}

	ran        bool
	status     int
	breach     error
	filledDisk bool
}

func (d *Door) start(p *proc.Proc, m *mirror, s *streams, desk *gitDesk, program string) (*jail, error) {
	options, err := d.layOut(p, m, desk)
	if err != nil {
		return nil, err
	}
	optionFile, err := hideOptions(options)
	if err != nil {
		return nil, err
	}
	defer closeAll(optionFile)
	reports, reportEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer closeAll(reportEnd)
	gateEnd, gate, err := os.Pipe()
	if err != nil {
		closeAll(reports)
		return nil, err
	}
	defer closeAll(gateEnd)

	args := []string{"--args", "3", "--json-status-fd", "4", "--block-fd", "5", "--"}
	if s.terminal != nil {
		args = append(args, "/usr/bin/setsid", "--ctty")
	}
	// A shell is the one portable way to give the program the script's umask.
	args = append(args, "/bin/sh", "-c", fmt.Sprintf(`umask %o; exec "$0" "$@"`, p.FS.Umask.Perm()), program)
	command := exec.Command(d.bubblewrap, append(args, p.Args[1:]...)...)
	command.Env = []string{} // the script's variables, such as LD_PRELOAD, must not act on bubblewrap
	command.Dir, command.SysProcAttr = "/", &syscall.SysProcAttr{Setsid: true}
	command.Stdin, command.Stdout, command.Stderr = s.inner[0], s.inner[1], s.inner[2]
	command.ExtraFiles = []*os.File{optionFile, reportEnd, gateEnd}

	j := &jail{Door: d, mirror: m, signals: make(chan int, 8), killed: make(chan struct{}, 1), done: make(chan struct{})}
	j.network = make(chan *namespace, 1)
	j.proceed = make(chan struct{})
	started := make(chan error)
	go func() {
		defer close(j.done)
		defer close(j.network)
		defer closeAll(reports, gate)
		runtime.LockOSThread() // --die-with-parent watches the thread, not the process
		defer runtime.UnlockOSThread()
		err := command.Start()
		if started <- err; err == nil {
			j.supervise(command, json.NewDecoder(reports), gate)
		}
	}()
	err = <-started
	s.handedOver()
	if err != nil {
		return nil, errors.New(proc.Reason(err))
	}
	return j, nil
}

// hideOptions puts options in a file, as any user of the host can read a command line.
func hideOptions(options []string) (*os.File, error) {
	text := strings.Join(options, "\x00") + "\x00"
	if strings.Count(text, "\x00") != len(options) {
		return nil, errors.New("a variable holds a NUL byte")
	}
	fd, err := unix.MemfdCreate("options", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), "options")
	if _, err = file.WriteAt([]byte(text), 0); err != nil {
		closeAll(file)
	}
	return file, err
}

// supervise limits the jail's first process, lets it go on, and returns when all have ended.
func (j *jail) supervise(command *exec.Cmd, reports *json.Decoder, gate *os.File) {
	var report struct {
		First  int  `json:"child-pid"`
		Status *int `json:"exit-code"`
	}
	defer func() { _ = command.Wait() }() // the status is in the report
	if reports.Decode(&report) != nil || report.First <= 0 {
		return
	}
	first := report.First
	handle, err := unix.PidfdOpen(first, 0)
	if err != nil {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) // it is still in bubblewrap's group
		return
	}
	defer func() { // the kernel ends a namespace's other processes before its first
		_ = unix.PidfdSendSignal(handle, unix.SIGKILL, nil, 0)
		for err := error(unix.EINTR); err == unix.EINTR; {
			_, err = unix.Poll([]unix.PollFd{{Fd: int32(handle), Events: unix.POLLIN}}, -1)
		}
		_ = unix.Close(handle)
	}()
	if j.limit(first) != nil || !j.offerNetwork(first) {
		return
	}
	closeAll(gate)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for report.Status == nil && reports.Decode(&report) == nil {
			continue
		}
	}()
	j.watch(first, ended)
	_ = unix.PidfdSendSignal(handle, unix.SIGKILL, nil, 0)
	if <-ended; report.Status != nil {
		j.ran, j.status = true, *report.Status
	}
	if j.breach == nil && j.status != 0 { // it may have met the limit on one file's size
		j.checkDisk()
	}
}

// offerNetwork lets the shell's servers be set up in the jail, and reports whether the program may then start.
func (j *jail) offerNetwork(first int) bool {
	var private *namespace
	if !j.config.Network {
		private, _ = openNamespace(first) // without it the jail is only more alone
	}
	j.network <- private
	select {
	case <-j.proceed:
		return true
	case <-j.killed:
		return false
	}
}

func (j *jail) signal(sig int) {
	select {
	case j.signals <- sig:
	default:
	}
}

func (j *jail) kill() {
	select {
	case j.killed <- struct{}{}:
	default:
	}
}

func (j *jail) stop() {
	j.kill()
	<-j.done
	if unused := <-j.network; unused != nil {
		unused.close()
	}
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close() // also of nil, and a second time
	}
}
