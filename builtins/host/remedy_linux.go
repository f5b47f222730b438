package host

import (
	"os/exec"
	"strings"
)

// whyNoJail returns what to do about a host on which bubblewrap cannot make any jail, or "" if it can.
func (d *Door) whyNoJail() string {
	trial := exec.Command(d.bubblewrap, "--unshare-all", "--unshare-user", "--disable-userns", "--ro-bind", "/", "/", "--proc", "/proc",
		"--", d.bubblewrap, "--version")
	trial.Env = []string{}
	complaint, err := trial.CombinedOutput()
	if err == nil {
		return ""
	}
	return remedy(string(complaint), d.bubblewrap, readText)
}

// remedy goes by bubblewrap's complaint and the kernel's settings, which read gives.
func remedy(complaint, bubblewrap string, read func(file string) string) string {
	setting := func(name string) string { return strings.TrimSpace(read("/proc/sys/" + name)) }
	switch {
	case strings.Contains(complaint, "Unknown option"):
		return "install bubblewrap 0.8 or later"
	case setting("kernel/apparmor_restrict_unprivileged_userns") == "1":
		return "AppArmor keeps it from making user namespaces. To allow that, run:\n" +
			"  echo 'abi <abi/4.0>, profile bwrap " + bubblewrap + " flags=(unconfined) { userns, }' | sudo tee /etc/apparmor.d/bwrap\n" +
			"  sudo apparmor_parser -r /etc/apparmor.d/bwrap"
	case setting("kernel/unprivileged_userns_clone") == "0":
		return "user namespaces are turned off. To allow them, run: sudo sysctl kernel.unprivileged_userns_clone=1"
	case setting("user/max_user_namespaces") == "0":
		return "user namespaces are turned off. To allow them, run: sudo sysctl user.max_user_namespaces=10000"
	}
	return "it needs user namespaces and a /proc of its own. In Docker, start the container with --security-opt seccomp=unconfined " +
		"--security-opt apparmor=unconfined --security-opt systempaths=unconfined"
}
