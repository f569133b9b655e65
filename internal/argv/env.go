package argv

import "strings"

// loadsCode lists the variables whose value makes some program load or run code.
// A final * stands for any ending.
var loadsCode = strings.Fields(`
	PATH PATHEXT COMSPEC SHELL
	LD_PRELOAD LD_LIBRARY_PATH LD_AUDIT DYLD_* GCONV_PATH OPENSSL_CONF OPENSSL_ENGINES OPENSSL_MODULES
	BASH_ENV ENV BASH_FUNC_* PROMPT_COMMAND PS4 SHELLOPTS ZDOTDIR PSMODULEPATH
	NODE_OPTIONS NODE_PATH BUN_OPTIONS NPM_CONFIG_SCRIPT_SHELL NPM_CONFIG_NODE_OPTIONS NPM_CONFIG_REGISTRY
	NPM_CONFIG_USERCONFIG
	PYTHONPATH PYTHONHOME PYTHONSTARTUP PYTHONWARNINGS PYTHONBREAKPOINT PYTHONUSERBASE
	PIP_INDEX_URL PIP_EXTRA_INDEX_URL UV_INDEX UV_INDEX_URL UV_DEFAULT_INDEX UV_EXTRA_INDEX_URL
	PERL5OPT PERL5LIB PERLLIB PERL5DB RUBYOPT RUBYLIB PHPRC PHP_INI_SCAN_DIR LUA_INIT LUA_PATH LUA_CPATH
	JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS _JAVA_OPTIONS JAVA_OPTS MAVEN_OPTS GRADLE_OPTS CLASSPATH
	DOTNET_STARTUP_HOOKS CORECLR_PROFILER_PATH
	GOFLAGS RUSTC RUSTC_WRAPPER RUSTFLAGS CC CXX MAKEFLAGS MAKEFILES
	GIT_SSH GIT_SSH_COMMAND GIT_ASKPASS GIT_EDITOR GIT_SEQUENCE_EDITOR GIT_PAGER GIT_EXTERNAL_DIFF GIT_EXEC_PATH
	GIT_PROXY_COMMAND GIT_TEMPLATE_DIR GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_PARAMETERS GIT_CONFIG_KEY_*
	SSH_ASKPASS SUDO_ASKPASS RSYNC_RSH TAR_OPTIONS RIPGREP_CONFIG_PATH
	EDITOR VISUAL PAGER MANPAGER BROWSER LESSOPEN LESSCLOSE`)

// Programs give these names harmless meanings far more often, as in ENV=staging.
const onlyByName = "ENV BROWSER CC"

// LoadsCode reports whether the value of the environment variable name makes some program load or run code.
// Where name has marks, it reports whether it can be such a name.
func LoadsCode(name string) bool {
	name = strings.ToUpper(name) // Windows ignores case, and npm reads npm_config_*
	first, last := strings.IndexFunc(name, IsMark), strings.LastIndexFunc(name, IsMark)
	if first < 0 {
		return !listed(onlyByName, name) && canLoadCode(name, "", false)
	}
	return canLoadCode(name[:first], name[last+len(string(rune(FirstMark))):], true)
}

// canLoadCode reports whether the name prefix, or with a gap prefix...suffix, can be in loadsCode.
func canLoadCode(prefix, suffix string, gap bool) bool {
	for _, known := range loadsCode {
		stem, family := strings.CutSuffix(known, "*")
		if prefix == known || family && strings.HasPrefix(prefix, stem) {
			return true
		}
		if gap && strings.HasPrefix(stem, prefix) && strings.HasSuffix(stem[len(prefix):], suffix) {
			return true
		}
	}
	return false
}
