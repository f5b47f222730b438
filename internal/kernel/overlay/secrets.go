package overlay

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/vsh/vsh/internal/text/gitignore"
)

// hasSecretName reports whether a file's path is one at which people keep credentials.
// It is code and not patterns because it judges every file of every listing.
func hasSecretName(file string) bool {
	dir, name := splitLower(file)
	name = strings.ToLower(name)
	if !isSecretByName(name) && !isInCredentialFolder(dir, name) {
		return false
	}
	// Installed packages bring certificates and test keys, and must stay whole and removable.
	folders := "/" + dir + "/"
	return !isTemplate(name) && !strings.Contains(folders, "/node_modules/") && !strings.Contains(folders, "/site-packages/") &&
		!strings.Contains(folders, ".git/refs/") && !strings.Contains(folders, ".git/logs/")
}

// isSecretByName reports whether a name is that of a secret in any folder.
func isSecretByName(name string) bool {
	lower := func() string { return strings.ToLower(name) } // most names are told by their extension alone
	if strings.HasPrefix(name, ".") && (isEnvFile(lower()) || isCredentialDotFile(lower())) {
		return true
	}
	switch extension := strings.ToLower(path.Ext(name)); extension {
	case ".env":
		return lower() != "go.env"
	case ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".kdbx":
		return !strings.Contains(lower(), "pub")
	case ".pem":
		return strings.Contains(lower(), "priv") || !isPublicPEM(strings.TrimSuffix(lower(), ".pem"))
	case "", ".bak", ".old", ".orig":
		name := lower()
		return name == "_netrc" || name == "kubeconfig" || isSSHKey(strings.TrimSuffix(name, extension))
	case ".tfstate", ".kubeconfig":
		return true
	case ".backup":
		return strings.HasSuffix(lower(), ".tfstate.backup")
	case ".csv":
		return lower() == "credentials.csv" || strings.HasSuffix(lower(), "_accesskeys.csv")
	case ".gpg":
		return lower() == "secring.gpg"
	case ".json":
		return isCredentialJSON(lower())
	}
	return false
}

func isEnvFile(name string) bool {
	switch path.Ext(name) {
	case ".js", ".mjs", ".cjs", ".ts", ".py", ".md":
		return false
	}
	if rest, ok := cutAny(name, ".env", ".dev.vars"); ok {
		return rest == "" || rest == "rc" || strings.IndexByte(".-_~", rest[0]) >= 0 || strings.HasPrefix(rest, "rc.")
	}
	return false
}

func isSSHKey(stem string) bool {
	_, hasUsualName := cutAny(stem, "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519")
	return hasUsualName || hasAnySuffix(stem, "_rsa", "_ed25519", "_ecdsa", "deploy_key", "deploy-key", "private_key", "private-key") ||
		strings.HasPrefix(stem, "ssh_host_") && strings.HasSuffix(stem, "_key")
}

func isPublicPEM(stem string) bool {
	if strings.Contains(stem, "pub") {
		return true
	}
	return !strings.Contains(stem, "key") && (stem == "ca" || hasAnySuffix(stem, "cert", "certs", "chain", "bundle", "-ca", "_ca", "crt", "csr"))
}

func isCredentialDotFile(name string) bool {
	switch name {
	case ".netrc", ".git-credentials", ".pgpass", ".pypirc", ".my.cnf", ".s3cfg", ".boto", ".dockercfg", ".vault-token", ".htpasswd":
		return true
	}
	return false
}

func isCredentialJSON(name string) bool {
	switch name {
	case "credentials.json", "credentials.tfrc.json", "application_default_credentials.json":
		return true
	}
	_, isGoogles := cutAny(name, "client_secret", "service-account", "service_account", "serviceaccount")
	return isGoogles || strings.Contains(name, "firebase-adminsdk") || hasAnySuffix(name, "service-account.json", "-credentials.json")
}

// isInDotFolder reports whether a folder is or lies in one whose name starts with a dot, as all those for credentials do.
func isInDotFolder(dir string) bool {
	return dir != "." && (strings.HasPrefix(dir, ".") || strings.Contains(dir, "/."))
}

func isInCredentialFolder(dir, name string) bool {
	if !isInDotFolder(dir) {
		return false
	}
	folders := "/" + strings.ToLower(dir) + "/"
	switch {
	case strings.Contains(folders, "/.ssh/"):
		return !strings.HasSuffix(name, ".pub") && name != "config" && !strings.HasPrefix(name, "known_hosts")
	case strings.Contains(folders, "/.aws/"):
		return name != "config"
	case strings.Contains(folders, "/.azure/"):
		return strings.Contains(name, "token") || strings.HasPrefix(name, "service_principal")
	case strings.Contains(folders, "/.gnupg/"), strings.Contains(folders, "/.config/gcloud/"):
		return true
	}
	return hasAnySuffix(folders+name, "/.kube/config", "/.docker/config.json", "/.config/gh/hosts.yml", "/.config/git/credentials",
		"/.cargo/credentials", "/.cargo/credentials.toml", "/.gem/credentials", "/.oci/config")
}

