"""The completions, in the shells themselves, and the man page."""

import os
import re
import shlex
import subprocess

import pytest

from harness import PATIENCE
from terminal import Terminal

# What is typed, and what Tab makes of it.
COMPLETIONS = [("subm", "submit"), ("admin drai", "admin drain"),
               ("admin drain n1 --dead", "admin drain n1 --deadline"),
               ("--context ls vol", "--context ls volume"), ("run --name ls --repl", "run --name ls --replicas"),
               ("schema cl", "schema cluster"), ("submit my-", "submit my-task.yaml"),
               ("up --config my-", "up --config my-task.yaml"), ("show my-", "show my-"), ("manua", "manua"),
               ("run --name my-", "run --name my-"), ("run -- cat my-", "run -- cat my-task.yaml")]


@pytest.fixture
def folder(troupe):
    (troupe.folder / "my-task.yaml").touch()
    return troupe.folder


@pytest.mark.parametrize("shell, setup", [
    ("bash --norc -i", "source _troupe"),
    ("zsh -fi", "fpath=($PWD $fpath); autoload -U compinit; compinit -uD")])
def test_tab_completes_in_bash_and_zsh(troupe, folder, shell, setup):
    (folder / "_troupe").write_text(troupe.out("completion", shell.split()[0]))
    program, troupe.prefix = troupe.prefix, shlex.split(shell)
    try:
        with Terminal(troupe, env={"TERM": "dumb", "HOME": str(folder), "HISTFILE": os.devnull}) as terminal:
            terminal.type(f'{setup}; troupe() {{ echo "$*" >> typed; echo "line $((++count))."; }}; echo $((6*7))!\n')
            terminal.expect("42!")
            for number, (typed, _) in enumerate(COMPLETIONS, 1):
                terminal.type(f"troupe {typed}\t\n")
                terminal.expect(f"line {number}.")
    finally:
        troupe.prefix = program
    assert troupe.lines("typed") == [completed for _, completed in COMPLETIONS]


def test_fish_completes(troupe, folder):
    (folder / "script").write_text(troupe.out("completion", "fish"))
    asked = "; ".join(f"echo (complete -C 'troupe {typed}')" for typed, _ in COMPLETIONS)
    fish = subprocess.run(["fish", "--no-config", "-c", f"function troupe; end; source script; {asked}"], cwd=folder,
                          env={"PATH": os.defpath, "HOME": str(folder)}, capture_output=True, text=True,
                          timeout=PATIENCE)
    assert not fish.stderr
    for (typed, completed), offered in zip(COMPLETIONS, fish.stdout.splitlines(), strict=True):
        assert offered.split("\t")[0] == ("" if typed == completed else completed.split()[-1]), typed


def test_the_man_page_has_every_command_and_no_fault(troupe):
    man = subprocess.run(["man", "--warnings", "-l", "-"], input=troupe.out("manual"), capture_output=True, text=True,
                         env={"PATH": os.defpath, "LC_ALL": "C.UTF-8", "MANWIDTH": "120"}, check=True)
    assert not man.stderr and "troupe admin drain [OPTION...] NODE..." in man.stdout and "--time-limit D" in man.stdout
    commands = re.findall(r"^  ([a-z][a-z-]*) ", troupe.out("--help").partition("Example:")[0], re.MULTILINE)
    assert "doctor" in commands and "manual" not in commands
    assert [command for command in commands if f"\n   troupe {command}" not in man.stdout] == []
