package prompt

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/builtins/host"
	"github.com/vsh/vsh/policy"
	"github.com/vsh/vsh/vfs"
)

func openTerminal(t *testing.T) (screen, terminal *os.File) {
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	require.NoError(t, err)
	require.NoError(t, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	require.NoError(t, err)
	terminal, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(t, err)
	screen = os.NewFile(uintptr(fd), "screen")
	t.Cleanup(func() { _, _ = screen.Close(), terminal.Close() })
	return screen, terminal
}

// sit starts a prompt. Step types keys, and waits for some texts to appear in order.
func sit(t *testing.T, config vsh.Config) (step func(keys string, wants ...string), status chan int) {
	screen, terminal := openTerminal(t)
	sh, err := vsh.New(config)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, sh.Close()) })
	status = make(chan int)
	go func() { status <- (&Prompt{Shell: sh, In: terminal, Out: terminal}).Run() }()
	seen := ""
	return func(keys string, wants ...string) {
		t.Helper()
		_, err := screen.WriteString(keys)
		require.NoError(t, err)
		require.NoError(t, screen.SetReadDeadline(time.Now().Add(30*time.Second)))
		for _, want := range wants {
			for !strings.Contains(seen, want) {
				buffer := make([]byte, 4096)
				n, err := screen.Read(buffer)
				require.NoError(t, err, "waiting for %q after %.2000q", want, seen)
				seen += string(buffer[:n])
			}
			_, seen, _ = strings.Cut(seen, want)
		}
	}, status
}

func TestASessionAtARealTerminal(t *testing.T) {
	rules, err := policy.New(policy.Rules{Block: []string{"rev"}})
	require.NoError(t, err)
	dir := t.TempDir()
	step, status := sit(t, vsh.Config{Workspace: vfs.Dir(dir), Policy: rules})
	step("", "vsh:/workspace$ ")
	step("if [ -t 1 ]\r", "> ")
	step("then echo $((6 * 7)) > 'my notes'; fi\r", "[1 pending]$ ")
	step("fgre\t4 my\t\r", "\x1b[01;31m\x1b[K4", "$ ")
	step("\x1b[A\r", "\x1b[01;31m\x1b[K4", "$ ")
	step("half typed\x03", "$ ")
	step("echo $((1 + 1))ask; read x; echo got $x; sleep 1000\r", "2ask")
	step("input\n", "got input")
	require.NoError(t, syscall.Kill(os.Getpid(), syscall.SIGINT)) // as the terminal would, if it were this process's own
	step("", "$ ")
	step("rev my*\r", "[y/N] ")
	step("y\r", "24", "$ ")
	step("rev my*\r", "[y/N] ")
	step("\r", "$ ")
	step(":diff\r", "+", "42", "$ ")
	step("\x04", "drop 1 pending change(s)? [y/N] ")
	step("n\r", "$ ")
	step(":commit\r", "created  my notes", "vsh:/workspace$ ")
	step("exit 3\r")
	assert.Equal(t, 3, <-status)
	assert.FileExists(t, dir+"/my notes")
}

func TestNoKeyIsLostAfterAHostProgram(t *testing.T) {
	commands, err := host.Commands(host.Config{Programs: []string{"vi", "dash"}})
	if err != nil && os.Getenv("CI_FULL") == "" {
		t.Skip(err)
	}
	require.NoError(t, err)
	step, status := sit(t, vsh.Config{Commands: commands, Env: []string{"TERM=vt100"}})
	step("", "$ ")
	step("echo $((6 * 7)) >/tmp/f; vi /tmp/f\r", "42")
	step("osecond\x1b:wq\r", "vsh:/workspace$ ")
	step("tr a-z A-Z </tmp/f\r", "SECOND", "$ ")

	step("vi /tmp/f; echo $((1 + 1))left; sleep .3\r", "second")
	step(":q\r", "2left")
	step("echo $((3 + 4))after\n", "7after", "$ ")

	step("dash -c 'echo $((1 + 1))busy; sleep .3'\r", "2busy")
	step("echo $((4 + 4))ah", "vsh:/workspace$ ")
	step("ead\r", "8ahead", "$ ")

	step("dash -c 'echo x=forged >/proc/self/fd/0 && echo $((1 + 1))sent' | cat\r", "2sent", "vsh:/workspace$ ")
	step("echo ${x-un}touched\r", "untouched", "$ ")
	step("exit\r")
	assert.Zero(t, <-status)
}
