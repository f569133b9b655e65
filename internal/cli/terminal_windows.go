package cli

import (
	"os"

	"golang.org/x/sys/windows"
)

// enableEscapes asks the console to act on ANSI sequences, which it otherwise prints.
func enableEscapes(out *os.File) bool {
	console := windows.Handle(out.Fd())
	var mode uint32
	return windows.GetConsoleMode(console, &mode) == nil &&
		windows.SetConsoleMode(console, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
