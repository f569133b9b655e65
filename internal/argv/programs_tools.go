package argv

// Programs that do a job of their own, with the options through which they can be made to do more.

const (
	containerFlags = `-d --detach -i --interactive -t --tty --rm --init --privileged --read-only -P --publish-all -q --quiet
		--sig-proxy --oom-kill-disable --replace -T --build --service-ports`
	dockerFlags = `-a --all -q --quiet -f --force --follow -d --detach --timestamps --details -v --volumes -s --size
		--digests --rm --build --remove-orphans --wait`
	// -f and -t take a value more often than not outside the subcommands that list them.
	composeFlags = "-a --all -q --quiet -d --detach --follow --timestamps --volumes --build --remove-orphans --wait --force-recreate"
)

// What follows the image or container runs in the container, not on this host.
var (
	containerRun = program{
		names: "run create", abuse: "--volume", flags: containerFlags, loads: "--entrypoint", operand: image, lastOperand: 1,
	}
	containerExec = program{names: "exec", abuse: "--privileged", flags: containerFlags, lastOperand: 1}
	containerLogs = program{names: "logs rm rmi", flags: dockerFlags + " -t"}
	compose       = program{
		names: "compose", abuse: "--file", flags: composeFlags, subcommands: []program{containerRun, containerExec, containerLogs},
	}
	containerCommands = []program{
		containerRun, containerExec, containerLogs, compose,
		{names: "build buildx", abuse: "--output", flags: "-q --quiet --pull --push --load --rm --force-rm"},
		{names: "save export", abuse: "--output"},
		{names: "*", flags: composeFlags + " --force --size --digests"},
	}
)

var containerTools = []program{
	{
		names: "docker podman nerdctl", abuse: "--config", flags: "-D --debug --tls --tlsverify",
		subcommands: append([]program{{names: "container image", subcommands: containerCommands}}, containerCommands...),
	},
	named("docker-compose podman-compose", compose),
	{
		// A kubeconfig can name a program that fetches credentials.
		names: "kubectl oc", abuse: "--kubeconfig", loads: "--kubeconfig",
		flags: `-A --all-namespaces --all -i --stdin -t --tty -w --watch --force --follow --previous --timestamps --wait
			--show-labels --ignore-not-found --all-containers --overwrite -R --recursive --rm -q --quiet --dry-run --now
			--server-side --insecure-skip-tls-verify --ignore-daemonsets --delete-emptydir-data --containers --minify`,
		subcommands: []program{{
			names: "logs", abuse: "--kubeconfig", loads: "--kubeconfig",
			flags: "-f --follow -p --previous --timestamps --all-containers --prefix",
		}},
	},
	{
		names: "helm", abuse: "--post-renderer", loads: "--post-renderer --kubeconfig",
		flags: `-A --all-namespaces -a --all -i --install --wait --atomic --create-namespace --debug --dry-run --force --devel
			--reuse-values --reset-values --dependency-update -g --generate-name --force-update --keep-history -q --short`,
	},
	{names: "adb", stop: none, values: "-s -t -H -P -L", subcommands: []program{
		{names: "shell exec-out", style: harmless}, // the rest runs on the device
		{names: "*", stop: none, flags: "-r -d -g -t -k -a -c"},
	}},
}

const sshRisks = "proxycommand localcommand knownhostscommand pkcs11provider securitykeyprovider"

