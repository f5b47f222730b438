package wasm

import (
	"slices"
	"strings"
	"time"

	"github.com/vsh/vsh/proc"
)

func (g *guest) sysExit(a arguments) int { panic(proc.Exit(a[0] & 0xff)) }

// cStrings reads an array of strings that ends in a null pointer, and returns what holding them costs.
func (g *guest) cStrings(address uint32) (list []string, cost int) {
	for ; address != 0; address += 4 {
		pointer := get32(g.bytes(address, 4))
		if pointer == 0 {
			break
		}
		text := g.cString(pointer, maxArguments-cost, errTooBig)
		g.settle()
		g.p.Meter.Scan(len(text))
		list = append(list, text)
		cost += len(text) + 16
	}
	g.p.Meter.Fit(cost)
	return list, cost
}

// withSlash keeps a name from being looked for in PATH.
func withSlash(path string) string {
	if path == "" {
		panic(errNoEntry)
	}
	if strings.Contains(path, "/") {
		return path
	}
	return "./" + path
}

// sysSpawn takes a struct vsh_spawn.
func (g *guest) sysSpawn(a arguments) int {
	const searchPath, inheritOthers, newGroup, newSession = 1, 2, 4, 8
	fields := g.words(a.u32(0), 10)
	flags := fields.u32(6)
	if flags&newGroup != 0 && fields.u32(7) != 0 {
		panic(errNotPermitted) // a child cannot join another's group
	}
	args, argsCost := g.cStrings(fields.u32(1))
	env, envCost := g.cStrings(fields.u32(2))
	request := spawnRequest{
		name:  g.pathText(fields[0]),
		args:  args,
		env:   env,
		cost:  argsCost + envCost,
		files: g.childFiles(fields.u32(4), fields.u32(5), flags&inheritOthers != 0),
		prepare: func(child *proc.Proc) {
			signalSet(fields.int64(8)).each(func(sig int) { child.Handle(sig, proc.Default) })
			if flags&newSession != 0 {
				check(child.LeadSession())
			} else if flags&newGroup != 0 {
				child.LeadGroup()
			}
		},
	}
	if flags&searchPath == 0 {
		request.name = withSlash(request.name)
	}
	if fields.u32(3) != 0 {
		request.dir = g.pathText(fields[3])
	}
	return g.startChild(request)
}

// childFiles reads which file each of a child's descriptors is to be open on.
func (g *guest) childFiles(address, count uint32, inheritOthers bool) []*proc.File {
	const inherited = -2
	if count > maxDescriptors {
		panic(errInvalid)
	}
	sources := g.words(address, count)
	for inheritOthers && len(sources) < len(g.files) {
		sources = append(sources, 1<<32+inherited)
	}
	files := make([]*proc.File, len(sources))
	for fd := range files {
		switch source := sources.int(fd); {
		case source >= 0:
			files[fd] = g.file(source).File
		case source == inherited && fd < len(g.files) && g.files[fd] != nil && !g.closeOnExec[fd]:
			files[fd] = g.files[fd].File
		}
	}
	return files
}

// A replacement is the panic that ends a guest so that another command can run as its process.
type replacement proc.Command

func (g *guest) sysExecve(a arguments) int {
	path := withSlash(g.pathText(a[0]))
	args, argsCost := g.cStrings(a.u32(1))
	env, envCost := g.cStrings(a.u32(2))
	if len(args) == 0 {
		panic(errInvalid)
	}
	command := g.load(path, args)
	for fd := range g.files {
		if g.closeOnExec[fd] {
			g.install(fd, nil, false)
		}
	}
	if left := g.timeToAlarm(); left != proc.Forever {
		command = withAlarm(command, left)
	}
	g.replaced = true
	panic(replacement(func(p *proc.Proc) error {
		p.Meter.Enter()
		p.Meter.Reserve(argsCost + envCost)
		p.Env = validEntries(env)
		return command(p)
	}))
}

