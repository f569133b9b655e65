//go:build !linux

package doctor

import "errors"

// Only Linux has the layers that these attempts try, so the doctor never makes them here.
var (
	signalParent, holdPrivileges, touchMemory = unsupportedAttempt, unsupportedAttempt, unsupportedAttempt
	useWholeCPU, makeGroup                    = unsupportedAttempt, unsupportedAttempt
)

func unsupportedAttempt(string) error { return errors.ErrUnsupported }
