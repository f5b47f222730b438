package scripttest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// RealBash runs a script in real bash, in a bubblewrap jail that looks like vsh's machine. If JQ
// names a jq 1.7 in the environment, it stands in for the system's.
func RealBash(script string) (Answer, error) {
	etc, err := os.MkdirTemp("", "vsh-jail")
	if err != nil {
		return Answer{}, err
	}
	defer func() { _ = os.RemoveAll(etc) }()
	args := strings.Fields(`--unshare-all --die-with-parent --new-session --uid 1000 --gid 1000 --hostname vsh --ro-bind /usr /usr
		--ro-bind /etc/alternatives /etc/alternatives --symlink usr/bin /bin --symlink usr/lib /lib --symlink usr/lib64 /lib64
		--ro-bind /usr/bin/bash /usr/bin/dash --dev /dev --proc /proc --size 268435456 --tmpfs /tmp --size 268435456 --tmpfs /workspace
		--size 268435456 --tmpfs /home/user --chdir /workspace`)
	files := map[string]string{"/etc/passwd": "root:x:0:0:root:/root:/bin/bash\nuser:x:1000:1000:user:/home/user:/bin/bash\n", "/etc/group": "root:x:0:\nuser:x:1000:\n"}
	if jq := os.Getenv("JQ"); jq != "" {
		args = append(args, "--ro-bind", filepath.Dir(filepath.Dir(jq)), "/opt/jq")
		files["/usr/bin/jq"] = "#!/bin/bash\nexec /opt/jq/bin/jq \"$@\"\n"
	}
	for path, content := range files {
		source := filepath.Join(etc, filepath.Base(path))
		if err := os.WriteFile(source, []byte(content), 0o755); err != nil {
			return Answer{}, err
		}
		args = append(args, "--ro-bind", source, path)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	args = append(append([]string{"--as=4294967296", "bwrap"}, args...), "--remount-ro", "/", "bash", "-c", script)
	command := exec.CommandContext(ctx, "prlimit", args...)
	command.ExtraFiles = make([]*os.File, 16) // closes what this process has inherited
	command.Env = []string{"PATH=/usr/bin:/bin", "HOME=/home/user", "USER=user", "LANG=C.UTF-8"}
	stdout, err := command.Output()
	var exit *exec.ExitError
	if errors.As(err, &exit) && ctx.Err() == nil && !strings.HasPrefix(string(exit.Stderr), "bwrap:") {
		return Answer{string(stdout), exit.ExitCode()}, nil
	} else if err != nil {
		return Answer{}, fmt.Errorf("running bash in bubblewrap: %w", err)
	}
	return Answer{Stdout: string(stdout)}, nil
}
