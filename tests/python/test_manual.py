"""Follows every page of the manual as a reader would, so that none can rot.

A page's commands run in order in one shell, in a directory that looks like a built checkout:

- those of an `sh` block must succeed, unless a comment says `exits with N`, as must `python` ones;
- those of a `console` block follow `$ ` and must print what the block shows, where `...` stands
  for any text, or for any lines if it is alone on its own;
- a block whose language is followed by a name is a file.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import ktsim

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(ktsim.__file__).parents[2]
PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    *sorted(ROOT.glob("docs/*.md")),
    *sorted(ROOT.glob("[ef]*/**/README.md")),
]

# These build or install ktsim, which other tests do; or they never end, or need more than a shell.
NOT_RUN = re.compile(
    r"(\w+=\S+ +)*(scripts/|cmake |cpack |pip |sudo |gtkwave |sbatch |build/ktsim_bench|build/ktsim serve)"
)
OPTIONAL = ["iverilog", "jq", "parallel", "riscv64-unknown-elf-gcc", "verilator"]
NEEDS = {"control-core.md": ["riscv64-unknown-elf-gcc"]} | {
    page: ["verilator"]
    for page in ("dpi.md", "own-units.md", "regression.md", "rtl-in-the-model.md")
}
FENCE = re.compile(r"^```(.*)\n((?:.*\n)*?)```$", re.MULTILINE)
END = "\x1e"


def steps_of(text):
    """Yields each command, and what it prints if the page shows that."""
    for language, body in FENCE.findall(text):
        body = body.replace("\\\n", " ")
        if language == "sh":
            yield from ((line, None) for line in body.splitlines() if line)
        elif language == "console":
            for step in re.split(r"^\$ ", body, flags=re.MULTILINE)[1:]:
                command, _, shown = step.partition("\n")
                yield command, shown
        elif language == "python" and "kohaku" not in body:
            yield shlex.join([sys.executable, "-c", body]), None


def pattern_of(shown):
    return "".join(
        r"(?:.*\n)*?" if line.strip() == "..." else re.escape(line).replace(r"\.\.\.", ".*") + "\n"
        for line in shown.splitlines()
    )


def follow(page, directory):
    text = page.read_text()
    steps = [step for step in steps_of(text) if not NOT_RUN.match(step[0])]
    used = [tool for tool in OPTIONAL if any(tool in command for command, _ in steps)]
    for tool in used + NEEDS.get(page.name, []):
        if not shutil.which(tool):
            pytest.skip(f"needs {tool}")

    (directory / "build").symlink_to(BUILD)
    for name in ("examples", "firmware", "testbench"):
        (directory / name).symlink_to(ROOT / name)
    for info, body in FENCE.findall(text):
        if " " in info:
            (directory / info.split()[1]).write_text(body)

    script = "".join(f"{{ {command}\n}} 2>&1; printf '{END}%d{END}' $?\n" for command, _ in steps)
    printed = subprocess.run(
        ["bash", "-c", script],
        cwd=directory,
        env=os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        check=True,
    ).stdout.split(END)
    for (command, shown), output, status in zip(steps, printed[:-1:2], printed[1::2], strict=True):
        if shown is None:
            assert [status] == (re.findall(r"exits with (\d+)", command) or ["0"]), (
                f"{command}\n{output}"
            )
        else:
            assert re.fullmatch(pattern_of(shown), output), f"{command}\n{output}"


def name_of(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(steps_of(page.read_text()))], ids=name_of
)
def test_commands_do_what_the_page_says(page, tmp_path):
    follow(page, tmp_path)
    for picture in tmp_path.glob("*.svg"):
        if f"]({picture.name})" in page.read_text():
            assert picture.read_bytes() == (page.parent / picture.name).read_bytes()


def test_the_picture_of_the_race_is_the_one_that_the_guide_draws(tmp_path):
    page = ROOT / "docs/double-buffering.md"
    assert len(list(steps_of(page.read_text()))) >= 10
    follow(page, tmp_path)
    assert (tmp_path / "single.bin").read_bytes() != (tmp_path / "double.bin").read_bytes()
    drawn = (tmp_path / "banks.svg").read_bytes()
    assert drawn == (ROOT / "docs/single-buffered-banks.svg").read_bytes()


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_no_command_hides_in_a_plain_block(page):
    plain = [body for language, body in FENCE.findall(page.read_text()) if not language]
    assert not [body for body in plain if re.match(r"\$ |build/", body)]


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_and_paths_lead_somewhere(page):
    text = FENCE.sub("", page.read_text())
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"
    tops = "cmake|docs|examples|firmware|isa|python|sc_models|scripts|testbench|tests"
    for path in re.findall(rf"`((?:{tops})/[\w./-]*)`", text):
        assert (ROOT / path).exists(), path


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []
