package shell

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"mvdan.cc/sh/v3/syntax"

	"github.com/vsh/vsh/proc"
)

type redirect struct {
	*redirectToken
	fd       int
	variable string // of {name}>file
	word     *word
}

func (c *compiler) redirects(redirs []*syntax.Redirect) (all []*redirect) {
	for _, redir := range redirs {
		t := c.token(redir.Word).redirect
		r := &redirect{redirectToken: t, fd: statusOf(t.op[0] == '<')}
		if strings.HasPrefix(t.descriptor, "{") {
			r.variable = t.descriptor[1 : len(t.descriptor)-1]
		} else if t.descriptor != "" {
			r.fd, _ = strconv.Atoi(t.descriptor)
		}
		switch _, quoted := t.delimiter(); {
		case !t.isHeredoc():
			r.word = c.commandWord(t.target)
		case quoted:
			r.word = literalWord(t.body)
		default:
			r.word = c.deferredWord(t.body, heredoc)
		}
		all = append(all, r)
	}
	return all
}

// A redirectUndo holds the files that redirections have displaced.
type redirectUndo []savedFile

type savedFile struct {
	fd   int
	file *proc.File
}

func (u *redirectUndo) save(sh *shell, fd int) { *u = append(*u, savedFile{fd, sh.p.Dup(fd)}) }

func (u *redirectUndo) restore(sh *shell) {
	for _, saved := range slices.Backward(*u) {
		_ = sh.p.SetFile(saved.fd, saved.file)
	}
	u.keep()
}

// keep makes the redirections last, as exec does.
func (u *redirectUndo) keep() {
	for _, saved := range slices.Backward(*u) {
		_ = saved.file.Close()
	}
	*u = nil
}

// redirect applies redirections in order, and reports whether all of them worked.
func (sh *shell) redirect(redirects []*redirect, undo *redirectUndo) bool {
	defer sh.releaseTo(sh.transient)
	for _, r := range redirects {
		if name, err := sh.applyRedirect(r, undo); err != nil {
			sh.errorf("%s: %v", name, err)
			return false
		}
	}
	return true
}

var errAmbiguous = errors.New("ambiguous redirect")

// applyRedirect returns an error with the name that it is about.
func (sh *shell) applyRedirect(r *redirect, undo *redirectUndo) (string, error) {
	if strings.HasPrefix(r.op, "<<") {
		text := sh.expandString(r.word)
		if r.op == "<<<" {
			text += "\n"
		}
		return r.descriptor, sh.install(r, sh.p.Text(text), undo)
	}
	targets := sh.expandWords(nil, []*word{r.word})
	if len(targets) != 1 {
		return r.target, errAmbiguous
	}
	target, op := targets[0], r.op
	if op == "<&" || op == ">&" {
		if number := strings.TrimSuffix(target, "-"); isNumber(number) || target == "-" {
			return sh.duplicate(r, target, undo)
		}
		if op == "<&" || r.fd != 1 {
			return target, errAmbiguous
		}
		op = "&>"
	}
	file, err := sh.openTarget(target, op)
	if err != nil {
		return target, err
	}
	if op[0] == '&' {
		undo.save(sh, 2)
		_ = sh.p.SetFile(2, file)
	}
	return r.descriptor, sh.install(r, file, undo)
}

func (sh *shell) openTarget(name, op string) (*proc.File, error) {
	flag := os.O_WRONLY | os.O_CREATE | os.O_TRUNC
	switch op {
	case "<":
		flag = os.O_RDONLY
	case "<>":
		flag = os.O_RDWR | os.O_CREATE
	case ">>", "&>>":
		flag = os.O_WRONLY | os.O_CREATE | os.O_APPEND
	case ">", "&>":
		if !sh.options[optNoclobber] {
			break
		}
		if info, err := sh.p.FS.Stat(name); err != nil || info.IsRegular() {
			flag |= os.O_EXCL
		}
	}
	if strings.HasPrefix(name, "/dev/tcp/") || strings.HasPrefix(name, "/dev/udp/") {
		sh.p.ReportUnsupported(name[:8])
		return nil, errors.New("this sandbox has no network")
	}
	file, err := sh.p.OpenFile(name, flag, 0o666)
	if errors.Is(err, fs.ErrExist) {
		err = errors.New("cannot overwrite existing file")
	}
	return file, err
}

// install puts file on the redirection's descriptor, and closes the handle.
func (sh *shell) install(r *redirect, file *proc.File, undo *redirectUndo) error {
	defer func() { _ = file.Close() }()
	if r.variable == "" {
		undo.save(sh, r.fd)
		return sh.p.SetFile(r.fd, file)
	}
	fd := sh.freeDescriptor(10, 1)
	if sh.options[optVarredirClose] {
		undo.save(sh, fd)
	}
	if sh.p.SetFile(fd, file) != nil {
		return syscall.EMFILE
	}
	if !sh.setReference(r.variable, strconv.Itoa(fd)) {
		return errors.New("cannot assign fd to variable")
	}
	return nil
}

func (sh *shell) duplicate(r *redirect, target string, undo *redirectUndo) (string, error) {
	if target == "-" {
		fd, ok := r.fd, true
		if r.variable != "" {
			fd, ok = parseInt(sh.expandString(sh.compiler().word("${"+r.variable+"}", plain)))
		}
		if !ok {
			return r.variable, errAmbiguous
		}
		undo.save(sh, fd)
		_ = sh.p.SetFile(fd, nil)
		return "", nil
	}
	number, moves := strings.CutSuffix(target, "-")
	source, _ := strconv.Atoi(number)
	if source == r.fd && r.variable == "" {
		return "", nil
	}
	file := sh.p.Dup(source)
	if file == nil {
		return strings.TrimSuffix(r.target, "-"), syscall.EBADF
	}
	err := sh.install(r, file, undo)
	if moves {
		_ = sh.p.SetFile(source, nil)
	}
	return r.descriptor, err
}
