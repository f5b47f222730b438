package wasm

import (
	"errors"
	"slices"
	"strings"
	"syscall"

	"github.com/vsh/vsh/proc"
)

const (
	// maxArguments bounds a child's arguments, and its environment, as Linux does.
	maxArguments = 2 << 20
	// childSize is charged for a child until it is waited for.
	childSize = 1 << 10
)

func (g *guest) putSizes(list []string, a arguments) errno {
	size := len(list)
	for _, s := range list {
		size += len(s)
	}
	g.p.Meter.Work(len(list))
	g.answer(a.u32(0), len(list))
	return g.answer(a.u32(1), size)
}

func (g *guest) putStrings(list []string, a arguments) errno {
	pointers, address := g.array(a.u32(0), uint32(len(list)), 4), a.u32(1)
	for i, s := range list {
		out := g.bytes(address, uint32(len(s))+1)
		out[copy(out, s)] = 0
		put32(pointers[4*i:], address)
		address += uint32(len(out))
		g.p.Meter.Scan(len(s))
	}
	return success
}

func (g *guest) random(a arguments) errno {
	for part := range slices.Chunk(g.bytes(a.u32(0), a.u32(1)), 64<<10) {
		g.p.Meter.Scan(len(part))
		g.p.Random(part)
	}
	return success
}

func (g *guest) exit(a arguments) errno { panic(proc.Exit(a[0] & 0xff)) }

func (g *guest) getpid(a arguments) errno {
	g.answer(a.u32(0), g.p.PID())
	return g.answer(a.u32(1), g.p.ParentPID())
}

// list reads strings that each end in NUL, and returns what holding them costs.
func (g *guest) list(address, size uint32) (_ []string, cost int) {
	if size > maxArguments {
		panic(errTooBig)
	} else if size == 0 {
		return nil, 0
	}
	g.p.Meter.Scan(int(size))
	text := strings.TrimSuffix(string(g.bytes(address, size)), "\x00")
	cost = len(text) + 16*strings.Count(text, "\x00")
	g.p.Meter.Fit(cost)
	return strings.Split(text, "\x00"), cost
}

// spawn takes a file, arguments, an environment, a folder and descriptors, each as an address
// and a length, and then where to put the child's id.
func (g *guest) spawn(a arguments) errno {
	name, dir, result := g.text(a[0], a[1]), g.text(a[6], a[7]), g.bytes(a.u32(10), 4)
	args, argsCost := g.list(a.u32(2), a.u32(3))
	env, envCost := g.list(a.u32(4), a.u32(5))
	if a.u32(9) > maxVectors {
		return errInvalid
	}
	files := g.childFiles(a.u32(8), a.u32(9), false)
	put32(result, uint32(g.startChild(spawnRequest{name: name, dir: dir, args: args, env: env, cost: argsCost + envCost, files: files})))
	return success
}

// A spawnRequest describes a child.
type spawnRequest struct {
	name, dir string
	args, env []string
	cost      int // of holding those
	files     []*proc.File
	prepare   func(child *proc.Proc) // may be nil
}

func validEntries(env []string) []string {
	return slices.DeleteFunc(env, func(entry string) bool { return strings.IndexByte(entry, '=') < 1 })
}

// startChild returns the child's id.
func (g *guest) startChild(request spawnRequest) int {
	if len(request.args) == 0 {
		panic(errInvalid)
	}
	child := g.p.Child()
	child.Args = request.args
	child.Env = validEntries(request.env)
	if request.dir != "" {
		check(child.FS.Chdir(request.dir))
	}
	command := g.find(child, request.name)
	if request.prepare != nil {
		request.prepare(child)
	}
	g.reserve(childSize)
	for _, fd := range g.p.FS.Descriptors.ListDescriptors() {
		_ = child.SetFile(fd, nil) // the number is in range, as it is open
	}
	for fd, file := range request.files {
		_ = child.SetFile(fd, file) // one past the shell's limit stays closed
	}
	child.Spawn(func(p *proc.Proc) error {
		p.Meter.Reserve(request.cost)
		return command(p)
	})
	g.children = append(g.children, child)
	return child.PID()
}

func (g *guest) forgetChild(child *proc.Proc) {
	g.children = slices.DeleteFunc(g.children, func(other *proc.Proc) bool { return other == child })
	g.release(childSize)
}

// find looks for a program on behalf of a child, in that child's folder and PATH.
func (g *guest) find(child *proc.Proc, name string) proc.Command {
	own := *g.p.FS
	defer func() { *g.p.FS = own }()
	check(g.p.FS.Chdir(child.FS.Dir()))
	folders, ok := child.LookupEnv("PATH")
	if !ok {
		folders = proc.DefaultPath
	}
	path, err := g.p.LookPath(name, folders)
	if err == syscall.ENOENT {
		g.p.ReportUnsupported(name)
	}
	check(err)
	return g.load(path, child.Args)
}

// load returns the command at a path, or ends the call as execve would.
func (g *guest) load(path string, args []string) proc.Command {
	command, err := g.p.FindAt(path, args)
	if errors.Is(err, syscall.EISDIR) {
		err = syscall.EACCES
	} else if toErrno(err) == errIO {
		err = syscall.ENOEXEC
	}
	return must(command, err)
}

// wait takes a child's id or -1, whether to block, and where to put the id and status of one that has ended.
func (g *guest) wait(a arguments) errno {
	wanted, timeout := g.children, proc.Forever
	if pid := a.int(0); pid > 0 {
		wanted = slices.DeleteFunc(slices.Clone(wanted), func(child *proc.Proc) bool { return child.PID() != pid })
	}
	if g.p.Meter.Work(len(g.children)); len(wanted) == 0 {
		return errNoChild
	} else if a.u32(1) == 0 {
		timeout = 0
	}
	child := g.p.WaitAny(timeout, wanted...)
	if child == nil {
		return g.answer(a.u32(2), 0)
	}
	g.forgetChild(child)
	status := child.DeathSignal()
	if status == 0 {
		status = child.Status << 8
	}
	g.answer(a.u32(3), status)
	return g.answer(a.u32(2), child.PID())
}

func (g *guest) kill(a arguments) errno {
	if a.u32(1) > proc.MaxSignal {
		return errInvalid
	}
	if slices.ContainsFunc(g.children, func(child *proc.Proc) bool { return child.PID() == a.int(0) && child.Done() }) {
		return success // a child exists until it is waited for
	}
	return toErrno(g.p.Kill(a.int(0), a.int(1)))
}
