"""Hosts for mpirun, each a network and a UTS namespace, on a bridge inside a sandbox."""

import harness
from cluster import sandbox

NAMES = ["alpha", "beta", "gamma"]
ADDRESSES = {name: f"10.77.0.{number}" for number, name in enumerate(["head", *NAMES], 1)}

# What mpirun uses in place of ssh.
AGENT = """#!/bin/sh
host=$1
shift
exec nsenter --net="/run/netns/$host" unshare --uts sh -c "hostname $host && $*"
"""


class Hosts(sandbox.Sandbox):
    def __init__(self, folder):
        super().__init__(folder, ADDRESSES)

    def start(self):
        script = ["ip link add switch type bridge", "ip link set switch up"]
        script += [f"ip address add {ADDRESSES['head']}/24 dev switch"]
        for name in NAMES:
            script += [
                f"ip netns add {name}",
                f"ip link add {name} type veth peer name eth0 netns {name}",
                f"ip link set {name} master switch up",
                f"ip -n {name} address add {ADDRESSES[name]}/24 dev eth0",
                f"ip -n {name} link set eth0 up",
                f"ip -n {name} link set lo up",
            ]
        self.run("sh", "-ec", "\n".join(script), check=True)
        (self.folder / "agent").write_text(AGENT)
        (self.folder / "agent").chmod(0o755)

    def environment(self, devices=1):
        agent = self.folder / "agent"
        return harness.environment(
            devices,
            OMPI_MCA_btl="self,tcp",
            OMPI_MCA_plm_rsh_agent=agent,
            PRTE_MCA_plm_ssh_agent=agent,
            TMPDIR="/run",
        )

    def mpirun(self, *arguments, devices=1):
        return self.run(*harness.MPIRUN, *arguments, env=self.environment(devices))
