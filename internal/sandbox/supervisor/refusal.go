// Package supervisor answers the system calls that a confined command's seccomp filter hands over.
//
// Landlock is the wall, and the supervisor does what that can't. A command can change an argument in its memory, or what
// a descriptor or a link stands for, while its call waits. So a call goes on only where the wall would stop a swapped
// argument anyway, or where all that was checked lies in registers. Otherwise the supervisor acts itself, without
// capabilities, on its own copy of the arguments and on descriptors of its own.
package supervisor

// A Refusal is something that a command was denied.
type Refusal struct {
	// Action is "read", "write", "exec", "connect", "socket" or "listen".
	Action, Target string
	// Grant is the path or host that a grant would have to name.
	Grant string
	Cause Cause
}

// A Cause is what lies behind a refusal.
type Cause uint8

// The causes.
const (
	Ungranted Cause = iota
	// Protected is by default, and Denied by the operator.
	Protected
	Denied
	// NotPublic is a wildcard's subdomain with a private address.
	NotPublic
	// TooNew is a granted program that has no rule, having appeared beside a protected path since the start.
	TooNew
	// NotPrivate is a unix socket to be made outside the private folder, and Abstract one with no path.
	NotPrivate
	Abstract
)
