"""Runs clang-tidy on every C++ file of a build, but for those that passed with the same inputs."""

import functools
import hashlib
import json
import os
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TIDY = "clang-tidy-22"
# The static analyser is slow, and pays off most where there is no library code to wade through.
ANALYSED = ("base", "model", "access", "scheduling", "supervision", "lifecycle", "frameworks", "monitoring")
# GCC's flags that clang does not know.
DROPPED = ("-Wno-restrict", "-Wno-maybe-uninitialized")


@dataclass(frozen=True)
class Unit:
    source: Path
    command: list[str]
    inputs: list[Path]

    @property
    def dialect(self) -> tuple[str, ...]:
        """The flags on which a precompiled header must agree."""
        return tuple(flag for flag in self.command if flag.startswith(("-std", "-O", "-f")))


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE).stdout


def headers_by_object(build: Path) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    for block in output_of("ninja", "-C", str(build), "-t", "deps").split("\n\n"):
        head, *paths = block.strip().splitlines() or [""]
        found[head.split(":")[0]] = [Path(os.path.normpath(build / path.strip())) for path in paths]
    return found


def units_of(build: Path) -> list[Unit]:
    headers = headers_by_object(build)
    units = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        if source.is_relative_to(build):
            continue
        words = shlex.split(entry["command"])
        end = words.index("-o")
        flags = [flag for flag in words[1:end] if flag not in DROPPED]
        inputs = headers[words[end + 1]] + [folder / ".clang-tidy" for folder in source.parents
                                            if folder.is_relative_to(ROOT) and (folder / ".clang-tidy").exists()]
        # GCC 12's own stable_sort uses what it marks as deprecated.
        flags.append("-Wno-deprecated-declarations")
        if any(path.match("capnp/blob.h") for path in inputs):
            inputs.append(ROOT / "tools/lint/capnp_for_clang.hpp")
            flags += ["-include", str(inputs[-1])]
        analysed = source.parent.parent.name == "runtime" and source.parent.name in ANALYSED
        checks = ["--checks=clang-analyzer-*"] if analysed else []
        units.append(Unit(source, [TIDY, "--quiet", *checks, str(source), "--", *flags], inputs))
    return units


@functools.cache
def digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def precompile(dialect: tuple[str, ...], folder: Path) -> Path:
    result = folder / f"{''.join(dialect)}.pch"
    output_of("clang++-22", *dialect, "-w", "-fpch-instantiate-templates", "-x", "c++-header",
              str(ROOT / "tools/lint/common_headers.hpp"), "-o", str(result))
    return result


def check(unit: Unit, cache: Path, version: str, precompiled: Path) -> bool:
    key = hashlib.sha256((version + shlex.join(unit.command).replace(str(ROOT), "")).encode())
    key.update(b"".join(sorted(digest(path) for path in set(unit.inputs))))
    passed = cache / key.hexdigest()
    if not passed.exists():
        result = subprocess.run([*unit.command, "-include-pch", str(precompiled)], text=True, stdout=subprocess.PIPE,
                                stderr=subprocess.STDOUT)
        if result.returncode != 0:
            print(result.stdout, flush=True)
            return False
    passed.touch()
    return True


def main() -> int:
    build, cache = (Path(argument).resolve() for argument in sys.argv[1:])
    cache.mkdir(parents=True, exist_ok=True)
    version = output_of(TIDY, "--version").splitlines()[0]
    units = units_of(build)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        headers = {dialect: precompile(dialect, Path(folder)) for dialect in {unit.dialect for unit in units}}
        results = list(pool.map(lambda unit: check(unit, cache, version, headers[unit.dialect]), units))
    print(f"clang-tidy: {results.count(False)} of {len(results)} files have findings")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
