// Package text is the commands that work on lines of text.
package text

import "github.com/vsh/vsh/proc"

// Commands returns the family's commands by name.
func Commands() map[string]proc.Command {
	return map[string]proc.Command{
		"cat":      cat,
		"column":   column,
		"csplit":   csplit,
		"cut":      cut,
		"dos2unix": dos2unix,
		"col":      col,
		"colrm":    colrm,
		"look":     look,
		"envsubst": envsubst,
		"expand":   expand,
		"fmt":      fmtCommand,
		"fold":     fold,
		"head":     head,
		"iconv":    iconv,
		"join":     join,
		"less":     less,
		"more":     more,
		"nl":       nl,
		"numfmt":   numfmt,
		"paste":    paste,
		"pr":       pr,
		"printf":   printfCommand,
		"rev":      rev,
		"seq":      seq,
		"shuf":     shuf,
		"sort":     sort,
		"split":    split,
		"tac":      tac,
		"tail":     tail,
		"tee":      tee,
		"tr":       tr,
		"tsort":    tsort,
		"unexpand": unexpand,
		"uniq":     uniq,
		"unix2dos": unix2dos,
		"wc":       wc,
	}
}
