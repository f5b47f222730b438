package proc

import (
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/kernel/overlay"
	"github.com/vsh/vsh/vfs"
)

// /proc describes the shell's processes and limits, and never the host.

// Memory returns the shell's limit on memory and how much of it is in use, in bytes.
func (p *Proc) Memory() (limit, used int64) {
	pool := p.machine.Pool
	return pool.Limit(), min(pool.Used(), pool.Limit())
}

func procText(name, text string) overlay.ProcFile {
	return overlay.ProcFile{Name: name, Mode: 0o444, Text: text}
}

func procLink(name, target string) overlay.ProcFile {
	return overlay.ProcFile{Name: name, Mode: fs.ModeSymlink | 0o777, Text: target}
}

// ListProc returns the files of /proc for "", and those of a process's folder for its id.
func (t *descriptorTable) ListProc(folder string) (files []overlay.ProcFile) {
	p := (*Proc)(t)
	self := p
	for self.hidden { // a worker is a part of its command
		self = self.parent
	}
	for _, process := range p.Processes() {
		switch name := strconv.Itoa(process.PID); folder {
		case name:
			return append(publicFiles(process), self.privateFiles(process.PID)...)
		case "":
			files = append(files, overlay.ProcFile{Name: name, Mode: fs.ModeDir | 0o555})
		}
	}
	if folder != "" {
		return nil
	}
	return append(files, procLink("self", strconv.Itoa(self.pid)), procText("cpuinfo", p.cpuInfo()), procText("meminfo", p.memoryInfo()))
}

func publicFiles(process ProcessInfo) []overlay.ProcFile {
	const longestName = 15
	name := path.Base(process.Args[0])
	name = name[:min(len(name), longestName)]
	state := "S (sleeping)"
	if process.Stopped {
		state = "T (stopped)"
	}
	ids := strings.Repeat("\t"+strconv.Itoa(vfs.UID), 4)
	status := fmt.Sprintf("Name:\t%s\nState:\t%s\nTgid:\t%[3]d\nPid:\t%[3]d\nPPid:\t%d\nUid:%[5]s\nGid:%[5]s\nThreads:\t1\n",
		name, state, process.PID, process.ParentPID, ids)
	return []overlay.ProcFile{procText("cmdline", endEachWithNUL(process.Args)), procText("comm", name+"\n"), procText("status", status)}
}

// privateFiles are what only a process's own goroutine can read. So p has them for itself, and
// for those that wait for it there, such as the shell that started it.
func (p *Proc) privateFiles(pid int) (files []overlay.ProcFile) {
	owner := p
	for owner.pid != pid {
		if owner.parent == nil || owner.parent.thread != p.thread {
			return nil
		}
		owner = owner.parent
	}
	files = []overlay.ProcFile{procLink("cwd", owner.view.Dir()), procText("environ", endEachWithNUL(owner.Env))}
	if owner == p {
		files = append(files, procLink("fd", "/dev/fd"))
	}
	return files
}

func endEachWithNUL(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return strings.Join(words, "\x00") + "\x00"
}

func (p *Proc) cpuInfo() string {
	var text strings.Builder
	for i := range p.Workers() {
		fmt.Fprintf(&text, "processor\t: %d\nmodel name\t: vsh\nphysical id\t: 0\ncore id\t\t: %[1]d\ncpu cores\t: %d\n\n", i, p.Workers())
	}
	return text.String()
}

func (p *Proc) memoryInfo() string {
	limit, used := p.Memory()
	sizes := map[string]int64{"MemTotal:": limit, "MemFree:": limit - used, "MemAvailable:": limit - used}
	var text strings.Builder
	for name := range strings.FieldsSeq("MemTotal: MemFree: MemAvailable: Buffers: Cached: SwapTotal: SwapFree:") {
		fmt.Fprintf(&text, "%-14s%10d kB\n", name, sizes[name]>>10)
	}
	return text.String()
}
