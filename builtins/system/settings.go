package system

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/text/quote"
	"github.com/vsh/vsh/proc"
)

const getconfUsage = `getconf NAME [PATH]
Print a limit or a setting of the virtual machine.
`

func getconf(p *proc.Proc) error {
	name := p.Options(getconfUsage).Need(1, 2)[0]
	if strings.HasPrefix(name, "_NPROCESSORS_") {
		p.Args = p.Args[:1]
		return nproc(p)
	}
	value, known := map[string]string{"ARG_MAX": "2097152", "CHAR_BIT": "8", "CLK_TCK": "100", "INT_MAX": "2147483647", "INT_MIN": "-2147483648",
		"LINE_MAX": "2048", "LONG_BIT": "64", "NAME_MAX": "255", "OPEN_MAX": "1024", "PAGESIZE": "4096", "PAGE_SIZE": "4096", "PATH": "/bin:/usr/bin",
		"PATH_MAX": "4096", "PIPE_BUF": "4096", "UINT_MAX": "4294967295", "ULONG_MAX": "18446744073709551615", "WORD_BIT": "32"}[name]
	if p.FailStatus = 2; !known {
		p.Fatalf("Unrecognized variable `%s'", name)
	}
	p.Stdout.Println(value)
	return nil
}

const getentUsage = `getent passwd|group [KEY]...
Print the entries for names or ids, or all of them. The status is 2 if one is missing.
`

func getent(p *proc.Proc) error {
	args := p.Options(getentUsage).Need(1, proc.Any)
	if args[0] != "passwd" && args[0] != "group" {
		p.Unsupported("the database " + quote.Curly(args[0]))
	}
	text, err := p.ReadFile("/etc/" + args[0])
	if len(args) == 1 {
		p.Stdout.Print(text)
	}
	entries := slices.Collect(strings.Lines(text))
	for _, key := range args[1:] {
		if i := slices.IndexFunc(entries, func(entry string) bool {
			fields := strings.Split(entry+"::", ":")
			return fields[0] == key || fields[2] == key
		}); i >= 0 {
			p.Stdout.Print(entries[i])
		} else {
			p.Status = 2
		}
	}
	return err
}

const localeUsage = `locale [OPTION] [charmap]
Print the settings of the locale, or its encoding.

  -a, --all-locales  list the locales
`

func locale(p *proc.Proc) error {
	o := p.Options(localeUsage)
	switch o.Need(0, 1); {
	case o.Has("a"):
		p.Stdout.Println("C\nC.utf8\nPOSIX")
	case o.Arg(0, "") == "charmap":
		p.Stdout.Println(map[bool]string{true: "UTF-8", false: "ANSI_X3.4-1968"}[p.UTF8()])
	case len(o.Args) > 0:
		p.Unsupported("the keyword " + quote.Curly(o.Args[0]))
	default:
		all := p.Getenv("LC_ALL")
		p.Stdout.Println("LANG=", p.Getenv("LANG"), "\nLANGUAGE=", p.Getenv("LANGUAGE"))
		for name := range strings.FieldsSeq("CTYPE NUMERIC TIME COLLATE MONETARY MESSAGES PAPER NAME ADDRESS TELEPHONE MEASUREMENT IDENTIFICATION") {
			value := p.Getenv("LC_" + name)
			if value == "" || all != "" {
				value = `"` + cmp.Or(all, p.Getenv("LANG"), "POSIX") + `"`
			}
			p.Stdout.Println("LC_", name, "=", value)
		}
		p.Stdout.Println("LC_ALL=", all)
	}
	return nil
}

const whoUsage = `who [OPTION]... [am i]
List those who are logged in, which nobody is.

  -m, -s, -u          ignored, as there is nobody to list
  -q, --count         print how many there are
Unsupported: -a --all -b --boot
`

func who(p *proc.Proc) error {
	o := p.Options(whoUsage)
	if o.Need(0, 2); o.Has("q") {
		p.Stdout.Println("\n# users=0")
	}
	return nil
}

const uuidgenUsage = `uuidgen [OPTION]
Print a random UUID.

  -r, --random  as by default
Unsupported: -t --time -m --md5 -s --sha1 -n --namespace -N --name -x --hex
`

func uuidgen(p *proc.Proc) error {
	p.Options(uuidgenUsage).Need(0, 0)
	var b [16]byte
	p.Random(b[:])
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80 // the version and the variant
	p.Stdout.Printf("%x-%x-%x-%x-%x\n", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
	return nil
}
