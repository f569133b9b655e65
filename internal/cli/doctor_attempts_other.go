//go:build !linux

package cli

import "errors"

// Only Linux has the layers that these attempts try, so the doctor never makes them here.
var signalParent, holdPrivileges, touchMemory, useWholeCPU = unsupportedAttempt, unsupportedAttempt, unsupportedAttempt, unsupportedAttempt

func unsupportedAttempt(string) error { return errors.ErrUnsupported }
