package search

import (
	"strings"

	"github.com/vsh/vsh/builtins/search/internal/find"
	"github.com/vsh/vsh/proc"
)

const findUsage = `find [-H | -L | -P] [PATH]... [EXPRESSION]
Walk each PATH in order of name, and evaluate the expression for each file. Without an action, print those that pass.

Operators: ( E )  ! E  -not E  E -a E  E -and E  E -o E  E -or E  E , E
Options: -daystart -depth -files0-from FILE -follow -maxdepth N -mindepth N -mount -regextype TYPE -xdev
Names: -name GLOB -path GLOB -wholename GLOB -lname GLOB -regex PATTERN, and each with i, as in -iname
Times: -mtime N -mmin N -newer FILE, the same with a and c, -newerXY FILE -newerXt DATE -used N
Other tests: -empty -executable -false -gid N -group NAME -inum N -links N -nogroup -nouser -perm [-/]MODE
  and -readable -samefile FILE -size N[cwbkMG] -true -type LETTERS -uid N -user NAME -writable -xtype LETTERS
Printing: -print -print0 -printf FORMAT -ls, and each with f and a file, as in -fprint FILE
Other actions: -delete -prune -quit -exec COMMAND ; -exec COMMAND {} + -execdir -ok -okdir
N may be +N for more than N, or -N for less.
-fstype TYPE is true for overlay alone.
Unsupported: -D -context
`

func findCommand(p *proc.Proc) error {
	if len(p.Args) == 2 {
		if name := strings.TrimLeft(p.Args[1], "-"); name != p.Args[1] && (name == "help" || name == "version") {
			p.Args = []string{p.Args[0], "--" + name}
			p.Options(findUsage)
		}
	}
	return find.Run(p)
}
