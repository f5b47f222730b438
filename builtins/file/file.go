// Package file is the commands that list, make and change files.
package file

import (
	"errors"
	"slices"
	"strings"
	"syscall"

	"github.com/vsh/vsh/internal/text/filemode"
	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

// Commands returns the family's commands by name.
func Commands() map[string]proc.Command {
	return map[string]proc.Command{
		"basename":   basename,
		"chgrp":      chgrp,
		"chmod":      chmod,
		"chown":      chown,
		"cp":         cp,
		"df":         df,
		"dir":        lsAs("-Cb"),
		"dirname":    dirname,
		"fallocate":  fallocate,
		"mknod":      mknod,
		"mountpoint": mountpoint,
		"namei":      namei,
		"pathchk":    pathchk,
		"shred":      shred,
		"vdir":       lsAs("-lb"),
		"du":         du,
		"install":    install,
		"link":       link,
		"ln":         ln,
		"ls":         ls,
		"mkdir":      mkdir,
		"mkfifo":     mkfifo,
		"mktemp":     mktemp,
		"mv":         mv,
		"readlink":   readlink,
		"realpath":   realpath,
		"rm":         rm,
		"rmdir":      rmdir,
		"stat":       stat,
		"sync":       syncFiles,
		"touch":      touch,
		"truncate":   truncate,
		"unlink":     unlink,
	}
}

// q quotes a file's name within a message.
func q(name string) string { return quote.Always(name) }

// isMissing reports whether err says that there is no such file.
func isMissing(err error) bool {
	return errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ENOTDIR)
}

// statFile describes a file, or with follow unset a symlink itself.
func statFile(p *proc.Proc, name string, follow bool) (*vfs.Info, error) {
	if p.Meter.Work(10); follow {
		return p.FS.Stat(name)
	}
	return p.FS.Lstat(name)
}

// followOption returns the last of -P, -H and -L.
func followOption(o *proc.Options) proc.Follow {
	return proc.Follow(max(0, slices.Index([]string{"P", "H", "L"}, o.Last("P", "H", "L"))))
}

// describeType names a file's type as stat and rm do.
func describeType(info *vfs.Info) string {
	if info.IsRegular() && info.Size() == 0 {
		return "regular empty file"
	}
	names := [...]string{"regular file", "directory", "symbolic link", "fifo", "socket", "character special file", "block special file"}
	return names[strings.IndexByte("-dlpscb", filemode.TypeLetter(info.Mode()))]
}
