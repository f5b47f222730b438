// Package bytes is the commands that encode, dump and sum bytes.
package bytes

import "github.com/vsh/vsh/proc"

// Commands returns the family's commands by name.
func Commands() map[string]proc.Command {
	return map[string]proc.Command{
		"b2sum":     b2sum,
		"base32":    base32Command,
		"base64":    base64Command,
		"basenc":    basenc,
		"cksum":     cksum,
		"dd":        dd,
		"hd":        hd,
		"hexdump":   hexdump,
		"md5sum":    md5sum,
		"od":        od,
		"sha1sum":   sha1sum,
		"sha224sum": sha224sum,
		"sha256sum": sha256sum,
		"sha384sum": sha384sum,
		"sha512sum": sha512sum,
		"shasum":    shasum,
		"strings":   stringsCommand,
		"sum":       sum,
		"xxd":       xxd,
	}
}
