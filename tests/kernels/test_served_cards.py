"""Every card that a worker claims to serve finds code for every kernel that it can run."""

import os
import re
import shutil

import pytest

import harness

TUNED_FILES = sorted(path for path in harness.ROOT.glob("kernels/*/tuned/**/*") if path.is_file())
WORKERS = [path.name.rpartition("-")[2] for path in harness.BUILD.glob("gpucampaign-worker-cuda*")]


def oldest_for(name):
    named = re.search(r"_sm(\d+)\.cu", name)
    return int(named[1]) if named else 0


def images(path):
    """The architectures of an object's machine code, and of its PTX."""
    listing = harness.cuobjdump("--list-elf", "--list-ptx", path)
    return [set(re.findall(rf"sm_(\w+)\.{kind}", listing)) for kind in ("cubin", "ptx")]


@pytest.mark.skipif(not shutil.which("cuobjdump"), reason="cuobjdump is not on PATH")
@pytest.mark.parametrize("worker", sorted(WORKERS))
def test_tuned_kernels_have_code_wherever_the_portable_ones_do(worker):
    objects = harness.BUILD / "obj" / worker
    served = sorted(map(int, images(objects / "portable.o")[0]))
    sources = [path for path in TUNED_FILES if path.suffix == ".cu"]
    if worker == os.environ.get("WITHOUT_HOPPER"):
        sources = [path for path in sources if not path.name.endswith("_sm90a.cu")]
    assert len(sources) > 10
    for source in sources:
        machine_code, ptx = images(objects / f"{source.relative_to(harness.ROOT)}.o")
        if source.name.endswith("_sm90a.cu"):
            # Not every cuobjdump shows the "a" of machine code.
            assert machine_code in ({"90"}, {"90a"}), source
            continue
        oldest = max(oldest_for(source.name), served[0])
        wanted = {str(arch) for arch in [oldest, *served] if arch >= oldest}
        assert (machine_code, ptx) == (wanted, {str(oldest)}), source


def test_tuned_code_is_the_same_for_architectures_that_share_their_ptx():
    """mk/cuda.mk makes sm_86 and sm_89 from the PTX of sm_80, and sm_120 from that of sm_100. Code
    for a later member of a family needs a file of its own, named as in _sm89.cu."""
    alike = re.compile(r"__CUDA_ARCH__ (<|>=) (700|750|800|900|1000)\b")
    for path in TUNED_FILES:
        if not re.search(r"_sm(89|90a|120)\.cu", path.name):
            text = alike.sub("", path.read_text())
            # The toolkit's headers for narrow types choose by architecture, too.
            assert not re.search(r"__CUDA_ARCH\w* *[<>=!]|cuda_fp[468]\.h", text), path
