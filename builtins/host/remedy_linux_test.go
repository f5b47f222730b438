package host

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEachCauseHasItsRemedy(t *testing.T) {
	for advice, settings := range map[string]map[string]string{
		"profile bwrap /opt/bwrap flags=(unconfined) { userns, }": {"/proc/sys/kernel/apparmor_restrict_unprivileged_userns": "1\n"},
		"sysctl kernel.unprivileged_userns_clone=1":               {"/proc/sys/kernel/unprivileged_userns_clone": "0\n"},
		"sysctl user.max_user_namespaces":                         {"/proc/sys/user/max_user_namespaces": "0\n"},
		"seccomp=unconfined":                                      {"/proc/sys/user/max_user_namespaces": "100\n"},
	} {
		assert.Contains(t, remedy("Permission denied", "/opt/bwrap", func(file string) string { return settings[file] }), advice)
	}
	assert.Contains(t, remedy("bwrap: Unknown option --disable-userns", "", nil), "0.8 or later")
}
