package proc

// Advice says what to do without a well-known program that a sandbox lacks, or returns "".
func Advice(name string) string {
	switch name {
	case "sudo", "su", "doas":
		return "there is one user and no root here; run the command without " + name
	case "apt", "apt-get", "dpkg", "yum", "dnf", "apk", "brew", "conda", "gem":
		return "packages cannot be installed in this sandbox; `ls /usr/bin` lists what it has"
	case "vi", "vim", "nano", "emacs":
		return "there is no screen editor; change files with sed -i, patch, or cat > FILE <<'EOF'"
	case "curl", "wget":
		return "this sandbox has no network; its operator can allow destinations with --allow-net"
	case "ssh", "scp", "nc", "ping":
		return "this sandbox has no network, beyond the HTTP requests that its operator allows with --allow-net"
	case "python", "python3", "pip", "pip3", "node", "npm", "npx", "qjs", "perl", "prove", "make", "sqlite3", "yq",
		"msgfmt", "msgmerge", "xgettext":
		return name + " is in vsh's tool pack, which the user can install with `vsh tools add` from a release, " +
			"or with toolbox/build from the source; awk, sed, jq and bc are here"
	case "ruby":
		return name + " is not installed in this sandbox; awk, sed, jq and bc are"
	case "gcc", "cc", "g++", "go", "cargo", "docker", "git":
		return "host programs cannot run in this sandbox, unless its operator allows one with --host-command " + name
	case "man", "info":
		return "there are no manuals; every command answers --help"
	}
	return ""
}
