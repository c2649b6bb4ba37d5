"""Images that the tests build themselves, and Debian's registry on loopback."""

import gzip
import hashlib
import io
import json
import platform
import re
import subprocess
import tarfile
from pathlib import Path

import pytest

from harness import BINARY, until

LOGIN = "ana:open-sesame"

needs_static_guest = pytest.mark.skipif("sanitize" in BINARY, reason="a sanitized program cannot run inside an image")


def layer(files):
    """`files` maps a path in the image to bytes, to a Path of this machine, or to the target of a link."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", dereference=True) as archive:
        for name, source in files.items():
            entry = tarfile.TarInfo(name)
            if isinstance(source, Path):
                archive.add(source, name)
            elif isinstance(source, str):
                entry.type, entry.linkname = tarfile.SYMTYPE, source
                archive.addfile(entry)
            else:
                entry.size, entry.mode = len(source), 0o700
                archive.addfile(entry, io.BytesIO(source))
    return packed.getvalue()


def busybox():
    tools = subprocess.run(["/bin/busybox", "--list"], capture_output=True, text=True, check=True).stdout.split()
    return {**{f"bin/{tool}": "busybox" for tool in tools}, "bin/busybox": Path("/bin/busybox")}


def python():
    """Debian's, with the libraries that it needs."""
    program = Path("/usr/bin/python3").resolve()
    library = Path("/usr/lib") / program.name
    linked = subprocess.run(["ldd", program], capture_output=True, text=True, check=True).stdout
    parts = [path for path in library.iterdir()
             if path.exists() and not path.name.startswith(("config-", "test", "__pycache__", "lib2to3", "pydoc"))]
    paths = [program, *parts, *map(Path, re.findall(r"(/\S+) \(0x", linked))]
    return {**busybox(), "usr/bin/python3": program.name, **{str(path)[1:]: path for path in paths}}


def build(folder, files, tag="1", architecture=None, **config):
    """Writes an OCI layout, and gives its name for Troupe."""
    blobs = folder / "blobs/sha256"
    blobs.mkdir(parents=True, exist_ok=True)

    def store(kind, content):
        digest = hashlib.sha256(content).hexdigest()
        (blobs / digest).write_bytes(content)
        return {"mediaType": f"application/vnd.oci.image.{kind}", "digest": f"sha256:{digest}", "size": len(content)}

    content = layer(files)
    described = {"architecture": architecture or {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()],
                 "os": "linux", "config": config,
                 "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(content).hexdigest()}"]}}
    manifest = {"schemaVersion": 2, "config": store("config.v1+json", json.dumps(described).encode()),
                "layers": [store("layer.v1.tar+gzip", gzip.compress(content, 1, mtime=0))]}
    listed = {**store("manifest.v1+json", json.dumps(manifest).encode()),
              "annotations": {"org.opencontainers.image.ref.name": tag}}
    (folder / "index.json").write_text(json.dumps({"schemaVersion": 2, "manifests": [listed]}))
    (folder / "oci-layout").write_text('{"imageLayoutVersion": "1.0.0"}')
    return f"oci:{folder}:{tag}"


class Registry:
    def __init__(self, folder, private=False):
        folder.mkdir()
        self.log = folder / "log"
        config = {"version": 0.1, "storage": {"filesystem": {"rootdirectory": str(folder / "data")}},
                  "http": {"addr": "127.0.0.1:0"}}
        if private:
            subprocess.run(["htpasswd", "-Bbc", folder / "users", *LOGIN.split(":")], check=True, capture_output=True)
            config["auth"] = {"htpasswd": {"realm": "test", "path": str(folder / "users")}}
        (folder / "config.yml").write_text(json.dumps(config))
        with open(self.log, "wb") as log:
            self.process = subprocess.Popen(["docker-registry", "serve", folder / "config.yml"], stdout=log, stderr=log)
        self.host = until(lambda: re.search(r"listening on (127\.0\.0\.1:\d+)", self.log.read_text()))[1]

    def push(self, image, name):
        subprocess.run(["skopeo", "copy", "--quiet", "--dest-tls-verify=false", f"--dest-creds={LOGIN}", image,
                        f"docker://{self.host}/{name}"], check=True)
        return f"{self.host}/{name}"

    def close(self):
        self.process.kill()
        self.process.wait()
