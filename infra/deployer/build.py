"""Building the functions, and putting the operator's files beside them."""

import contextlib
import os
import shutil
from pathlib import Path

from . import console, project
from .console import Stop
from .local import NO_RUST

# cargo-lambda's flag, and the number in an ELF header.
ARCHITECTURES = {"x86_64": ("--x86-64", 62), "arm64": ("--arm64", 183)}
# Link-time optimisation of one large function takes this much.
BYTES_PER_JOB = 4 << 30
LARGEST_FUNCTION = 250 << 20


def check_tools() -> None:
    console.require("cargo", NO_RUST)
    console.require("cc", "install a C compiler, such as Debian's build-essential")
    console.require("cargo-lambda", "run infra/deploy, which installs it")


def functions(architecture: str, jobs: int | None) -> None:
    jobs = jobs or default_jobs(_memory(), os.cpu_count() or 1)
    console.say(f"Building for {architecture}, {jobs} at a time. The first build is a long one.")
    command = [
        *("cargo-lambda", "lambda", "build", "--profile", "small", ARCHITECTURES[architecture][0]),
        *("--no-default-features", "--locked", "-p", "xclaw-functions", "-p", "xclaw-webhooks"),
        # The template looks here, wherever CARGO_TARGET_DIR points.
        *("--lambda-dir", str(project.ROOT / "target/lambda"), "--jobs", str(jobs)),
    ]
    console.run(command, cwd=project.ROOT)


def default_jobs(memory: int, cores: int) -> int:
    """A gibibyte is left for everything else."""
    return max(1, min(cores, (memory - (1 << 30)) // BYTES_PER_JOB))


def _memory() -> int:
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    # A container's limit. The file is missing on macOS, and says `max` where there is none.
    with contextlib.suppress(OSError, ValueError):
        memory = min(memory, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return memory


def exists() -> bool:
    return any((folder / "bootstrap").exists() for folder in project.code_folders())


def check(architecture: str) -> None:
    """A binary for the other architecture would deploy, and then fail at every start."""
    for folder in project.code_folders():
        try:
            with open(folder / "bootstrap", "rb") as binary:
                header = binary.read(20)
        except FileNotFoundError:
            raise Stop(f"{folder} has not been built; run without --skip-build") from None
        machine = int.from_bytes(header[18:], "little")
        if header[:4] != b"\x7fELF" or machine != ARCHITECTURES[architecture][1]:
            raise Stop(f"{folder} is not built for {architecture}; run without --skip-build")


def pack(files: Path) -> None:
    """Leaves each function with its binary and `files`. A webhook has no use for them."""
    for folder in project.code_folders():
        for old in folder.iterdir():
            if old.is_dir():
                shutil.rmtree(old)
            elif old.name != "bootstrap":
                old.unlink()
        if not folder.name.startswith("webhook-"):
            shutil.copytree(files, folder, dirs_exist_ok=True)
        paths = [folder, *folder.rglob("*")]
        for path in paths:
            # Lambda runs as another user, whatever the umask is here.
            path.chmod(0o755 if path.is_dir() or path.name == "bootstrap" else 0o644)
        if sum(path.stat().st_size for path in paths) > LARGEST_FUNCTION:
            raise Stop(
                "with the skills, a function is over Lambda's 250 MB; take the large ones out, "
                "and install them after the deploy"
            )
