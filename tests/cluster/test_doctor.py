import socket
from pathlib import Path

from harness import BINARY, small_disk_at


def checks(cluster, *words, **options):
    report = cluster.json("doctor", *words, **options)
    assert report["ok"] == (options.get("status", 0) == 0)
    assert all((check["level"] == "ok") == (check["fix"] is None) for check in report["checks"])
    return {check["name"]: (check["level"], check["finding"], check["fix"]) for check in report["checks"]}


def within(cluster, script):
    """Its commands run after the script, in namespaces of their own."""
    cluster.prefix = ["unshare", "--map-root-user", "--mount", "--net", "sh", "-c", f'{script} && exec "$@"', "sh",
                      BINARY]


def test_what_is_merely_missing_is_a_warning_and_nothing_is_changed(troupe):
    within(troupe, "mount -t tmpfs -o ro none /sys/fs/cgroup && PATH=/nowhere")
    found = checks(troupe)
    assert found["images"][0] == "warning" and "apt-get install runc skopeo umoci" in found["images"][2]
    assert found["cgroups"][:2] == ("warning", "limits on cpu, memory would not be enforced")
    assert [found[name][0] for name in ("libraries", "home", "namespaces", "port 7420", "controller")] == ["ok"] * 5
    assert "Fix: Install them" in troupe.out("doctor") and not troupe.home.exists()


def test_forbidden_namespaces_are_found(troupe):
    within(troupe, "echo 0 > /proc/sys/user/max_mnt_namespaces")
    assert checks(troupe)["namespaces"][0] == "warning"


def test_a_home_that_cannot_be_used_is_a_problem(troupe):
    (troupe.folder / "file").touch()
    found = checks(troupe, env={"TROUPE_HOME": str(troupe.folder / "file/home")}, status=1)
    assert found["home"][0] == "problem" and "file is not a folder" in found["home"][1]
    with small_disk_at(troupe.home) as (troupe.prefix, inside):
        (inside / "filler").write_bytes(bytes(31 << 20))
        assert checks(troupe, status=1)["disk"][0] == "problem"
    troupe.prefix = [BINARY]


def test_a_missing_library_is_a_problem(troupe):
    within(troupe, "mount --bind /dev/null $(realpath /usr/lib/*/libcaf_core.so)")
    assert "libcaf" in checks(troupe, status=1)["libraries"][2]
    troupe.prefix = [BINARY]


def test_cards_and_what_images_lack_to_use_them(troupe):
    (troupe.folder / "count").write_text("2")
    env = {"STAND_IN_GPUS": str(troupe.folder), "LD_LIBRARY_PATH": str(Path(BINARY).parent / "tests/nvml"),
           "TROUPE_CDI_PATH": str(troupe.folder)}
    level, finding, fix = checks(troupe, env=env)["gpus"]
    assert level == "warning" and finding.startswith("2 × Stand-in H100") and "nvidia-ctk" in fix


def test_ports_that_its_own_cluster_has_are_fine(network, site):
    site.open_up(listen="0.0.0.0:7421", http="127.0.0.1:7420")
    own, other = checks(site), checks(site.daemon("other"))
    assert own["controller"][0] == own["port 7420"][0] == own["port 7421"][0] == "ok"
    assert other["port 7420"][0] == other["port 7421"][0] == "warning" and "--listen" in other["port 7421"][2]
    site.end()
    assert "troupe controller" in checks(site, status=1)["controller"][2]


def test_the_way_to_a_controller(site):
    site.open_up()
    api = site.json("status")["http"]
    user = site.daemon("user")
    assert checks(user, env=site.holder("root"))["controller"][0] == "ok"
    assert "troupe login" in checks(user, "--server", api, status=1)["controller"][2]
    assert checks(user, "--join", site.listen, "--token", site.token())["join"][0] == "ok"
    assert "no controller's port" in checks(user, "--join", api.removeprefix("http://"), status=1)["join"][1]

    other = site.daemon("other").start("controller", "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0")
    token = other.says("Agents join at").out("admin", "join-token").strip()
    assert "another cluster" in checks(user, "--join", site.listen, "--token", token, status=1)["join"][1]

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        nobody = f"127.0.0.1:{closed.getsockname()[1]}"
        assert "firewall" in checks(user, "--join", nobody, status=1)["join"][2]
        assert checks(user, "--join", f"{site.listen},{nobody}")["join"][0] == "warning"
        assert checks(user, "--server", nobody, status=1)["controller"][0] == "problem"
