import hashlib
import io
import os
import shutil
import subprocess
import tarfile

import api
from harness import until
from terminal import Terminal

LISTING = ("--", "sh", "-c", "find . ! -type d | cut -c3- | sort")


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def test_an_upload_has_what_git_would_not_ignore(cluster):
    repository = cluster.folder / "repository"
    names = ["a.py", "a.log", "keep.log", "build/x", "src/build/x", "src/doc/build", "top", "src/top", "#x", "!x", "é",
             "a b ", "deep/1/2/z.bin", "deep/z.bin", "logs/a", "logs/keep", "src/a.tmp", "a.tmp", "x7", "xx", "local"]
    write(repository, {f"{folder}{name}": b"" for name in names for folder in ("", "project/")})
    write(repository, {".gitignore": b"\xef\xbb\xbf*.log\r\n\r\n!keep.log\r\nbuild/  \r\n/top\r\n# a.py\r\n\\#x\r\n",
                       "project/.gitignore": b"\\!x\na\\ b\\ \ndeep/**/*.bin\nlogs/**\n!logs/keep\nx[0-9]\nsrc/top",
                       "project/src/.gitignore": b"*.tmp\n"})
    subprocess.run(["git", "init", "-q", repository], check=True)
    write(repository, {".git/info/exclude": b"local\n"})
    for folder in (repository, repository / "project"):
        listed = subprocess.run(["git", "ls-files", "-z", "--others", "--exclude-standard"], cwd=folder, check=True,
                                capture_output=True, text=True).stdout.split("\0")[:-1]
        assert sorted(cluster.out("run", "--upload", folder, *LISTING).splitlines()) == sorted(listed)
    write(repository, {".gitignore": "*.log".encode("utf-16")})
    assert "UTF-16" in cluster.call("run", "--upload", repository, *LISTING, status=2).stderr


def test_equal_content_is_stored_once_and_later_runs_have_the_same_snapshot(site):
    site.open_up().agent("n1")
    code = site.folder / "code"
    write(code, {"bin/run": b"#!/bin/sh\ncat ../version; echo changed > ../version; [ $TROUPE_ATTEMPT = 2 ]\n",
                 "data": b"first\n", "large": os.urandom(9 << 20)})
    (code / "bin/run").chmod(0o700)
    (code / "version").symlink_to("data")
    shutil.copytree(code, site.folder / "copy", symlinks=True, copy_function=shutil.copy)
    for folder in ("code", "copy"):
        assert site.out("run", "--upload", folder, "--workdir", "bin", "--restarts", 1, "--", "./run") == "first\n" * 2
    assert len(list((site.home / "uploads").iterdir())) == 1

    shutil.rmtree(code)
    for path in (site.home / "uploads").iterdir():
        os.utime(path, (0, 0))
    site.admin("backup", site.folder / "backup")
    assert len(list((site.folder / "backup/uploads").iterdir())) == 1
    site.end()
    site.restart()
    again = int(site.out("resubmit", 1))
    assert site.finish(again)["status"] == "Succeeded" and site.out("logs", again) == "first\n"

    site.call("rm", "--yes", 1, 2, again)
    for path in (site.home / "uploads").iterdir():
        os.utime(path, (0, 0))
    site.end()
    site.restart()
    until(lambda: not list((site.home / "uploads").iterdir()))


def test_a_folder_that_is_too_large_is_refused_with_its_largest_part(cluster):
    write(cluster.folder, {"code/main.py": b"", "code/data/shard": b""})
    os.truncate(cluster.folder / "code/data/shard", 600 << 20)
    message = cluster.call("submit", "--upload", "code", "--", "true", status=2).stderr
    assert "limit of 512Mi" in message and '"data" alone has 600Mi' in message and ".gitignore" in message
    assert "not a folder" in cluster.call("submit", "--upload", "nowhere", "--", "true", status=2).stderr
    assert cluster.json("ls") == []


def test_a_terminal_shows_progress(cluster):
    write(cluster.folder, {"code/main.py": b"print()"})
    with Terminal(cluster, "submit", "--upload", "code", "--", "true") as terminal:
        terminal.expect("Packing 1 file")
        terminal.expect("Sending")
        assert terminal.status() == 0


def send(cluster, content, digest=None):
    connection = api.UnixConnection(cluster.home / "api.sock")
    digest = digest or hashlib.sha256(content).hexdigest()
    connection.request("POST", f"/api/v1/uploads/{digest}?size={len(content)}", content)
    return connection.getresponse().status, digest


def test_an_archive_writes_nothing_outside_its_folder(cluster):
    outside = cluster.folder / "outside"
    outside.mkdir()
    (outside / "old").write_text("old")
    for entries in ([("../../../../../outside/new", tarfile.REGTYPE, "")], [(f"{outside}/new", tarfile.REGTYPE, "")],
                    [("link", tarfile.SYMTYPE, outside), ("link/new", tarfile.REGTYPE, "")],
                    [("link", tarfile.SYMTYPE, outside / "old"), ("link", tarfile.REGTYPE, "")],
                    [("hard", tarfile.LNKTYPE, outside / "old")], [("device", tarfile.CHRTYPE, "")]):
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w") as archive:
            for name, kind, target in entries:
                entry = tarfile.TarInfo(name)
                entry.type, entry.linkname = kind, str(target)
                archive.addfile(entry)
        status, digest = send(cluster, packed.getvalue())
        task = cluster.finish(cluster.submit("true", "--upload", f"sha256:{digest}"))
        assert (status, task["attempts"][0]["cause"]) == (200, "UploadUnusable"), entries
    assert [(path.name, path.read_text()) for path in outside.iterdir()] == [("old", "old")]
    assert send(cluster, b"other", "0" * 64)[0] == send(cluster, b"other", "..%2Fstore")[0] == 400
    assert "no archive" in cluster.call("submit", "--upload", "sha256:" + "0" * 64, "--", "true", status=1).stderr
