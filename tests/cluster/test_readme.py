import re
import subprocess
from pathlib import Path

from harness import BINARY, PATIENCE, ROOT


def test_the_quick_start_runs_as_written(troupe):
    section = (ROOT / "README.md").read_text().partition("## Quick start")[2]
    commands = re.search(r"```sh\n(.*?)```", section, re.DOTALL)[1]
    (troupe.folder / "examples").symlink_to(ROOT / "examples")
    env = {**troupe.env, "TROUPE_HOME": str(troupe.home), "PATH": f"{Path(BINARY).parent}:{troupe.env['PATH']}"}
    done = subprocess.run(["bash", "-ec", commands], cwd=troupe.folder, env=env, capture_output=True, text=True,
                          stdin=subprocess.DEVNULL, timeout=PATIENCE)
    assert done.returncode == 0, done.stderr
    for expected in ("rank 1 of 2", "0 have them, 2 are busy", "member 3", "type: slurm"):
        assert expected in " ".join(done.stdout.split())


def test_every_page_is_listed_and_every_link_leads_somewhere():
    pages = sorted((ROOT / "docs").glob("*.md"))
    assert [page.name for page in pages if f"(docs/{page.name})" not in (ROOT / "README.md").read_text()] == []
    for page in [ROOT / "README.md", ROOT / "examples/README.md", *pages]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
            anchors = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
            assert not anchor or anchor in anchors, (page.name, path, anchor)
