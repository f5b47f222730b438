package tool

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vsh/vsh/internal/app/jsonc"
	"github.com/vsh/vsh/policy"
)

// GeminiSettings are the parts of Gemini CLI's settings.json that concern its shell.
type GeminiSettings struct {
	Tools struct {
		Core    []string `json:"core"`
		Exclude []string `json:"exclude"`
		Shell   struct {
			EnableInteractiveShell bool     `json:"enableInteractiveShell"`
			ShowColor              bool     `json:"showColor"`
			Pager                  string   `json:"pager"`
			InactivityTimeout      *float64 `json:"inactivityTimeout"` // in seconds: 300, or none if it is not above 0
		} `json:"shell"`
		TruncateToolOutputThreshold *int `json:"truncateToolOutputThreshold"` // in characters: 40,000
	} `json:"tools"`
	Security struct {
		EnvironmentVariableRedaction struct {
			Enabled bool     `json:"enabled"`
			Allowed []string `json:"allowed"`
			Blocked []string `json:"blocked"`
		} `json:"environmentVariableRedaction"`
	} `json:"security"`

	// The older names of Tools.Core and Tools.Exclude.
	CoreTools    []string `json:"coreTools"`
	ExcludeTools []string `json:"excludeTools"`
}

// openGemini reads the project's own settings unless it is given some.
func openGemini(o Options, settings []byte) (*Set, error) {
	if settings == nil && o.Path != "" {
		var err error
		if settings, err = os.ReadFile(filepath.Join(o.Path, ".gemini", "settings.json")); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		// Or a script could lift its own rules for the next start.
		o.Shell.Ignore = append(slices.Clip(o.Shell.Ignore), "/.gemini/settings.json")
	}
	return openWith(Gemini, o, settings, jsonc.Decode)
}

func (s GeminiSettings) rules() (rules policy.Rules, err error) {
	core := s.Tools.Core
	if core == nil {
		core = s.CoreTools
	}
	allowed, allowsAll, coreErr := shellEntries(core)
	blocked, blocksAll, excludeErr := shellEntries(slices.Concat(s.Tools.Exclude, s.ExcludeTools))
	if rules.Block = blocked; blocksAll {
		rules.Allow = []string{}
	} else if core != nil && !allowsAll {
		rules.Allow = append([]string{}, allowed...)
	}
	if rules.Allow != nil && len(rules.Allow) == 0 { // the tool is off, so not even a bare redirection may run
		rules.BlockText = []string{`^`}
	}
	if env := s.Security.EnvironmentVariableRedaction; env.Enabled {
		rules.KeepEnv = append([]string{"GEMINI_CLI_*", "GIT_CONFIG_*"}, env.Allowed...)
		rules.DropEnv = append(strings.Fields("*TOKEN* *SECRET* *PASSWORD* *PASSWD* *KEY* *AUTH* *CREDENTIAL* *CREDS* *PRIVATE* *CERT* "+
			"CLIENT_ID DB_URI CONNECTION_STRING DATABASE_URL AWS_DEFAULT_REGION AZURE_CLIENT_ID AZURE_TENANT_ID SLACK_WEBHOOK_URL "+
			"TWILIO_ACCOUNT_SID GOOGLE_CLOUD_PROJECT GOOGLE_CLOUD_ACCOUNT FIREBASE_PROJECT_ID"), env.Blocked...)
	}
	return rules, errors.Join(coreErr, excludeErr)
}

// shellEntries returns the prefixes that a list of tools has for the shell, and whether it names the whole tool.
func shellEntries(tools []string) (prefixes []string, whole bool, err error) {
	for _, entry := range tools {
		name, rest, hasPrefix := strings.Cut(strings.TrimSpace(entry), "(")
		prefix, closed := strings.CutSuffix(rest, ")")
		switch name = strings.TrimSpace(name); {
		case name != "run_shell_command" && name != "ShellTool":
		case !hasPrefix:
			whole = true
		case !closed || strings.TrimSpace(prefix) == "":
			return nil, false, fmt.Errorf("%q should read run_shell_command(PREFIX)", entry)
		default:
			prefixes = append(prefixes, prefix)
		}
	}
	return prefixes, whole, nil
}
