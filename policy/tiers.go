package policy

import (
	"slices"
	"strings"
)

// DefaultTiers returns the classes that roles use unless they are given others.
func DefaultTiers() []Class {
	return slices.Concat(gitClasses(), hostClasses(), infrastructureClasses(), registryClasses(), []Class{
		{Tier: ReadOnly, Commands: "[ ag awk base32 base64 basename bc cat cksum cmp column comm cut date df diff dirname du echo egrep " +
			"expand expr fd fdfind fgrep file fmt fold gawk grep head hexdump hostname id join jq less ls mawk md5sum more nawk nl numfmt od " +
			"paste printenv printf ps read_file readlink realpath rev rg seq sha1sum sha256sum sha512sum sleep sort stat strings tac tail tr tree " +
			"uname uniq wc which whoami xxd yes yq"},
		// What these start is judged in its turn.
		{Tier: ReadOnly, Commands: "bash env find nice nohup sh time timeout xargs"},
		// These change only files, which a read-only workspace confines to scratch folders.
		{Tier: ReadOnly, Commands: "chmod cp install ln mkdir mktemp mv rm rmdir sed tee touch"},
	})
}

// options matches options with the values that they may have.
const options = `(?: -\S*(?: [^-\s]\S*)?)*`

// subcommand matches arguments that start with the given words, each a regular expression, apart from options.
func subcommand(words ...string) string {
	return "^" + options + " (?:" + strings.Join(words, ")"+options+" (?:") + ") "
}

func anyWord(choices string) string { return " (?:" + choices + ") " }

// both matches two words in either order.
func both(a, b string) string {
	return anyWord(a) + `(?:\S+ )*(?:` + b + ") |" + anyWord(b) + `(?:\S+ )*(?:` + a + ") "
}

func forbid(reason, commands string, args ...string) Class {
	return Class{Forbidden, commands, strings.Join(args, "|"), reason}
}

func gitClasses() []Class {
	const (
		reason = "Only read-only git commands are allowed"
		global = `^(?: -C \S+| --no-pager| -P| --no-optional-locks)* `
	)
	return []Class{
		forbid(reason, "git", anyWord(`--output(?:=\S*)?|--ext-diff|--textconv|--exec(?:=\S*)?|--paginate`)),
		{Tier: ReadOnly, Commands: "git", Args: global + `(?:status|log|diff|show|rev-parse) `},
		{Tier: ReadOnly, Commands: "git", Args: global + `branch(?: (?:--list|-l|--show-current|-a|--all|-r|--remotes|-vv?|--verbose|--format=\S*))* $`},
		forbid(reason, "git"),
	}
}

func hostClasses() []Class {
	const (
		reason     = "Commands that administer the system are forbidden"
		systemPath = `/+\*?|/+(?:etc|usr|[Ss]ystem|bin|sbin|boot|var|lib|dev|proc|sys)(?:/\S*)?`
	)
	return []Class{
		forbid(reason, "shutdown reboot poweroff halt fdisk parted iptables nft ufw mkfs mkfs.ext2 mkfs.ext3 mkfs.ext4 mkfs.xfs mkfs.btrfs mkfs.vfat mkfs.fat mkfs.ntfs"),
		forbid("Copying raw data with dd is forbidden", "dd", anyWord(`if=\S*|of=/dev\S*`)),
		// Deeper paths are left to the filesystem, since a workspace may lie below /var or /usr.
		forbid("Removing system folders is forbidden", "rm", both(`-[a-zA-Z]*[frR][a-zA-Z]*|--force|--recursive`,
			`/+\*?|/+(?:etc|System|bin|sbin|boot|lib|dev|proc|sys)(?:/\S*)?|/+(?:usr|var)(?:/[^/\s]*/?)?`)),
		forbid(reason, "kill", ` 1 $`, `\S -1 $`, `^ -1 $`),
		forbid(reason, "pkill killall", both(`-9|-KILL|-SIGKILL`, `node|python3?|java|sh`)),
		forbid(reason, "mount umount", anyWord(systemPath)),
		forbid(reason, "systemctl service", anyWord(`poweroff|reboot|halt|rescue|emergency|default`),
			both(`stop|disable|mask`, `(?i:network|networkmanager|sshd|docker)(?:\.service)?`)),
		forbid("Removing or replacing system packages is forbidden", "apt apt-get yum dnf pacman snap brew",
			subcommand(`remove|purge|autoremove|dist-upgrade|full-upgrade|uninstall|cleanup`), subcommand("services", "stop"), anyWord(`-R[a-z]*`)),
		forbid("Database clients are forbidden", "psql mysql mariadb mongosh mongo redis-cli sqlcmd createdb createuser dropdb dropuser pg_restore"),
		forbid("Destructive database dumps are forbidden", "pg_dump mysqldump", both(`-f|--force`, `\S*(?i:drop|delete|truncate|clean)\S*`)),
	}
}

