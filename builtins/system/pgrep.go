package system

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/text/regex"
	"github.com/vsh/vsh/proc"
)

const matchOptions = `
  -f, --full            match the whole command line, not the name
  -x, --exact           match all of it
  -i, --ignore-case     in either case
  -n, --newest          only the latest to start
  -o, --oldest          only the first
  -P, --parent=PIDS     only children of these
  -g, --pgroup=IDS      only those in these process groups; 0 is its own
  -s, --session=IDS     only those in these sessions; 0 is its own
  -u, -U, --euid, --uid=USERS  only those of these users
  -F, --pidfile=FILE    only the one whose id is in FILE
  -c, --count           print how many there are
      --signal=SIGNAL   the signal to send, not TERM
`

const (
	unmatchable = "Unsupported: -G --group -t --terminal -O --older -L --logpidfile -r --runstates -A --ignore-ancestors --ns --cgroup\n"
	pgrepUsage  = "pgrep [OPTION]... [PATTERN]\nList the processes that an extended regular expression matches.\n" + matchOptions +
		`  -v, --inverse         list the others
  -l, --list-name       with their names
  -a, --list-full       with their command lines
  -d, --delimiter=TEXT  with TEXT between them
` + unmatchable
	pkillUsage = "pkill [-SIGNAL] [OPTION]... [PATTERN]\nSignal the processes that an extended regular expression matches.\n" + matchOptions +
		"  -e, --echo            name them\n" + unmatchable
)

func pgrep(p *proc.Proc) error {
	p.FailStatus = 2
	o := p.Options(pgrepUsage)
	found := matchProcesses(p, o, o.Has("v"))
	if o.Has("c") {
		return nil
	}
	for i, process := range found {
		if p.Stdout.Int(int64(process.PID), 0); o.Has("a") {
			p.Stdout.Print(" ", strings.Join(process.Args, " "))
		} else if o.Has("l") {
			p.Stdout.Print(" ", processName(process))
		}
		if i < len(found)-1 {
			p.Stdout.Print(o.Value("d", "\n"))
		} else {
			p.Stdout.Byte('\n')
		}
	}
	return nil
}

func pkill(p *proc.Proc) error {
	p.FailStatus = 2
	sig := takeSignal(p)
	o := p.Options(pkillUsage)
	if o.Has("signal") {
		sig = mustSignal(p, o.Value("signal", ""))
	}
	for _, process := range matchProcesses(p, o, false) {
		if p.Kill(process.PID, sig) == nil && o.Has("e") {
			p.Stdout.Printf("%s killed (pid %d)\n", processName(process), process.PID)
		}
	}
	return nil
}

// processName returns the name that Linux keeps, of at most 15 bytes.
func processName(process proc.ProcessInfo) string {
	name := path.Base(process.Args[0])
	return name[:min(len(name), 15)]
}

// hasItem reports whether a list that commas or spaces separate has any of the items.
func hasItem(list string, items ...string) bool {
	return slices.ContainsFunc(splitList(list), func(item string) bool { return slices.Contains(items, item) })
}

func splitList(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }

// matchProcesses also prints the count for -c, and sets the status if there are none.
func matchProcesses(p *proc.Proc, o *proc.Options, inverse bool) []proc.ProcessInfo {
	if len(o.Args) > 1 {
		p.Usagef("only one pattern can be provided")
	} else if len(o.Args) == 0 && !o.Has("n", "o", "P", "g", "s", "u", "F") {
		p.Usagef("no matching criteria specified")
	}
	re, err := regex.Compile(p.Meter, o.Arg(0, ".*"), regex.Options{Syntax: regex.Extended, IgnoreCase: o.Has("i"), Whole: o.Has("x")})
	if err != nil {
		p.Fatalf("regex error: %v", err)
	}
	only := ""
	if o.Has("F") {
		if only, err = p.ReadFile(o.Value("F", "")); err != nil {
			p.FailStatus = 1
			p.Usagef("pidfile not valid")
		}
	}
	all := p.Processes()
	self := all[slices.IndexFunc(all, func(process proc.ProcessInfo) bool { return process.PID == p.PID() })]
	isIn := func(option string, id, own int) bool {
		list := o.Value(option, "")
		return !o.Has(option) || hasItem(list, strconv.Itoa(id)) || id == own && hasItem(list, "0")
	}
	found := slices.DeleteFunc(all, func(process proc.ProcessInfo) bool {
		text := processName(process)
		if o.Has("f") {
			text = strings.Join(process.Args, " ")
		}
		matches := re.MatchString(text) && hasItem(o.Value("u", "user"), "user", "1000") &&
			isIn("g", process.GroupID, self.GroupID) && isIn("s", process.SessionID, self.SessionID) &&
			(!o.Has("P") || hasItem(o.Value("P", ""), strconv.Itoa(process.ParentPID))) && (!o.Has("F") || hasItem(only, strconv.Itoa(process.PID)))
		return process.PID == p.PID() || matches == inverse
	})
	if len(found) == 0 {
		p.Status = 1
	} else if o.Has("n") {
		found = found[len(found)-1:]
	} else if o.Has("o") {
		found = found[:1]
	}
	if o.Has("c") {
		p.Stdout.Println(strconv.Itoa(len(found)))
	}
	return found
}

// processesNamed may also take an interpreter for the script that it runs.
func processesNamed(p *proc.Proc, name string, scripts bool) []proc.ProcessInfo {
	isNamed := func(arg string) bool { return path.Base(arg) == path.Base(name) }
	return slices.DeleteFunc(p.Processes(), func(process proc.ProcessInfo) bool {
		args := process.Args
		runsScript := scripts && len(args) > 1 && slices.Contains([]string{"bash", "sh"}, path.Base(args[0])) && isNamed(args[1])
		return process.PID == p.PID() || !isNamed(args[0]) && !runsScript
	})
}

const pidofUsage = `pidof [OPTION]... NAME...
Print the ids of the processes with these names, the latest first.

  -s, --single-shot  only one for each name
  -q, --quiet        only succeed if there are any
  -x                 also shells that run a script of that name
`

func pidof(p *proc.Proc) error {
	o := p.Options(pidofUsage)
	var ids []string
	for _, name := range o.Args {
		for _, process := range slices.Backward(processesNamed(p, name, o.Has("x"))) {
			if ids = append(ids, strconv.Itoa(process.PID)); o.Has("s") {
				break
			}
		}
	}
	if len(ids) == 0 {
		return proc.Exit(1)
	} else if !o.Has("q") {
		p.Stdout.Println(strings.Join(ids, " "))
	}
	return nil
}

const killallUsage = `killall [-SIGNAL] [OPTION]... NAME...
Signal the processes with these names.

  -s, --signal=SIGNAL  send this signal, not TERM
  -q, --quiet          say nothing of a name that none has
Unsupported: -e -I -g -i -l -o -r -u -v -w -y
`

func killall(p *proc.Proc) error {
	sig := takeSignal(p)
	o := p.Options(killallUsage)
	if o.Has("s") {
		sig = mustSignal(p, o.Value("s", ""))
	}
	for _, name := range o.Need(1, proc.Any) {
		found := processesNamed(p, name, false)
		for _, process := range found {
			_ = p.Kill(process.PID, sig) // it may just have ended
		}
		if len(found) > 0 {
			continue
		} else if p.Status = 1; !o.Has("q") {
			_, _ = p.Stderr.WriteString(name + ": no process found\n")
		}
	}
	return nil
}
