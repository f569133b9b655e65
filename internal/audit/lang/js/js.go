// Package js is the front end for JavaScript and TypeScript.
//
// It has one parser, for plain JavaScript; esbuild first strips whatever else a file uses.
// A type checks nothing at run time, so nothing is lost with them.
package js

import (
	"sync"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/lang"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

type frontEnd struct {
	files   lang.Files
	project func() *project
	// packages caches the *manifest of each folder, and scripts whether a file of another extension is JavaScript.
	packages, scripts sync.Map
}

// New returns the front end for a tree.
func New(files lang.Files) lang.FrontEnd {
	f := &frontEnd{files: files}
	f.project = sync.OnceValue(f.readProject)
	return f
}

func (*frontEnd) Library() *model.Library { return library() }

func (*frontEnd) ModuleOf(file string) string { return file }

func (f *frontEnd) Lower(path string) (*ir.Module, []lang.Error) {
	text, err := f.files.Read(path)
	var module *ir.Module
	if err == nil {
		module, err = lowerFile(f.files, path, text)
	}
	if err != nil {
		return nil, []lang.Error{{File: path, Message: explain(path, text, err)}}
	}
	return module, nil
}
