package argv

// Programs that run a line or another program on a host, a device or in a container.

// podmanValues are what podman and nerdctl add to docker run.
const podmanValues = "--pod --secret --uidmap --gidmap --os --arch --authfile --tz --timeout --unsetenv --net --net-alias"

var (
	containerRun      = program{names: "run create", abuse: "--volume", operand: image, remote: true, values: podmanValues}
	containerExec     = program{names: "exec", abuse: "--privileged", operand: subprocess, skip: 1, remote: true, style: optionsFirst}
	compose           = program{names: "compose", abuse: "--file", subcommands: []program{containerRun, containerExec}}
	containerCommands = []program{
		containerRun, containerExec,
		{names: "build", abuse: "--output", values: "-o --output --secret --ssh --progress --build-context --cache-to --builder --attest"},
		{names: "buildx", abuse: "--output", guesses: true, flags: "-q --quiet --pull --push --load --rm --force-rm"},
		{names: "save export", abuse: "--output"},
	}
	remoteShell = program{names: "shell ssh", operand: shellLine, remote: true, runsStdin: true}
)

const sshRisks = "proxycommand localcommand knownhostscommand pkcs11provider securitykeyprovider remotecommand"

var remoteTools = []program{
	{
		names: "docker podman nerdctl", abuse: "--config", values: "-n --namespace --connection --url",
		subcommands: append([]program{{names: "container image", subcommands: containerCommands}, compose}, containerCommands...),
	},
	named("docker-compose podman-compose", compose),
	{
		// A kubeconfig can name a program that fetches credentials.
		names: "kubectl oc", abuse: "--kubeconfig", inherits: true, loads: "--kubeconfig", attached: "--dry-run --cascade --validate",
		subcommands: []program{
			{names: "exec rsh", abuse: "--kubeconfig", operand: subprocess, skip: 1, remote: true, style: optionsAnywhere},
			{names: "run", abuse: "--kubeconfig", remote: true, style: optionsAnywhere},
			{names: "debug", abuse: "--kubeconfig", remote: true, style: optionsAnywhere},
		},
	},
	{names: "helm", abuse: "--post-renderer", inherits: true, loads: "--post-renderer --kubeconfig"},
	{names: "lxc incus multipass", guesses: true, subcommands: []program{
		{names: "exec", operand: subprocess, skip: 1, remote: true, values: "-d --cwd --env --user --group --mode --project --working-directory"},
	}},
	{
		// ssh reads options again after the host, and joins the rest into one line.
		names: "ssh", abuse: "-oProxyCommand", operand: shellLine, skip: 1, remote: true, runsStdin: true, unless: "-N -W -s -G",
		settings: "-o", riskySettings: sshRisks, loads: "-F -I", values: "-P",
	},
	{names: "scp sftp", abuse: "-oProxyCommand", settings: "-o", riskySettings: sshRisks, loads: "-F -S -D", values: "-b"},
	{names: "sshpass", operand: subprocess, values: "-p -f -d -P"},
	{
		names: "plink", abuse: "-proxycmd", operand: shellLine, skip: 1, remote: true, runsStdin: true, longNames: true, noEnd: true,
		commands: "-proxycmd", values: "-P -l -i -m -L -R -D -pw -pwfile -hostkey -load",
	},
	{names: "vagrant", guesses: true, subcommands: []program{{names: "ssh", remote: true, scripts: "-c --command"}}},
	{names: "minikube", guesses: true, subcommands: []program{named("ssh", remoteShell)}},
	{names: "ansible", abuse: "--ssh-common-args", guesses: true, remote: true, scripts: "-a --args"},
	{names: "gcloud", guesses: true, remote: true, scripts: "--command"},
	{names: "adb hdc sdb", stop: none, values: "-s -t -H -P -L", subcommands: []program{
		{names: "shell exec-out", operand: shellLine, remote: true, runsStdin: true, values: "-e"},
		{names: "install install-multiple uninstall push pull connect disconnect forward reverse", stop: none, values: "-z --abi --user"},
		{names: "logcat", stop: none, values: "-b -e -f -m -n -r -t -T -v -G -P --pid --regex --buffer --format"},
	}},
}
