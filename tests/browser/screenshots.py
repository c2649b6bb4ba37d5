"""Writes the README's two pictures to a folder, or with --all every page at two widths. It takes root."""

import sys
import tempfile
from pathlib import Path

import scene
from browser import LAPTOP, PHONE, Browser
from harness import until
from team_harness import Team


def shoot(browser, path, file, size=LAPTOP, whole=False):
    browser.resize(size)
    browser.open(path)
    if whole:
        browser.resize((size[0], max(size[1], browser.run("return document.documentElement.scrollHeight"))))
    # Charts and logs are drawn a little after their page.
    browser.run("return new Promise((done) => setTimeout(done, 500))")
    browser.driver.save_screenshot(str(file))


def shoot_all(team, browser, tasks, folder):
    browser.sign_in(team, team.holder("ana"))
    for path in scene.pages(tasks):
        if path == "/settings/projects":
            browser.sign_in(team, team.holder("ops"))
        name = "-".join("".join(letter if letter.isalnum() else " " for letter in path).split()) or "home"
        for size, scheme in ((LAPTOP, "light"), (PHONE, "dark")):
            browser.prefer(scheme)
            shoot(browser, path, folder / f"{name}-{size[0]}.png", size, whole=True)


def shoot_two(team, browser, tasks, folder):
    training = tasks["pretrain-7b"]
    until(lambda: team.json("metrics", training, "--metric", "step")["series"][0]["maximum"] > 550)
    browser.sign_in(team, team.holder("ana"))
    shoot(browser, f"/tasks/{tasks['sft-13b']}", folder / "why.png", (1200, 730))
    browser.prefer("dark")
    shoot(browser, f"/tasks/{training}/monitoring", folder / "monitoring.png", (1200, 730))


def main(folder, *options):
    with tempfile.TemporaryDirectory() as name:
        team, browser = Team(Path(name)), Browser(Path(name))
        try:
            tasks = scene.stage(team, lambda: map(team.holder, ("ana", "bo")), 20 if options else 120)
            Path(folder).mkdir(parents=True, exist_ok=True)
            (shoot_all if options else shoot_two)(team, browser, tasks, Path(folder))
        finally:
            browser.close()
            team.call("down")
            team.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
