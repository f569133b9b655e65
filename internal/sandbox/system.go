package sandbox

import (
	"slices"
	"sync"
)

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

var systemFiles = sync.OnceValue(func() []string {
	return slices.DeleteFunc([]string{
		"/etc/ld.so.cache", "/etc/localtime", "/etc/mime.types", "/etc/gitconfig", "/etc/gitattributes",
		"/etc/ssl/openssl.cnf", "/etc/pki/tls/openssl.cnf",
		"/dev/zero", "/dev/random", "/dev/urandom", "/proc/cpuinfo", "/proc/meminfo", "/proc/stat",
	}, func(path string) bool { return !exists(path) })
})

// serverFiles describe the machine and hold no secret. Servers look at them, and few short commands do.
var serverFiles = []string{
	"/etc/timezone", "/etc/os-release", "/etc/locale.alias", "/etc/fonts", "/var/cache/fontconfig", "/proc/loadavg", "/proc/uptime",
}

// lookupFiles are for looking up names in the machine's own way. Without them, a resolver asks localhost.
var lookupFiles = []string{"/etc/resolv.conf", "/etc/hosts", "/etc/host.conf", "/etc/nsswitch.conf", "/etc/gai.conf"}

// connectionFiles are for naming ports and checking certificates.
var connectionFiles = []string{
	"/etc/services", "/etc/protocols", "/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/ca-bundle.pem", "/etc/ca-certificates",
	"/etc/pki/tls/certs", "/etc/pki/ca-trust", "/etc/gnutls/config",
}
