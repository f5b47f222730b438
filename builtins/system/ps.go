package system

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vsh/vsh/internal/text/datetime"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

const psUsage = `ps [OPTION]...
List the processes of this shell. BSD's forms, such as aux, work too. Processor time and memory are shown as zero.

  -e, -A                  all of them, as by default
  -a                      the same
  -x                      the same
  -p, -q, --pid=PIDS      only these
      --ppid=PIDS         only children of these
  -C NAMES                only those with these names
  -u, -U, --user=USERS    only those of these users
  -f                      with more columns
  -o, --format=COLUMNS    with these columns, each as NAME or NAME=HEADING
      --sort=COLUMNS      in this order; -NAME reverses it
      --no-headers, --no-heading  without headings
      --forest            draw each process below its parent
  -w                      ignored, as lines are never cut
Unsupported: -l -j -F -L -T -H -g -G -s -t -N -O
`

// psColumns has the names, heading and width of each column. One with a negative width is set to the left.
const psColumns = `pid,tgid PID 7|ppid PPID 7|pgid PGID 7|sid SID 7|user,euser,ruser,uname USER -8|uid,euid UID 5|gid GID 5|group GROUP -8|` +
	`c C 2|%cpu,pcpu %CPU 4|%mem,pmem %MEM 4|vsz VSZ 6|rss RSS 5|ni,nice NI 3|nlwp NLWP 4|tname TTY -8|tty,tt TT -8|stat STAT -4|s,state S 1|` +
	`stime STIME -5|start_time START -5|start STARTED 8|lstart STARTED 24|time,cputime TIME 8|bsdtime TIME 6|etime ELAPSED 11|etimes ELAPSED 7|` +
	`comm COMMAND -15|ucmd CMD -15|args,command COMMAND -27|cmd CMD -27`

type psColumn struct {
	name, heading string
	width         int
}

func ps(p *proc.Proc) error {
	layout := translateBSD(p)
	o := p.Options(psUsage)
	if o.Has("f") {
		layout = "user=UID,pid,ppid,c,stime,tname,time,cmd"
	}
	var columns []psColumn
	for _, item := range splitList(cmp.Or(strings.Join(o.Values("o"), ","), layout)) {
		columns = append(columns, findColumn(p, item))
	}
	list := func(name string) string { return strings.Join(o.Values(name), ",") }
	pids := list("p") + "," + strings.Join(o.Args, ",")
	if strings.Trim(pids, "0123456789, ") != "" {
		p.Fatalf("process ID list syntax error")
	}
	all := o.Has("e") || len(o.Args) == 0 && !o.Has("p", "ppid", "C", "u") || hasItem(list("u"), "user", "1000")
	processes := slices.DeleteFunc(p.Processes(), func(process proc.ProcessInfo) bool {
		return !all && !hasItem(pids, strconv.Itoa(process.PID)) && !hasItem(list("ppid"), strconv.Itoa(process.ParentPID)) && !hasItem(list("C"), processName(process))
	})
	for _, key := range slices.Backward(splitList(list("sort"))) {
		column := findColumn(p, strings.TrimLeft(key, "+-"))
		slices.SortStableFunc(processes, func(a, b proc.ProcessInfo) int {
			if key[0] == '-' {
				a, b = b, a
			}
			return strings.Compare(fmt.Sprintf("%*s", column.width, column.value(p, a)), fmt.Sprintf("%*s", column.width, column.value(p, b)))
		})
	}
	if !o.Has("no-headers") && slices.ContainsFunc(columns, func(c psColumn) bool { return c.heading != "" }) {
		printRow(p, columns, func(c psColumn) string { return c.heading })
	}
	branches := map[int]string{}
	if o.Has("forest") {
		processes, branches = asForest(processes)
	}
	for _, process := range processes {
		printRow(p, columns, func(c psColumn) string {
			if slices.Contains([]string{"comm", "ucmd", "args", "cmd"}, c.name) {
				return branches[process.PID] + c.value(p, process)
			}
			return c.value(p, process)
		})
	}
	if len(processes) == 0 {
		p.Status = 1
	}
	return nil
}