var networkTools = []program{
	{
		// ssh reads options again after the host. The command runs over there.
		names: "ssh", abuse: "-oProxyCommand", lastOperand: 2, settings: "-o", riskySettings: sshRisks, loads: "-F -I",
		values: "-B -b -c -D -E -e -i -J -L -l -m -O -P -p -Q -R -S -W -w",
	},
	{
		names: "scp sftp", abuse: "-oProxyCommand", settings: "-o", riskySettings: sshRisks, loads: "-F -S -D",
		values: "-b -c -i -J -l -P -X",
	},
	{names: "sshpass", operand: subprocess, values: "-p -f -d -P"},
	{
		names: "rsync", abuse: "--rsh", commands: "-e --rsh",
		flags: `-a -v -z -r -l -p -t -g -o -D -h -n -u -c -q -P -H -A -X -x -L -R -S -i --archive --verbose --compress --recursive
			--delete --progress --partial --dry-run --update --checksum --quiet --stats --human-readable --itemize-changes`,
	},
	{
		names: "curl", abuse: "--output", loads: "-K --config",
		flags: `-s -S -L -f -k -i -I -v -O -J -G -g -N -q -4 -6 --silent --show-error --location --fail --fail-with-body
			--insecure --include --head --verbose --remote-name --get --globoff --compressed --http1.1 --http2 --create-dirs
			--progress-bar --ipv4 --ipv6`,
	},
	{
		names: "wget", abuse: "--use-askpass", loads: "--use-askpass --config", settings: "-e --execute", riskySettings: "askpass",
		flags: `-q -v -c -r -m -k -p -N -S -E -b -4 -6 --quiet --verbose --continue --recursive --mirror --spider
			--convert-links --page-requisites --timestamping --server-response --show-progress --content-disposition`,
	},
	{
		names: "nmap", stop: none, abuse: "--script", longNames: true, loads: "--script --datadir",
		flags: `-sS -sT -sU -sV -sC -sA -sN -sF -sX -sn -sL -sP -Pn -PE -O -A -F -n -R -r -v -vv -d -6 -T0 -T1 -T2 -T3 -T4 -T5
			-p- --open --reason --traceroute --osscan-guess --version-light --version-all --privileged --unprivileged`,
	},
	{names: "tcpdump", abuse: "-z", commands: "-z", values: "-B -c -C -E -F -G -i -j -m -M -Q -r -s -T -V -w -W -y -Z"},
	{names: "tshark", abuse: "-X", loads: "-X", flags: "-2 -D -I -l -L -n -p -P -q -Q -V -x"},
	{names: "nc ncat netcat", abuse: "-e", commands: "-e -c --exec --sh-exec", flags: "-z -v -n -u -l -k -4 -6"},
	{
		// A command that begins with \! goes to a shell.
		names: "psql", abuse: "--output", loads: "-c --command -f --file",
		values: `-d -h -p -U -v -o -L -F -R -P -T --dbname --host --port --username --set --variable --output --log-file
			--field-separator --record-separator --pset --table-attr`,
	},
	{names: "mysql mariadb", abuse: "--pager", commands: "--pager", flags: "-B -N -s -t -v -p --batch --silent --table"},
	{
		names: "sqlite3", abuse: "-cmd", longNames: true, noEnd: true, loads: "-cmd --cmd -init --init",
		values: "-separator -newline -nullvalue -vfs -mmap -maxsize --separator --newline --nullvalue --vfs",
	},
}

