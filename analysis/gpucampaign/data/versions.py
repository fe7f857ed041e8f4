"""The versions of a kernel that several files, or one merged file, can hold."""

from collections.abc import Sequence
from pathlib import Path

from .resultfile import Array
from .tables import Part

_HASH_DIGITS = 8


def version_names(kernels: Array, hashes: Array, parts: Sequence[Part]) -> list[str]:
    """By case: a name for its kernel's version, or "" if the kernel has only one.

    It is that of a file which holds no other version, or else the start of the hash. So it does
    not depend on the order of the files.
    """
    versions: dict[str, set[str]] = {}
    for kernel, source_hash in zip(kernels, hashes, strict=True):
        versions.setdefault(kernel, set()).add(source_hash)
    names: dict[tuple[str, str], str] = {}
    files = dict(zip(_file_names(parts), parts, strict=True))
    for kernel in (kernel for kernel, found in versions.items() if len(found) > 1):
        names |= {(kernel, found): f"source {found[:_HASH_DIGITS]}" for found in versions[kernel]}
        is_kernel = kernels == kernel
        for name in sorted(files, reverse=True):
            columns = files[name].columns
            if len(in_file := set(hashes[columns[is_kernel[columns]]])) == 1:
                names[kernel, in_file.pop()] = name
    return [names.get(version, "") for version in zip(kernels, hashes, strict=True)]


def _file_names(parts: Sequence[Part]) -> list[str]:
    """Without their folders, unless two would then be equal."""
    paths = [part.file.path for part in parts]
    names = [Path(path).name for path in paths]
    return names if len(set(names)) == len(names) else paths