// asForest puts each process after its parent, and returns by id what is drawn before its command.
func asForest(processes []proc.ProcessInfo) (ordered []proc.ProcessInfo, branches map[int]string) {
	branches = map[int]string{}
	children := map[int][]proc.ProcessInfo{}
	for _, process := range processes {
		branches[process.PID] = ""
		children[process.ParentPID] = append(children[process.ParentPID], process)
	}
	var descend func(parent proc.ProcessInfo, indent string)
	descend = func(parent proc.ProcessInfo, indent string) {
		ordered = append(ordered, parent)
		for i, child := range children[parent.PID] {
			branches[child.PID] = indent + ` \_ `
			if i < len(children[parent.PID])-1 {
				descend(child, indent+" |  ")
			} else {
				descend(child, indent+"    ")
			}
		}
	}
	for _, process := range processes {
		if _, hasParent := branches[process.ParentPID]; !hasParent {
			descend(process, "")
		}
	}
	return ordered, branches
}

// translateBSD rewrites a first argument such as aux, and returns the columns that it asks for.
func translateBSD(p *proc.Proc) (layout string) {
	first := strings.Join(p.Args[1:min(2, len(p.Args))], "")
	letters := strings.TrimRight(first, "op")
	if strings.HasPrefix(first, "-") && strings.Contains(first, "u") && strings.Contains(first, "x") {
		letters, first = letters[1:], first[1:]
	}
	if first == "" || strings.Trim(letters, "auxwfh") != "" {
		return "pid,tname,time,ucmd"
	}
	args := []string{p.Args[0], "-w" + first[len(letters):]}
	if strings.Contains(letters, "f") {
		args = slices.Insert(args, 1, "--forest")
	}
	if strings.Contains(letters, "h") {
		args = slices.Insert(args, 1, "--no-headers")
	}
	if p.Args = append(args, p.Args[2:]...); strings.Contains(letters, "u") {
		return "user,pid,%cpu,%mem,vsz,rss,tname,stat,start_time,bsdtime,args"
	}
	return "pid,tname,stat,bsdtime,args"
}

func findColumn(p *proc.Proc, item string) psColumn {
	name, heading, renamed := strings.Cut(item, "=")
	for entry := range strings.SplitSeq(psColumns, "|") {
		if fields := strings.Fields(entry); hasItem(fields[0], name) {
			size, _ := strconv.Atoi(fields[2])
			if !renamed {
				heading = fields[1]
			}
			return psColumn{splitList(fields[0])[0], heading, size}
		}
	}
	p.Unsupported("the column " + quote.Curly(name))
	return psColumn{}
}

func printRow(p *proc.Proc, columns []psColumn, text func(psColumn) string) {
	for i, c := range columns {
		if i < len(columns)-1 {
			p.Stdout.Printf("%*s ", c.width, text(c))
		} else {
			p.Stdout.Printf("%*s\n", max(0, c.width), text(c))
		}
	}
}

func (c psColumn) value(p *proc.Proc, process proc.ProcessInfo) string {
	started, age := process.Started.In(datetime.Zone(p.Getenv("TZ"))), int(p.Now().Sub(process.Started).Seconds())
	switch c.name {
	case "pid":
		return strconv.Itoa(process.PID)
	case "ppid":
		return strconv.Itoa(process.ParentPID)
	case "pgid":
		return strconv.Itoa(process.GroupID)
	case "sid":
		return strconv.Itoa(process.SessionID)
	case "user", "group":
		return "user"
	case "uid", "gid":
		return strconv.Itoa(vfs.UID)
	case "%cpu", "%mem":
		return "0.0"
	case "nlwp":
		return "1"
	case "tname", "tty":
		return "?"
	case "stat", "s":
		if process.Stopped {
			return "T"
		} else if process.PID == p.PID() {
			return "R"
		}
		return "S"
	case "stime", "start_time":
		return started.Format("15:04")
	case "start":
		return started.Format(time.TimeOnly)
	case "lstart":
		return started.Format(time.ANSIC)
	case "time":
		return "00:00:00"
	case "bsdtime":
		return "0:00"
	case "etime":
		return strings.TrimPrefix(fmt.Sprintf("%02d:%02d:%02d", age/3600, age/60%60, age%60), "00:")
	case "etimes":
		return strconv.Itoa(age)
	case "comm", "ucmd":
		return processName(process)
	case "args", "cmd":
		return strings.ReplaceAll(strings.Join(process.Args, " "), "\n", " ")
	}
	return "0"
}
