"""Each way to install, used by an ordinary user outside the checkout. `tools/dev package` runs these."""

import contextlib
import http.client
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import BINARY, ROOT, Cluster, until
from site_harness import Site

PACKAGES = Path(os.environ.get("TROUPE_PACKAGES", Path(BINARY).parent / "packages"))
ORDINARY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] if os.geteuid() == 0 else []
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can do that")


def run(*words, **options):
    done = subprocess.run(list(map(str, words)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
    assert done.returncode == 0, done.stdout[-4000:]
    return done.stdout


def package(pattern):
    [path] = PACKAGES.glob(pattern)
    return path


@pytest.fixture
def folder():
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        yield Path(name)


@contextlib.contextmanager
def user_of(folder, *program, kind=Cluster):
    (folder / "work").mkdir()
    (folder / "work").chmod(0o777)
    user = kind(folder / "work")
    user.prefix = list(map(str, program))
    user.env = {"PATH": os.defpath, "HOME": str(user.folder)}
    try:
        yield user
    finally:
        user.close()


@contextlib.contextmanager
def mounts(script, folder):
    """A mount namespace that the script has set up, as the words that run a command there."""
    keeper = subprocess.Popen(["unshare", "--mount", "sh", "-ec", f"{script}; echo; cat"], cwd=folder,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    try:
        assert keeper.stdout.readline()
        yield ["nsenter", f"--target={keeper.pid}", "--mount"]
    finally:
        keeper.communicate()


def serves_the_console(user):
    user.up()
    server = http.client.HTTPConnection(user.json("status")["http"].removeprefix("http://"))
    server.request("GET", "/")
    with contextlib.closing(server):
        page = server.getresponse()
        assert page.status == 200 and b"Troupe" in page.read()


def trains_and_serves(user, prefix):
    log = user.out("run", prefix / "share/troupe/examples/spirals/task.yaml")
    assert len(re.findall(r"ends with weights \w+, accuracy 9", log)) == 4
    assert (user.folder / "checkpoints/spirals.pt").exists()
    until(lambda: not user.processes())
    serves_the_console(user)
    assert user.json("doctor")["ok"]
    assert "step 1/1" in user.out("run", prefix / "share/troupe/examples/spirals/task.yaml", "--replicas", 1,
                                  "--env", "STEPS=1", "--workdir", prefix / "share/troupe")


def trains_from_job_files(user, prefix):
    example = prefix / "share/troupe/examples/spirals"
    for words in ([example / "train.sbatch"], [example / "pytorchjob.yaml", "--image", ""]):
        assert "ends with weights" in user.out("run", *words, "--upload", example)
    until(lambda: not user.processes())


def unpack(folder):
    folder.mkdir(parents=True)
    run("tar", "-xf", package("*.tar.gz"), "-C", folder, "--strip-components=1")
    return folder


def test_lintian_finds_no_fault():
    run("lintian", "--allow-root", "--fail-on", "error,warning", package("*.deb"))


@needs_root
def test_the_deb_installs_works_and_goes(folder):
    layers = ("mkdir layers; mount -t tmpfs none layers; mount -t tmpfs none /run; for top in etc usr var; do"
              " mkdir layers/$top layers/$top.work;"
              " mount -t overlay -o lowerdir=/$top,upperdir=layers/$top,workdir=layers/$top.work none /$top; done")
    with mounts(layers, folder) as inside:
        run(*inside, "dpkg", "--install", package("*.deb"))
        assert "libcaf-core" in run(*inside, "dpkg-query", "-Wf", "${Depends}", "troupe")
        assert "/var/lib/troupe" in run(*inside, "getent", "passwd", "troupe")
        assert run(*inside, "sh", "-c", "systemd-analyze verify /lib/systemd/system/troupe-*.service") == ""
        assert run(*inside, "find", "/etc/systemd", "-name", "troupe*") == ""
        assert run(*inside, "man", "--where", "troupe") == "/usr/share/man/man1/troupe.1.gz\n"
        with user_of(folder, *inside, f"--wd={folder}/work", *ORDINARY, "troupe") as user:
            trains_from_job_files(user, Path("/usr"))
            trains_and_serves(user, Path("/usr"))
        run(*inside, "dpkg", "--purge", "troupe")
        assert run(*inside, "find", "/usr/bin", "/usr/share", "/lib/systemd", "-maxdepth", 3, "-name", "*troupe*") == ""


def test_the_tarball_works_from_any_folder_and_through_a_link(folder):
    prefix = unpack(folder / "a folder: any")
    (folder / "troupe").symlink_to(prefix / "bin/troupe")
    with user_of(folder, *ORDINARY, folder / "troupe") as user:
        trains_and_serves(user, prefix)
        assert "LD_" not in user.out("run", "--", "env").replace("WORLD_", "")
        daemon = Path(f"/proc/{user.json('status')['pid']}")
        assert (daemon / "comm").read_text() == "troupe\n"
        libraries = re.findall(r" (/.*\.so[.0-9]*)$", (daemon / "maps").read_text(), re.MULTILINE)
        assert {Path(each).parent for each in libraries if "libnss_" not in each} == {prefix / "lib/troupe"}
    stray = subprocess.run([shutil.copy(prefix / "bin/troupe", folder / "work")], capture_output=True, text=True)
    assert stray.returncode == 127 and "keep bin/ and lib/" in stray.stderr


@needs_root
@pytest.mark.parametrize("kind", [Cluster, Site])
def test_the_tarball_needs_nothing_of_the_system(folder, kind):
    """The chroot has no library and no /etc, and BusyBox for tasks to run."""
    root = folder / "root"
    unpack(root / "opt/troupe")
    for name in ("bin", "proc", "dev", f".{folder}"):
        (root / name).mkdir(parents=True)
    shutil.copy("/bin/busybox", root / "bin/sh")
    script = (f"mount -t proc none root/proc; mount --bind {folder} root{folder};"
              " for name in null urandom; do touch root/dev/$name; mount --bind /dev/$name root/dev/$name; done")
    with mounts(script, folder) as inside:
        program = [*inside, "unshare", f"--root={root}", f"--wd={folder}/work", "--setuid=65534", "--setgid=65534",
                   "/opt/troupe/bin/troupe"]
        with user_of(folder, *program, kind=kind) as user:
            if kind is Site:
                user.open_up().agent("n1")
                assert "jemalloc" in Path(f"/proc/{user.process.pid}/maps").read_text()
            said = user.out("run", "--replicas", 2, "--", "sh", "-c", "echo rank $RANK")
            assert sorted(said.splitlines()) == ["[0] rank 0", "[1] rank 1"]
            assert user.json("doctor")["ok"]
            if kind is Cluster:
                until(lambda: not user.processes())
                serves_the_console(user)


def test_cmake_installs_from_a_clone(folder):
    """Of the last commit. With Ninja, ccache has its objects from the checkout's own build."""
    clone, prefix = folder / "clone", folder / "prefix"
    run("git", "clone", "--quiet", ROOT.as_uri(), clone)
    run("cmake", "-S", ".", "-B", "b", cwd=clone, env={**os.environ, "CMAKE_GENERATOR": "Ninja"})
    assert " -O2 " in (clone / "b/compile_commands.json").read_text()
    run("cmake", "--build", "b", "--parallel", len(os.sched_getaffinity(0)), cwd=clone)
    run("cmake", "--install", "b", "--prefix", "../prefix", cwd=clone)
    shutil.rmtree(clone)
    assert f"ExecStart={prefix}/bin/troupe agent" in (prefix / "lib/systemd/system/troupe-agent.service").read_text()
    with user_of(folder, *ORDINARY, prefix / "bin/troupe") as user:
        trains_and_serves(user, prefix)