var fileTools = []program{
	{
		names: "tar gtar bsdtar", abuse: "--checkpoint-action", style: tarStyle,
		commands: "--to-command -I --use-compress-program -F --info-script --new-volume-script --rsh-command",
		settings: "--checkpoint-action", riskySettings: "exec",
		values: `-f -C -T -X -b -g -H -K -L -N -V --file --directory --files-from --exclude --exclude-from --include --format
			--strip-components --transform --xform --owner --group --mode --mtime --newer --newer-mtime --label --sort
			--blocking-factor --listed-incremental --warning --add-file --suffix`,
	},
	{
		names: "zip", abuse: "--unzip-command", longNames: true, commands: "-TT --unzip-command",
		flags: "-r -q -j -u -m -v -y -X -D -T -0 -1 -6 -9 -rq -qr -rj -jr -r9 -9r -ry --recurse-paths --quiet --junk-paths",
	},
	{names: "unzip", stop: none, abuse: "-d", values: "-d -P -x -O -I"},
	{
		names: "find gfind", stop: "./", abuse: "-exec", style: findStyle, longNames: true, noEnd: true,
		flags: `-H -L -P -E -o -or -a -and -not -print -print0 -ls -prune -depth -empty -delete -xdev -mount -follow -quit
			-readable -writable -executable -true -false -nouser -nogroup -daystart`,
	},
	{
		names: "fd fdfind", abuse: "--exec", modules: "-x --exec -X --exec-batch",
		flags: "-H -I -u -s -i -g -F -a -l -L -p -0 -1 --hidden --glob --fixed-strings --absolute-path --follow --full-path",
	},
	{
		names: "rg", pattern: "-e", abuse: "--pre", commands: "--pre --hostname-bin",
		values: `-e -f -g -t -T -m -A -B -C -M -E -j -r -d --regexp --file --glob --iglob --type --type-not --type-add
			--type-clear --max-count --after-context --before-context --context --max-columns --max-depth --maxdepth
			--max-filesize --encoding --engine --threads --replace --color --colors --sort --sortr --ignore-file --pre-glob
			--context-separator --field-context-separator --field-match-separator --path-separator --dfa-size-limit
			--regex-size-limit --hyperlink-format --generate`,
	},
	{
		names: "grep egrep fgrep ggrep", pattern: "-e",
		values: `-e -f -m -A -B -C -d -D --regexp --file --max-count --after-context --before-context --context --include
			--exclude --exclude-dir --exclude-from --label --directories --devices --binary-files --group-separator`,
	},
	{
		// ffprobe and ffmpeg both write a log with -report.
		names: "ffmpeg ffprobe", abuse: "-report", longNames: true, noEnd: true,
		flags: `-y -n -an -vn -sn -dn -re -hide_banner -nostdin -nostats -stats -shortest -copyts -show_format -show_streams
			-show_frames -show_packets -show_chapters -show_error -count_frames -pretty`,
	},
	{names: "convert magick mogrify", abuse: "-write", longNames: true, noEnd: true, flags: "-strip -flatten -flip -flop -trim -auto-orient"},
	{
		names: "pandoc", abuse: "--lua-filter", loads: "-F --filter -L --lua-filter --pdf-engine -d --defaults",
		flags: "-s --standalone --toc -N --number-sections --citeproc --embed-resources --self-contained --quiet",
	},
	{
		names: "yt-dlp youtube-dl", abuse: "--exec", commands: "--exec", loads: "--config-locations --downloader",
		flags: `-x -j -J -q -s -g -F -i --extract-audio --dump-json --dump-single-json --quiet --simulate --skip-download
			--flat-playlist --write-sub --write-subs --write-auto-sub --write-auto-subs --list-subs --list-formats --verbose`,
	},
	{names: "sort", abuse: "--compress-program", commands: "--compress-program", values: "-k -t -o -S -T --key --output --field-separator"},
	{names: "man", abuse: "--pager", commands: "-P --pager", values: "-C -L -M -S -s -e -m"},

	// Common programs whose options run nothing. They are here so that their flags hide no operand.
	{names: "cat rm rmdir wc", values: none},
	{names: "ls", values: "-I -T -w --ignore --hide --sort --format --time-style"},
	{names: "mkdir", values: "-m --mode"},
	{names: "du df", values: "-B -d -t -x -X --block-size --max-depth --threshold --exclude --type"},
	{names: "head tail", values: "-n -c -s --lines --bytes --pid"},
	{names: "file", values: "-m -e -f -F -P --magic-file --exclude --files-from --separator --parameter"},
	{names: "strings", values: "-n -t -T -e -s -U --bytes --radix --target --encoding --output-separator"},
	{names: "objdump", values: "-b -m -j -M -I -P --target --architecture --section --disassembler-options --include"},
	{names: "cp mv ln", values: "-t -S --target-directory --suffix"},
}
