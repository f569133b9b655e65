package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
)

// serverFlags are wrap's flags for a server that protect manages.
type serverFlags struct{}

func (*serverFlags) register(*cobra.Command) {}

// packageRunners download a server and start it through other programs, which the sandbox exists to stop.
var packageRunners = []string{"npx", "pnpx", "bunx", "uvx", "pipx"}

// prepare completes what wrap was asked to run, before anything is looked up or granted.
func (*serverFlags) prepare(_ context.Context, w *wrapping) error {
	if name := filepath.Base(w.command[0]); slices.Contains(packageRunners, name) && !w.grants.network {
		return fmt.Errorf("%s would have to download the server. Install it once, with `npm install --prefix DIR PACKAGE` "+
			"or `uv tool install PACKAGE`, and wrap the installed program", name)
	}
	return nil
}
