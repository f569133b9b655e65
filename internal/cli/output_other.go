//go:build !unix

package cli

import "io/fs"

func keepOwner(string, fs.FileInfo) {}
