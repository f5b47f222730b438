package search

import (
	"maps"
	"slices"
	"strings"

	"github.com/vsh/vsh/proc"
)

// builtinTypes has a line for each type: its name, and the globs of its files.
const builtinTypes = `agda *.agda *.lagda
asciidoc *.adoc *.asc *.asciidoc
asm *.S *.asm *.s
awk *.awk
bazel *.BUILD *.bazel *.bazelrc *.bzl BUILD WORKSPACE
c *.[chH] *.[chH].in *.cats
cabal *.cabal
clojure *.clj *.cljc *.cljs *.cljx
cmake *.cmake CMakeLists.txt
coffeescript *.coffee
config *.cfg *.conf *.config *.ini
cpp *.[ChH] *.[ChH].in *.[ch]pp *.[ch]pp.in *.[ch]xx *.[ch]xx.in *.cc *.cc.in *.hh *.hh.in *.inl
crystal *.cr Projectfile
cs *.cs
csharp *.cs
cshtml *.cshtml
css *.css *.scss
csv *.csv
cython *.pxd *.pxi *.pyx
d *.d
dart *.dart
diff *.diff *.patch
docker *Dockerfile*
elisp *.el
elixir *.eex *.ex *.exs
elm *.elm
erb *.erb
erlang *.erl *.hrl
fish *.fish
fortran *.F *.F77 *.F90 *.F95 *.f *.f77 *.f90 *.f95 *.pfo
fsharp *.fs *.fsi *.fsx
go *.go
gradle *.gradle
groovy *.gradle *.groovy
gzip *.gz *.tgz
h *.h *.hpp
haml *.haml
haskell *.c2hs *.cpphs *.hs *.hsc *.lhs
hbs *.hbs
html *.ejs *.htm *.html
java *.java *.jsp *.jspx *.properties
jinja *.j2 *.jinja *.jinja2
js *.js *.jsx *.vue
json *.json composer.lock
jsonl *.jsonl
julia *.jl
jupyter *.ipynb *.jpynb
kotlin *.kt *.kts
less *.less
lisp *.el *.jl *.lisp *.lsp *.sc *.scm
lock *.lock package-lock.json
log *.log
lua *.lua
m4 *.ac *.m4
make *.mak *.mk [Gg][Nn][Uu]makefile [Gg][Nn][Uu]makefile.am [Gg][Nn][Uu]makefile.in [Mm]akefile [Mm]akefile.am [Mm]akefile.in
man *.[0-9][cEFMmpSx] *.[0-9lnpx]
markdown *.markdown *.md *.mdown *.mkdn
matlab *.m
md *.markdown *.md *.mdown *.mkdn
meson meson.build meson_options.txt
mk mkfile
ml *.ml
nim *.nim *.nimble *.nimf *.nims
nix *.nix
objc *.h *.m
ocaml *.ml *.mli *.mll *.mly
org *.org *.org_archive
pdf *.pdf
perl *.PL *.perl *.pl *.plh *.plx *.pm *.t
php *.php *.php3 *.php4 *.php5 *.phtml
po *.po
protobuf *.proto
ps *.cdxml *.ps1 *.ps1xml *.psd1 *.psm1
puppet *.erb *.pp *.rb
py *.py
qml *.qml
r *.R *.Rmd *.Rnw *.r
racket *.rkt
readme *README README*
rst *.rst
ruby *.gemspec *.rb *.rbw .irbrc Gemfile Rakefile config.ru
rust *.rs
sass *.sass *.scss
scala *.sbt *.scala
sh *.bash *.bashrc *.csh *.cshrc *.ksh *.kshrc *.sh *.tcsh *.zsh .bash_login .bash_logout .bash_profile .bashrc .cshrc .kshrc .login .logout .profile .tcshrc .zlogin .zlogout .zprofile .zshenv .zshrc bash_login bash_logout bash_profile bashrc profile zlogin zlogout zprofile zshenv zshrc
slim *.skim *.slim *.slime
sql *.psql *.sql
stylus *.styl
svg *.svg
swift *.swift
systemd *.automount *.conf *.device *.link *.mount *.path *.scope *.service *.slice *.socket *.swap *.target *.timer
tcl *.tcl
tex *.bib *.cls *.dtx *.ins *.ltx *.sty *.tex
textile *.textile
tf *.tf
thrift *.thrift
toml *.toml Cargo.lock
ts *.ts *.tsx
twig *.twig
txt *.txt
vala *.vala
vb *.vb
verilog *.sv *.svh *.v *.vh
vhdl *.vhd *.vhdl
vim *.vim
xml *.dtd *.rng *.sch *.xhtml *.xjb *.xml *.xml.dist *.xsd *.xsl *.xslt
yacc *.y
yaml *.yaml *.yml
zig *.zig
zsh *.zsh .zlogin .zlogout .zprofile .zshenv .zshrc zlogin zlogout zprofile zshenv zshrc
`

// fileTypes returns the globs of each type, as --type-add and --type-clear leave them.
func fileTypes(p *proc.Proc, o *proc.Options) map[string][]string {
	types := map[string][]string{}
	for line := range strings.Lines(builtinTypes) {
		fields := strings.Fields(line)
		types[fields[0]] = fields[1:]
	}
	for _, option := range o.All {
		name, definition, _ := strings.Cut(option.Value, ":")
		switch others, includes := strings.CutPrefix(definition, "include:"); {
		case option.Name == "type-clear":
			delete(types, name)
		case option.Name != "type-add":
		case name == "" || definition == "":
			rgFatal(p, "invalid definition (format is type:glob, e.g., html:*.html)")
		case includes:
			for other := range strings.SplitSeq(others, ",") {
				p.Meter.Reserve(32 * len(types[other]))
				types[name] = append(types[name], types[other]...)
			}
		default:
			types[name] = append(types[name], definition)
		}
	}
	return types
}

func listTypes(p *proc.Proc, types map[string][]string) {
	for _, name := range slices.Sorted(maps.Keys(types)) {
		p.Stdout.Println(name, ": ", strings.Join(slices.Sorted(slices.Values(types[name])), ", "))
	}
}