func infrastructureClasses() []Class {
	const (
		reason = "Changes to infrastructure are forbidden"
		cloud  = "Changes to cloud resources are forbidden"
	)
	return []Class{
		forbid(reason, "docker podman nerdctl", subcommand(`push|login|logout`), subcommand(`\w+`, `prune|push`),
			both(`down`, `-v|--volumes|--rmi(?:=\S*)?|--remove-orphans`),
			anyWord(`--privileged(?:=true)?|--(?:pid|net|network|ipc|uts|userns)[= ]host|--cap-add[= ](?i:all|(?:cap_)?sys_admin)|--security-opt[= ]\S*unconfined`),
			anyWord(`(?:-v|--volume|--mount)[= ](?:\S*(?:source|src)=)?(?:/|/etc|/root|/proc|/sys|/dev|\S*/docker\.sock|\S*/\.ssh|\S*/\.aws)[:,]\S*`)),
		forbid(reason, "kubectl", subcommand(`apply|create|delete|patch|edit|replace|scale|autoscale|cordon|uncordon|drain|taint|run|expose|label|annotate|debug|set`),
			subcommand("rollout", `restart|undo|pause|resume`), subcommand("auth", "reconcile"), subcommand("certificate", `approve|deny`),
			anyWord(`--force|--grace-period=0|--all|-A|--all-namespaces`)),
		forbid(reason, "helm", subcommand(`install|upgrade|uninstall|rollback|test|push`), subcommand("registry", `login|logout`),
			subcommand("repo", `add|remove|update`), subcommand("plugin", `install|uninstall|update`), anyWord("--force")),
		forbid(reason, "terraform terragrunt", subcommand(`apply|destroy|import|force-unlock|taint|untaint`),
			subcommand("state", `rm|mv|push|replace-provider`), subcommand("workspace", `new|delete|select`)),
		forbid(reason, "pulumi", subcommand(`up|destroy|cancel`), subcommand("stack", `rm|init|import`), subcommand("state", `delete|unprotect`)),
		forbid(reason, "sst", subcommand(`deploy|dev|remove`), subcommand("secret", `set|remove`), subcommand("state", `edit|remove|repair`)),
		{Tier: Standard, Commands: "cdk", Args: `^ init (?:\S+ )*--generate-only `},
		forbid(reason, "cdk", subcommand(`deploy|destroy|bootstrap|watch|init`)),
		forbid(cloud, "aws", subcommand("s3", `cp|mv|rm|rb|sync|mb`),
			subcommand(`\S+`, `(?:create|delete|update|modify|put|remove|terminate|stop|start|reboot|revoke|disable|deregister|attach|detach|run|schedule)-\S+`)),
		{Tier: Standard, Commands: "gcloud az", Args: `^ (?:config|auth list) `},
		forbid(cloud, "gcloud", subcommand("auth"), anyWord(`(?:create|delete|update|remove|reset|resize|start|stop|deploy|destroy|import|export|add|set)(?:-\S+)?`)),
		forbid(cloud, "az", anyWord(`create|delete|update|start|stop|restart|deallocate|purge|import|export|move|swap`)),
	}
}

func registryClasses() []Class {
	const reason = "Publishing to a package registry is forbidden"
	return []Class{
		forbid(reason, "npm pnpm", subcommand(`publish|unpublish|deprecate|adduser|login|star|unstar`),
			subcommand(`dist-tag|owner|access|org|team|token|hook`, `add|rm|remove|set|grant|revoke|create|destroy|update|public|restricted`)),
		forbid(reason, "yarn", subcommand(`publish|login`), subcommand("npm", `publish|login`), subcommand(`owner|tag`, `add|remove|rm`)),
		forbid(reason, "bun poetry uv", subcommand("publish")),
		forbid(reason, "cargo gem", subcommand(`publish|push|yank`), both("owner", `-a|--add|-r|--remove`)),
		forbid(reason, "twine", subcommand("upload")),
		forbid(reason, "mvn mvnw", anyWord(`deploy(?::\S+)?`)),
		{Tier: Standard, Commands: "gradle gradlew", Args: `^(?: (?:-\S+|clean|build|\S*ToMavenLocal))* $`},
		forbid(reason, "gradle gradlew", anyWord(`(?:\S*:)?publish\S*`)),
		forbid(reason, "dotnet", subcommand("nuget", `push|delete`)),
		forbid(reason, "mix", subcommand(`hex\.publish|hex\.retire`), subcommand(`hex\.owner`, `add|remove|transfer`)),
		forbid(reason, "swift", subcommand("package-registry", "publish")),
	}
}
