package argv

// Programs that do a job of their own, with the options through which they can be made to do more.

var networkTools = []program{
	{names: "rsync", abuse: "--rsh", commands: "-e --rsh --rsync-path"},
	{names: "curl", abuse: "--output", loads: "-K --config"},
	{names: "wget", abuse: "--use-askpass", loads: "--use-askpass --config", settings: "-e --execute", riskySettings: "askpass"},
	{
		names: "nmap", abuse: "--script", longNames: true, stop: none, loads: "--script --datadir",
		values: "-oX -oS -oG -T --source-port --max-hostgroup --max-parallelism --max-rtt-timeout --initial-rtt-timeout --max-scan-delay --mtu",
	},
	{names: "tcpdump", abuse: "-z", commands: "-z", values: "-m --interface"},
	{
		names: "tshark", abuse: "-X", loads: "-X",
		values: `-a -b -B -c -C -d -e -E -f -F -H -i -j -J -K -M -N -o -O -r -R -s -S -t -T -u -U -w -W -y -Y -z --interface --read-file
			--display-filter --read-filter --autostop --export-objects --disable-protocol --enable-protocol`,
	},
	{names: "nc ncat netcat", abuse: "-e", commands: "-e -c --exec --sh-exec", values: "-i -I -O -p -P -q -s -T -V -w -W -x -X"},
	// A command that begins with \! goes to a shell.
	{names: "psql", abuse: "--output", lang: SQL, runsStdin: true, files: "-c --command -f --file"},
	// So does \! anywhere in a statement.
	{
		names: "mariadb mysql", abuse: "--pager", lang: SQL, runsStdin: true, inline: "-e --execute",
		commands: "--pager", attached: "-p -# --pager", values: "--ssl-mode --login-path",
	},
	{
		// Besides .shell, the function edit() runs a command.
		names: "sqlite3 duckdb", abuse: "-cmd", operand: statements, skip: 1, lang: SQL, runsStdin: true, longNames: true, noEnd: true,
		expands: "-cmd --cmd", inline: "-c -s", loads: "-init --init", values: "--separator --newline --nullvalue --vfs",
	},
	{names: "mongosh mongo", abuse: "--eval", lang: JavaScript, runsStdin: true, guesses: true, inline: "--eval", files: "-f --file"},
}

var fileTools = []program{
	{
		names: "tar gtar bsdtar", abuse: "--checkpoint-action", style: tarStyle,
		commands: "--to-command -I --use-compress-program -F --info-script --new-volume-script --rsh-command",
		settings: "--checkpoint-action", riskySettings: "exec", values: "--include",
	},
	{
		names: "zip", abuse: "--unzip-command", longNames: true, commands: "-TT --unzip-command",
		values: "-b -i -n -O -P -s -t -tt -x -Z --exclude --include --out --password --compression-method --split-size --temp-path",
	},
	{names: "unzip", abuse: "-d", stop: none, values: "-d -P -x -O -I"},
	{
		names: "find gfind", abuse: "-exec", style: findStyle, longNames: true, noEnd: true, stop: "./", writes: "-fprint -fprint0 -fprintf -fls",
		values: `-D -amin -anewer -atime -cmin -cnewer -context -ctime -files0-from -fstype -gid -group -ilname -iname -inum -ipath -iregex
			-iwholename -links -lname -maxdepth -mindepth -mmin -mtime -name -newer -newerat -newerct -newermt -path -perm -printf -regex
			-regextype -samefile -size -type -uid -used -user -wholename -xtype`,
	},
	{names: "fd fdfind", abuse: "--exec", modules: "-x --exec -X --exec-batch"},
	{names: "rg", abuse: "--pre", pattern: "-e", commands: "--pre --hostname-bin", values: "--maxdepth"},
	{names: "grep egrep fgrep ggrep", pattern: "-e"},
	{
		// Each of thousands of options takes a value, but for these. ffprobe and ffmpeg both write a log with -report.
		names: "ffmpeg ffprobe", abuse: "-report", longNames: true, noEnd: true, guesses: true,
		flags: `-y -n -an -vn -sn -dn -re -hide_banner -nostdin -stdin -nostats -stats -shortest -copyts -show_format -show_streams
			-show_frames -show_packets -show_chapters -show_error -count_frames -count_packets -pretty -report -benchmark -benchmark_all
			-xerror -dump -hex -bitexact -accurate_seek -noaccurate_seek -autorotate -noautorotate -start_at_zero -ignore_unknown
			-copy_unknown -vstats -psnr -debug_ts -fix_sub_duration -show_data -show_programs -show_versions -show_private_data
			-sexagesimal -unit -prefix -byte_binary_prefix`,
	},
	{
		names: "convert magick mogrify", abuse: "-write", longNames: true, noEnd: true, guesses: true,
		flags: `-strip -flatten -flip -flop -trim -auto-orient -auto-level -auto-gamma -append -coalesce -negate -normalize -monochrome
			-equalize -enhance -despeckle -transpose -transverse -verbose -quiet -ping -antialias -adjoin -composite -separate -combine`,
	},
	{names: "pandoc", abuse: "--lua-filter", loads: "-F --filter -L --lua-filter --pdf-engine --pdf-engine-opt -d --defaults"},
	{
		names: "yt-dlp youtube-dl", abuse: "--exec", commands: "--exec --netrc-cmd", values: "--sub-lang --convert-sub --playlist-start --playlist-end",
		loads: "--config-locations --downloader --ffmpeg-location --plugin-dirs --use-postprocessor",
	},
	{names: "sort", abuse: "--compress-program", commands: "--compress-program"},
	{names: "split", abuse: "--filter", commands: "--filter"},
	{names: "man", abuse: "--pager", commands: "-P --pager -H --html", attached: "-H -T -X --html"},

	// Common programs whose options run nothing. They are here so that their flags hide no operand.
	{names: "cat rm rmdir wc ls mkdir du df head tail strings objdump cp mv ln stat touch chmod chown diff cut uniq tee readelf nm"},
	{names: "file", values: "-P --parameter"},
	{names: "jq", style: jqStyle, stop: none, values: "-L --indent " + jqPairs},
}

const jqPairs = "--arg --argjson --slurpfile --rawfile"
