package sandbox

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// SignalName describes the signal.
func SignalName(signal syscall.Signal) string { return signal.String() }

// ForwardedSignals are those that a wrapper passes on.
var ForwardedSignals = []os.Signal{os.Interrupt}

// WorkingDirectory gives its real path.
func WorkingDirectory() (string, error) { return RealPath(".") }

func platformEnv(private string) map[string]string {
	return map[string]string{"HOME": private, "USERPROFILE": private, "TEMP": private, "TMP": private}
}

func systemSearchPath() []string { return []string{filepath.Join(os.Getenv("SystemRoot"), "System32")} }

func ownGroup() *syscall.SysProcAttr { return nil }

func killGroup(leader *os.Process) { _ = leader.Kill() }

// needsShell reports whether Windows would hand the file, with its arguments, to cmd.exe.
func needsShell(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return extension != ".exe" && extension != ".com"
}
