package sandbox

import "sync"

// systemFolders are, with systemFiles, what every command may read. /usr/bin is not among them, because the dynamic
// loader runs any program that it can read; nor is /etc/passwd.
var systemFolders = sync.OnceValue(func() (folders []string) {
	for _, folder := range []string{
		"/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/share", "/usr/local/lib", "/usr/local/lib64", "/usr/local/share",
		"/etc/crypto-policies", "/sys/devices/system/cpu",
	} {
		// Each rule adds to every start, and most of these are missing or the same as another.
		_ = appendReal(&folders, []string{folder})
	}
	return unique(folders)
})