// isTemplate reports whether a name says that its file shows the form of a secret, and holds none.
func isTemplate(name string) bool {
	words := strings.FieldsFunc(name, func(r rune) bool { return r == '.' || r == '-' || r == '_' })
	if extension := path.Ext(name); extension == ".key" || extension == ".pem" { // example.com.key is a key
		return false
	}
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"example", "examples", "sample", "template", "tmpl", "tpl", "dist", "defaults", "schema"}, word)
	})
}

func hasAnySuffix(text string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(text, suffix) })
}

// isSecret reports whether a file of the host at this path would be hidden as a secret.
func (h *hiding) isSecret(file string) bool {
	return h.secrets && (hasSecretName(file) || h.secretLinks[file]) && h.judge(file, false) != gitignore.Included
}

// mayHidePlainNamesIn reports whether a folder could have a secret that isSecretByName does not tell.
func (h *hiding) mayHidePlainNamesIn(dir string) bool {
	for target := range h.secretLinks {
		if folder, _ := splitLower(target); folder == dir {
			return true
		}
	}
	return h.secrets && isInDotFolder(dir)
}

// hideSecrets turns the list on for a mount. A link at its top, such as .env, hides its target too.
func (p *placer) hideSecrets(m *mount) {
	h := p.hidingOf(m)
	h.secrets = true
	h.seals = true
	m.maskPasswords()
	if !m.mayHaveLinks() {
		return
	}
	h.secretLinks = map[string]bool{}
	entries, _ := p.view.ReadDir(m.path)
	for _, e := range entries {
		if e.Type != fs.ModeSymlink || !h.isSecret(e.Name) {
			continue
		}
		target, err := p.view.Realpath(join(m.path, e.Name))
		if err != nil {
			target, _ = p.view.FromHost(realHostPath(m.hostDir() + "/" + e.Name))
		}
		relative, inside := strings.CutPrefix(target, m.path+"/")
		if inside && !isTemplate(strings.ToLower(path.Base(relative))) {
			h.secretLinks[relative] = true
		}
	}
}

// noteWritten is told of each file that a commit has put on the host. One with a secret's name
// came from a script, which may go on using it until someone else changes it.
func (m *mount) noteWritten(file string) {
	if m.ignore == nil || !m.ignore.isSecret(file) && !m.mayBeOfOwnStore(file) {
		return
	}
	if now, err := m.layer.lstat(file); err == nil {
		m.ignore.written.Store(file, now)
	}
}

func (m *mount) wroteItself(file string) bool {
	written, ok := m.ignore.written.Load(file)
	if !ok {
		return false
	}
	now, err := m.layer.lstat(file)
	return err == nil && now == written
}

// hasSecretAt reports whether one of the host's secrets is at a path.
func (f *FS) hasSecretAt(m *mount, file string) bool {
	if !m.ignore.isSecret(file) {
		return false
	}
	f.mu.RLock()
	defer f.mu.RUnlock()
	p := f.locate(&f.state, m, file)
	return p.lower != "" && !p.kind.IsDir() && m.ignore.isSecret(p.lower) && !m.wroteItself(p.lower)
}

// refusedSecrets has the first few secrets that scripts have asked for since it was last emptied.
type refusedSecrets struct {
	mu    sync.Mutex
	paths []string
}

func (r *refusedSecrets) add(path string) {
	const most = 3
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.paths) < most && !slices.Contains(r.paths, path) {
		r.paths = append(r.paths, path)
	}
}

// ExplainSecrets returns a sentence for each secret that was refused since the last call.
// An errno cannot say why, nor what to do about it.
func (f *FS) ExplainSecrets() (sentences []string) {
	f.refused.mu.Lock()
	paths := f.refused.paths
	f.refused.paths = nil
	f.refused.mu.Unlock()
	view := f.View()
	for _, name := range paths {
		sentences = append(sentences, view.WhyHidden(name))
	}
	return sentences
}

// WhyHidden says which rule hides an absolute path, and for a secret how to lift it.
func (v *View) WhyHidden(name string) string {
	m, relative := v.fs.mountOf(name)
	if m.ignore == nil || m.ignore.covers(relative, false) || !m.ignore.isSecret(relative) {
		return fmt.Sprintf("%q is hidden by the shell's ignore patterns", name)
	}
	pattern := "!" + strings.ReplaceAll(gitignore.Escape(relative), "'", `'\''`)
	return fmt.Sprintf("%q is hidden because it may hold secrets; the operator can show it with --ignore '%s', "+
		"or all such files with --show-secrets in vsh mcp, and elsewhere by leaving out --hide-secrets", name, pattern)
}
