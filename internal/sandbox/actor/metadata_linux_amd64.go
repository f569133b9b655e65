package main

import (
	"maps"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The older calls, which arm64 lacks.
func init() {
	seconds, microseconds := unsafe.Pointer(&unix.Utimbuf{Modtime: newSeconds}), unsafe.Pointer(&[2]unix.Timeval{{}, {Sec: newSeconds}})
	maps.Copy(changes, map[string]func(string) error{
		"mode-chmod":     func(p string) error { return call(unix.SYS_CHMOD, p, newMode) },
		"owner-chown":    func(p string) error { return call(unix.SYS_CHOWN, p, -1, -1) },
		"time-utime":     func(p string) error { return call(unix.SYS_UTIME, p, seconds) },
		"time-utimes":    func(p string) error { return call(unix.SYS_UTIMES, p, microseconds) },
		"time-futimesat": func(p string) error { return call(unix.SYS_FUTIMESAT, opened(p, unix.O_RDONLY), 0, microseconds) },
	})
}
