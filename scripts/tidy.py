#!/usr/bin/env python3
"""Runs clang-tidy on each translation unit of build/ that reads one of the files given.

A unit that has passed is remembered by the digest of all that it reads, and not checked again.
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "ktsim" / "tidy"
# Version 22 does not search system headers, which halves its time.
TIDY = ["clang-tidy-22", "-p", str(ROOT / "build"), "--quiet", "--extra-arg=-Wno-error"]
WANTED = {Path(name).resolve() for name in sys.argv[1:]}


def portable(text: bytes) -> bytes:
    """So that a copy of the tree finds what this one has checked."""
    return text.replace(bytes(ROOT), b"")


@cache
def digest_of(file: Path) -> bytes:
    return hashlib.sha256(portable(bytes(file) + file.read_bytes())).digest()


@cache
def settings() -> bytes:
    version = subprocess.run([TIDY[0], "--version"], capture_output=True, check=True).stdout
    return version + digest_of(ROOT / ".clang-tidy")


def findings_of(unit: dict[str, str]) -> str:
    """Empty if there are none."""
    words = shlex.split(unit["command"])
    words[words.index("-o") + 1] = "-"
    listed = subprocess.run(
        [*words, "-M", "-MT", ""],
        cwd=unit["directory"],
        capture_output=True,
        text=True,
        check=False,
    )
    if listed.returncode != 0:
        return listed.stderr
    names = shlex.split(listed.stdout.replace("\\\n", " "))[1:]
    files = [Path(unit["directory"], name).resolve() for name in names]
    if WANTED.isdisjoint(files):
        return ""
    inputs = [settings(), portable(unit["command"].encode()), *map(digest_of, files)]
    mark = PASSED / hashlib.sha256(b"".join(inputs)).hexdigest()
    if not mark.exists():
        checked = subprocess.run([*TIDY, unit["file"]], capture_output=True, text=True, check=False)
        if checked.returncode != 0:
            return checked.stdout + checked.stderr or f"{unit['file']}: clang-tidy failed\n"
        mark.touch()
    return ""


def is_ours(file: Path) -> bool:
    """What Verilator generates exists only after a build, and is not ours to mend."""
    return file.parent.name == "Unity" or (
        ROOT in file.parents and ROOT / "build" not in file.parents
    )


def main() -> int:
    PASSED.mkdir(parents=True, exist_ok=True)
    units = json.loads((ROOT / "build" / "compile_commands.json").read_text())
    ours = [unit for unit in units if is_ours(Path(unit["file"]).resolve())]
    with ThreadPoolExecutor(int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", "2"))) as pool:
        findings = "".join(pool.map(findings_of, ours))
    print(findings, end="")
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main())
