package guard

import (
	"fmt"
	"strconv"
)

// A Code says why the guard refused or ended a call. It matches an [Error] with that code in [errors.Is].
type Code string

// The codes of an [Error].
const (
	CodeDenied              Code = "SHELLGUARD_DENIED"
	CodeInvalidRegistration Code = "SHELLGUARD_INVALID_REGISTRATION"
	CodeTimeout             Code = "SHELLGUARD_TIMEOUT"
	CodeStdoutLimit         Code = "SHELLGUARD_STDOUT_LIMIT"
	CodeStderrLimit         Code = "SHELLGUARD_STDERR_LIMIT"
	CodeMemoryLimit         Code = "SHELLGUARD_MEMORY_LIMIT"
	CodeSandboxUnavailable  Code = "SHELLGUARD_SANDBOX_UNAVAILABLE"
	CodeStartFailed         Code = "SHELLGUARD_START_FAILED"
)

func (c Code) Error() string { return string(c) }

// Meta holds an error's details. At a limit, those of [Guard.Exec] include the output so far as the strings "stdout"
// and "stderr", and those of [Guard.Spawn] its hashes as "stdoutHash" and "stderrHash".
type Meta = map[string]any

// An Error is a refusal or a limit. A command's non-zero exit is not one.
type Error struct {
	Message string `json:"error"`
	Code    Code   `json:"code"`
	// Meta is never nil.
	Meta Meta `json:"meta"`
}

func (e *Error) Error() string { return e.Message }

// Is reports whether target is the error's code.
func (e *Error) Is(target error) bool { return target == e.Code }

func newError(code Code, meta Meta, format string, args ...any) *Error {
	return &Error{Message: fmt.Sprintf(format, args...), Code: code, Meta: meta}
}

// quote makes a caller's text safe for a terminal and short enough for a message.
func quote(text string) string {
	const longest = 200
	if len(text) > longest {
		return fmt.Sprintf("%q... (%d bytes)", text[:longest], len(text))
	}
	return strconv.Quote(text)
}
