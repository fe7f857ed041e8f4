"""Runs the built programs as a user would, and reads what they write."""

import os
import subprocess
from pathlib import Path

import h5py

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("GPUCAMPAIGN_BUILD", ROOT / "build"))
# Real campaigns that never change, unlike examples/: full.h5 and full-repeat.h5 of one H200, and
# full-h100.h5.
FIRST_RELEASE = ROOT / "tests/release/4130f53"
# References that never change either: h100.h5 and h200.h5, each of eight real cards.
KEPT_REFERENCES = ROOT / "tests/release/references/f6710d6"
PROGRAM = BUILD / "gpucampaign"
SANITIZED_PROGRAM = BUILD / "asan" / "gpucampaign"
MPIRUN = os.environ.get("GPUCAMPAIGN_MPIRUN", "mpirun --oversubscribe --bind-to none").split()
POCL_ICD = "/etc/OpenCL/vendors/pocl.icd"


def environment(devices=1, **more):
    """An environment with this many PoCL devices and no GPU; devices=None keeps the real ones."""
    env = dict(os.environ, OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")
    if devices is not None:
        env["POCL_DEVICES"] = " ".join(["pthread"] * devices)
        env["POCL_CACHE_DIR"] = str(BUILD / "pocl-cache")
        # PoCL takes long to optimise CLBlast's kernels, and CLBlast puts no space after an option.
        env["CLBLAST_BUILD_OPTIONS"] = "-cl-opt-disable "
        env["CUDA_VISIBLE_DEVICES"] = ""
        # One host needs no fabric, and probing for one is most of a launch's time.
        env.setdefault("OMPI_MCA_pml", "ob1")
        env.setdefault("OMPI_MCA_btl", "self,vader")
        if os.path.exists(POCL_ICD):
            env["OCL_ICD_VENDORS"] = POCL_ICD
    return env | {name: str(value) for name, value in more.items()}


def command(*arguments, ranks=None, program=PROGRAM):
    launcher = [*MPIRUN, "-np", str(ranks)] if ranks else []
    return [*launcher, str(program), *map(str, arguments)]


def run(*arguments, ranks=None, env=None, cwd=None, program=PROGRAM, timeout=300):
    """Runs gpucampaign, under mpirun if ranks is given, with a PoCL device for each rank."""
    return subprocess.run(
        command(*arguments, ranks=ranks, program=program),
        env=env or environment(ranks or 1),
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=timeout,
        check=False,
    )


def cuobjdump(*arguments):
    return subprocess.run(
        ["cuobjdump", *arguments], capture_output=True, text=True, check=True
    ).stdout


def read(path, name):
    """One dataset as an array, with strings as str."""
    with h5py.File(path, "r") as file:
        dataset = file[name]
        return dataset.asstr()[...] if h5py.check_string_dtype(dataset.dtype) else dataset[...]


def results(path, device=0):
    """One device's results, as {case id: {column: value}}."""
    with h5py.File(path, "r") as file:
        names = list(file["results"])
    columns = {name: read(path, f"results/{name}")[device] for name in names}
    return {
        case_id: {name: values[index] for name, values in columns.items()}
        for index, case_id in enumerate(read(path, "cases/id"))
    }


def is_complete(path):
    with h5py.File(path) as file:
        return file.attrs["complete"] == 1
