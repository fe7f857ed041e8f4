"""A private network, with its own mounts and processes, that vanishes with everything in it."""

import shutil
import subprocess

import pytest

NAMESPACES = ["net", "uts", "mount"]


def require(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


class Sandbox:
    """`hosts` maps names to addresses, for its /etc/hosts. The first is its own name."""

    def __init__(self, folder, hosts):
        require("unshare", "nsenter", "ip")
        self.folder = folder
        (folder / "hosts").write_text(
            "127.0.0.1 localhost\n"
            + "".join(f"{address} {name}\n" for name, address in hosts.items())
        )
        # The resolver takes a machine that has only 127.0.0.1 for one without IPv4.
        script = (
            "ip link set lo up && ip address add 127.0.0.2/8 dev lo && "
            'hostname "$1" && mount --bind "$2" /etc/hosts && '
            "mount -t tmpfs run /run && mount -t tmpfs shm /dev/shm && echo ready && read -r"
        )
        self.holder = subprocess.Popen(
            [
                *["unshare", *(f"--{name}" for name in NAMESPACES)],
                *["--pid", "--fork", "--kill-child", "--mount-proc"],
                *["bash", "-c", script, "sandbox", next(iter(hosts)), folder / "hosts"],
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        answer = self.holder.stdout.readline()
        if answer != "ready\n":
            self.close()
            pytest.skip(f"this machine or user cannot make namespaces: {answer.strip()}")
        pid = self.holder.pid
        self.enter = [
            *["nsenter", f"--target={pid}", *(f"--{name}" for name in NAMESPACES)],
            *[f"--pid=/proc/{pid}/ns/pid_for_children", "env", "-C"],
        ]

    def run(self, *command, env=None, cwd=None, check=False):
        done = subprocess.run(
            [*self.enter, *map(str, [cwd or self.folder, *command])],
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
            check=False,
        )
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done

    def close(self):
        self.holder.communicate(timeout=60)
