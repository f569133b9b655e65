//go:build !linux || !(amd64 || arm64)

package sandbox

import (
	"context"
	"fmt"
	"runtime"
)

var errPlatform = fmt.Errorf("%w: it needs Linux on amd64 or arm64, and this is %s/%s",
	ErrUnavailable, runtime.GOOS, runtime.GOARCH)

// Probe reports that this platform cannot confine.
func Probe() (Support, error) { return Support{}, errPlatform }

func runConfined(context.Context, *Spec, string) (Exit, error) { return Exit{}, errPlatform }

// CgroupParent is a cgroup below which each command gets its own.
type CgroupParent struct{ Path string }

// Has reports that there is no controller.
func (*CgroupParent) Has(string) bool { return false }

// FindCgroupParent reports that this platform has no cgroups to use.
func FindCgroupParent(string) (*CgroupParent, error) { return nil, errPlatform }
