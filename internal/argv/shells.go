package argv

import (
	"strings"
)

// presumedShell gives the shell that a program which isn't known, such as $SHELL, must be to take these arguments.
func presumedShell(args []arg) (string, *program) {
	if len(args) > 1 {
		switch strings.ToLower(joined(args[:len(args)-1]).text) {
		case "-c", "-lc", "-ic", "-ec", "-lic", "-ilc", "-l -c", "-i -c", "-e -c", "--login -c":
			return lookup("sh")
		case "/c", "/s /c", "/d /s /c":
			return lookup("cmd")
		case "-command", "-noprofile -command", "-noprofile -noninteractive -command":
			return lookup("powershell")
		}
	}
	return "", nil
}

// shellArguments reads the arguments of sh and its kin, for which -c is a flag that makes the first operand the script.
func (c context) shellArguments(args []arg) {
	inline, fromStdin, ended := false, false, false
	for len(args) > 0 && !ended && (strings.HasPrefix(args[0].text, "-") || strings.HasPrefix(args[0].text, "+")) {
		word := args[0].text
		c.add(args[0], Use{Role: Open, Option: "-c"})
		args = args[1:]
		long := strings.HasPrefix(word, "--")
		ended = word == "--" || word == "-"
		inline = inline || word == "--command" || !long && strings.Contains(word, "c")
		fromStdin = fromStdin || !long && strings.Contains(word, "s")
		switch {
		case word == "--version" || word == "--help":
			return
		case listed("--rcfile --init-file", word) && len(args) > 0:
			c.add(args[0], Use{Role: Load, Option: word})
			args = args[1:]
		case !long:
			args = after(args, strings.Count(word, "o")+strings.Count(word, "O"))
		}
	}
	switch {
	case inline && len(args) > 0:
		c.add(args[0], Use{Role: Line, Option: "-c", Params: texts(args[1:])})
	case len(args) == 0 || fromStdin || namesStdin(args[0].text):
		c.addStdin(Use{Role: Line, Params: append([]string{c.name}, texts(args)...)})
	default:
		if !ended {
			c.add(args[0], Use{Role: Open, Option: "-c"})
		}
		c.script(args[0], args[1:])
	}
}

// cmdArguments reads the arguments of cmd.exe, which parses everything after /c again as one line.
func (c context) cmdArguments(args []arg) {
	for i, word := range args {
		if len(word.text) >= 2 && listed("/c /k /r", strings.ToLower(word.text[:2])) {
			line := joined(args[i:])
			line.text = strings.TrimSpace(line.text[2:])
			c.add(line, Use{Role: Line, Option: "/c", Shell: Cmd})
			return
		}
		c.add(word, Use{Role: Switch, Option: "/c"})
	}
	c.addStdin(Use{Role: Line, Shell: Cmd})
}

const powerShellValues = `-executionpolicy -ep -ex -exec -windowstyle -w -win -inputformat -outputformat -o -of -if
	-workingdirectory -wd -version -configurationname -psconsolefile -settingsfile -custompipename`

// powerShellArguments reads the arguments of PowerShell, whose options ignore case and may be cut short.
func (c context) powerShellArguments(args []arg) {
	line, open := Use{Role: Line, Option: "-Command", Shell: PowerShell}, Use{Role: Open, Option: "-Command"}
	for i := 0; i < len(args); i++ {
		word, rest := strings.ToLower(args[i].text), args[i+1:]
		if listed("/c /command /file", word) {
			word = "-" + word[1:]
		}
		abbreviates := func(option string) bool { return strings.HasPrefix(option, word) }
		switch {
		case word == "-":
		case len(word) < 2 || word[0] != '-':
			if c.name == "powershell" { // pwsh takes a file here
				c.add(joined(args[i:]), line)
				return
			}
			c.add(args[i], open)
			c.script(args[i], rest)
			return
		case len(rest) == 0 || rest[0].text == "-":
			c.add(args[i], open)
		case abbreviates("-command"):
			c.add(joined(rest), line)
			return
		case abbreviates("-file"):
			c.script(rest[0], rest[1:])
			return
		case abbreviates("-encodedcommand") || word == "-ec":
			c.add(rest[0], Use{Role: Encoded, Option: "-EncodedCommand"})
			return
		case listed(powerShellValues, word):
			i++
		default:
			c.add(args[i], open)
		}
	}
	c.addStdin(line)
}
