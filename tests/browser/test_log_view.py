import itertools

from harness import gate, until


def lines(page):
    return page.text(".lines > div").splitlines()


def test_bars_and_colours_are_drawn_and_all_else_stays_text(cluster, page):
    task = cluster.submit(
        r"""printf '\033[1;31mred\033[0m \033[38;2;1;2;3mexact\033[0m <b>bold</b>\033]0;title\007\033[2K\r\n'
        printf 'outer 0%%\n\rinner 0%%\033[A\n\rinner 9%%\033[A\router 5%%\n\n'; printf '\r10%%|#  |'; """
        + gate("go") + r"; printf '\r100%%|###|\nend\n'")
    page.open(f"/tasks/{task}/logs").sees("10%|#  |", ".log")
    cluster.open("go")
    page.sees("end", ".log")
    assert lines(page) == ["red exact <b>bold</b>", "outer 5%", "inner 9%", "100%|###|", "end"]
    assert page.run("return [...document.querySelectorAll('.lines span[style]')].map("
                    "(each) => getComputedStyle(each).color)")[:2] == ["rgb(255, 123, 114)", "rgb(1, 2, 3)"]


def test_each_replicas_bar_keeps_its_line(cluster, page):
    task = cluster.submit(r"""for step in 1 2 3; do until [ -e $step.$RANK ]; do sleep 0.02; done
        if [ $RANK = 0 ]; then printf "\\rbar $step"; else printf "rod $step\\r"; fi; done
        until [ -e 4.$RANK ]; do sleep 0.02; done; printf '\033(B\033[m\n\rnext %s\n' $RANK""", "--replicas", 2)
    page.open(f"/tasks/{task}/logs")
    for step, rank in itertools.product((1, 2, 3, 4), (0, 1)):
        cluster.open(f"{step}.{rank}")
        page.sees(f"next {rank}" if step == 4 else f"{('bar', 'rod')[rank]} {step}", ".log")
    assert lines(page) == ["[0] bar 3", "[1] rod 3", "[0] next 0", "[1] next 1"]


def test_logs_are_searched_chosen_and_downloaded(cluster, page):
    task = cluster.submit(r"""printf '1%%\r99%%\n'; echo "Needle $TROUPE_ATTEMPT.$RANK"; echo hay; touch $RANK.done
        until [ -e 0.done -a -e 1.done ]; do sleep 0.02; done; [ $TROUPE_ATTEMPT = 2 ]""", "--replicas", 2,
                          "--restarts", 1)
    cluster.finish(task)
    page.open(f"/tasks/{task}/logs").sees("6 lines")
    assert sorted(lines(page))[:3] == ["[0] 99%", "[0] Needle 2.0", "[0] hay"]
    page.fill("Search", "needle").choose("Attempt", "all").sees("4 lines")
    assert sorted(lines(page)) == [f"[{a}/{r}] Needle {a}.{r}" for a in (1, 2) for r in (0, 1)]
    assert page.text("mark").split() == ["Needle"] * 4
    page.click("Pattern").fill("Search", "(").sees("(", ".failure").fill("Search", "x{3}").sees("No line matches.")
    page.fill("Search", "").choose("Attempt", "1").choose("Replica", "1").sees("3 lines").click("Download")
    file = page.downloads / f"task-{task}.log"
    assert until(lambda: file.exists() and file.read_bytes()) == b"1%\r99%\nNeedle 1.1\nhay\n"
    page.choose("Source", "system").sees("ReplicaStarted", ".log")


def test_any_line_of_a_million_can_be_scrolled_to_and_few_are_drawn(cluster, page):
    task = cluster.submit(f"seq 1000000; {gate('more')}; echo more; {gate('last')}; echo last")
    until(lambda: cluster.out("logs", task, "--tail", 1) == "1000000\n")
    page.open(f"/tasks/{task}/logs").sees("5,000 lines").click("Load earlier lines").sees("1,000,000 lines")
    page.sees("1000000", ".log")
    for share, line in ((0, "1"), (0.5, "500000")):
        page.run("const log = document.querySelector('.log');"
                 "log.scrollTop = arguments[0] * (log.scrollHeight - log.clientHeight)", share)
        page.until(lambda: line in lines(page) and all(lines(page)), line)
        shown = list(map(int, lines(page)))
        assert len(shown) < 100 and shown == list(range(shown[0], shown[-1] + 1))

    cluster.open("more")
    page.sees("1,000,001 lines")
    assert "500000" in lines(page)
    page.click("Follow").sees("more", ".log")
    cluster.open("last")
    page.sees("last", ".log")
