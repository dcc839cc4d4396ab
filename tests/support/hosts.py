"""Several machines on one: each has its own network, processes, name and temporary folder.

The namespaces have no names and no link to this machine's network, and they end with the test's process.
"""

import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager

import psutil

from tests.support.paths import require
from tests.support.spark import wait_for

_UNSHARE = ["unshare", "--net", "--mount", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]


class Host:
    def __init__(self, name, address):
        self.name, self.address = name, address
        # When the first process of a PID namespace ends, the kernel kills all the others.
        self._holder = psutil.Popen([*_UNSHARE, "cat"], stdin=subprocess.PIPE)
        (first,) = wait_for(self._holder.children)
        wait_for(lambda: first.name() == "cat")
        self.pid = first.pid
        self._started = []

    def command(self, *words):
        return ["nsenter", f"--target={self.pid}", "--net", "--mount", "--uts", "--pid", *map(str, words)]

    def run(self, *words, **settings):
        return subprocess.check_output(self.command(*words), text=True, **settings)

    def start(self, *words, log, **settings):
        with open(log, "w") as file:
            self._started.append(subprocess.Popen(self.command(*words), stdout=file, stderr=file, **settings))

    def hide(self, folder):
        """Puts an empty folder, which no other host sees, in its place."""
        self.run("mount", "-t", "tmpfs", "none", folder)

    def power_off(self):
        self._holder.stdin.close()
        for process in [*self._started, self._holder]:
            process.wait()


@contextmanager
def network(folder, *names):
    """Hosts on a bridge in the first of them. `folder`/local is a different folder on each."""
    can_unshare = shutil.which("ip") and not os.geteuid() and not subprocess.call([*_UNSHARE, "true"])
    require(can_unshare, "needs iproute2, and the right to make namespaces")
    (folder / "local").mkdir()
    with ExitStack() as stack:
        hosts = []
        for number, name in enumerate(names, 1):
            hosts.append(Host(name, f"10.77.0.{number}"))
            stack.callback(hosts[-1].power_off)
        (folder / "hosts").write_text(
            "127.0.0.1 localhost\n" + "".join(f"{h.address} {h.name}\n" for h in hosts)
        )
        hub = hosts[0]
        hub.run("ip", "link", "add", "name", "lan", "type", "bridge")
        for host in hosts[1:]:
            ends = f"name {host.name} netns {hub.pid} type veth peer name lan netns {host.pid}"
            subprocess.run(["ip", "link", "add", *ends.split()], check=True)
            hub.run("ip", "link", "set", "dev", host.name, "master", "lan", "up")
        for host in hosts:
            host.run("hostname", host.name)
            host.run("mount", "--bind", folder / "hosts", "/etc/hosts")
            host.hide(folder / "local")
            host.run("ip", "address", "add", f"{host.address}/24", "dev", "lan")
            for device in ("lo", "lan"):
                host.run("ip", "link", "set", "dev", device, "up")
        yield hosts
