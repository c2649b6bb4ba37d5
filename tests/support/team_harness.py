"""A site that other users can reach, in a mount namespace whose user database has them."""

import shutil
import subprocess

from harness import BINARY
from site_harness import Site

UIDS = {"root": 0, "ana": 61001, "bo": 61002, "ops": 61003}


class Team(Site):
    def __init__(self, folder):
        super().__init__(folder)
        folder.chmod(0o1777)
        accounts = [*UIDS.items(), ("toor", 0)]
        (folder / "passwd").write_text("".join(f"{user}:x:{uid}:{uid}::/home/{user}:\n" for user, uid in accounts))
        (folder / "group").write_text("lab:x:61500:ana\n")
        self.keeper = subprocess.Popen(
            ["unshare", "--mount", "sh", "-c", "for f in passwd group; do mount --bind $f /etc/$f; done; echo; cat"],
            cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.keeper.stdout.readline()
        self.prefix = ["nsenter", f"--target={self.keeper.pid}", "--mount", "--wd", shutil.copy(BINARY, folder)]

    def acting(self, user):
        return [*self.prefix[:-1], "setpriv", f"--reuid={UIDS[user]}", f"--regid={UIDS[user]}", "--clear-groups",
                self.prefix[-1]]

    def person(self, user, home=None):
        person = self.daemon(f"{user}-shell", self.acting(user))
        person.home = home or self.home
        return person

    def close(self):
        try:
            super().close()
        finally:
            self.keeper.communicate()