// withAlarm makes an alarm outlast execve, as in perl -e 'alarm 5; exec @ARGV'. A child keeps the time.
func withAlarm(command proc.Command, delay time.Duration) proc.Command {
	return func(p *proc.Proc) error {
		clock := p.Child()
		clock.Args = []string{"alarm"}
		for _, fd := range p.FS.Descriptors.ListDescriptors() {
			_ = clock.SetFile(fd, nil) // the number is in range, as it is open
		}
		pid := p.PID()
		clock.Start(func(clock *proc.Proc) error {
			clock.Sleep(max(delay, 0))
			return clock.Kill(pid, sigAlarm)
		})
		status := p.Replace(command)
		_ = p.Kill(clock.PID(), proc.SIGKILL) // it may have ended
		p.Wait(clock)
		return proc.Exit(status)
	}
}

// sysWait is waitid. Only the end of a child can be waited for.
func (g *guest) sysWait(a arguments) int {
	const all, byID, byGroup = 0, 1, 2
	const noHang, keep = 1, 0x1000000
	const sigChild, exited, killed = 17, 1, 2
	kind, id, options := a.u32(0), a.int(1), a.u32(3)
	if kind > byGroup {
		panic(errInvalid)
	}
	if kind == byGroup && id == 0 {
		id = g.p.GroupID()
	} else if kind == byGroup && id < 0 {
		id = -id
	}
	isWanted := func(child *proc.Proc) bool {
		return kind == all || kind == byID && child.PID() == id || kind == byGroup && g.groupOf(child) == id
	}
	timeout := proc.Forever
	if options&noHang != 0 {
		timeout = 0
	}
	var ended *proc.Proc
	var exists bool
	g.await(timeout, func() bool {
		g.p.Meter.Work(len(g.children))
		exists = false
		for _, child := range g.children {
			exists = exists || isWanted(child)
			if isWanted(child) && child.Done() {
				ended = child
				return true
			}
		}
		return !exists
	})
	if !exists {
		panic(errNoChild)
	}
	if a.u32(4) != 0 {
		g.putWords(a.u32(4), make([]int, 18)...)
	}
	switch {
	case ended == nil:
		g.putWords(a.u32(2), 0, 0, 0, 0, 0, 0)
		return 0
	case ended.DeathSignal() != 0:
		g.putWords(a.u32(2), sigChild, 0, killed, ended.PID(), user, ended.DeathSignal())
	default:
		g.putWords(a.u32(2), sigChild, 0, exited, ended.PID(), user, ended.Status)
	}
	if options&keep == 0 {
		g.forgetChild(ended)
	}
	return 0
}

func (g *guest) groupOf(child *proc.Proc) int {
	for _, info := range g.p.Processes() {
		if info.PID == child.PID() {
			return info.GroupID
		}
	}
	return child.GroupID() // it has ended, so nothing changes that
}

// process describes a process by its id, or the guest's own for 0.
func (g *guest) process(pid int) proc.ProcessInfo {
	if pid == 0 {
		pid = g.p.PID()
	}
	all := g.p.Processes()
	g.p.Meter.Work(len(all))
	if i := slices.IndexFunc(all, func(info proc.ProcessInfo) bool { return info.PID == pid }); i >= 0 {
		return all[i]
	}
	for _, child := range g.children {
		if child.PID() == pid {
			return proc.ProcessInfo{PID: pid, GroupID: child.GroupID()}
		}
	}
	panic(errNoProcess)
}

func (g *guest) sysSetpgid(a arguments) int {
	for _, id := range []int{a.int(0), a.int(1)} {
		if id != 0 && id != g.p.PID() {
			panic(errNotPermitted)
		}
	}
	g.p.LeadGroup()
	return 0
}

func (g *guest) sysSetsid(arguments) int {
	check(g.p.LeadSession())
	return g.p.PID()
}
