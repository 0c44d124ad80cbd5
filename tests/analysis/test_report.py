import shutil

import pytest

from maseval_hydra.analysis.compare import compare
from maseval_hydra.analysis.report import render
from tests.analysis.frames import factorial, pair, trials

SCRIPT = "</script><script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\">"
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def page(frame):
    return render(frame, compare(frame))


def with_scripts(frame):
    evaluations = [[each | {"reason": SCRIPT} for each in row] for row in frame.evaluations]
    agents = [{SCRIPT + name: usage for name, usage in row.items()} for row in frame.agents]
    texts = {name: frame[name] + SCRIPT for name in ("task_id", "model", "answer")}
    return frame.assign(evaluations=evaluations, agents=agents, **texts)


def test_verdicts_come_first_and_every_section_follows():
    text = page(factorial())
    titles = ["Verdicts", "Differences", "What moves", "Cost against quality", "Why trials", "Spend by agent", "Tasks"]
    places = [text.index(f"<h2>{title}") for title in titles]
    assert places == sorted(places)
    assert "calculator_specialist" in text and "<b>frontier" in text


def test_failures_are_counted_by_sign():
    frame = trials("0001").assign(status=["limit", "ok", "ok", "ok"])
    frame["signals"] = [["repeated_calls"], ["repeated_calls"], [], ["no_tools_used"]]
    assert "<td>3<td>1<td>0<td>2<td>0<td>0<td>0<td>1" in page(frame)


def test_without_prices_the_plot_is_of_tokens():
    assert "tokens per trial (no condition has a price)" in page(factorial(5).assign(cost_usd=float("nan")))


@pytest.mark.parametrize("frame", [trials("1?????????"), trials("?"), pair("??", "??"), pair("1?", "?1")])
def test_ungraded_trials_never_read_as_a_perfect_score(frame):
    text = page(frame)
    assert f"{frame.passed.count()} of {len(frame)} graded" in text and "100%" not in text


def test_the_reference_model_is_labelled():
    assert "reference (not a language model)" in page(trials("1", model="reference"))


def test_text_stays_text():
    text = page(with_scripts(factorial(8)))
    assert text.count("<script") == 2 and "<img" not in text


@pytest.mark.slow
def test_ten_thousand_trials_in_chromium(tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    path, requests, errors = tmp_path / "report.html", [], []
    path.write_text(page(with_scripts(factorial(625))), encoding="utf-8")
    with playwright.sync_playwright() as driver:
        tab = driver.chromium.launch(executable_path=chromium, args=FLAGS).new_page()
        tab.on("request", lambda request: requests.append(request.url))
        tab.on("pageerror", lambda error: errors.append(error))
        tab.goto(path.as_uri())
        tab.click("#next")
        assert tab.inner_text("#place") == "51 to 100 of 625"
        tab.fill("#search", "task-60")
        assert tab.inner_text("#place") == "1 to 10 of 10"
        tab.locator("#grid button", has_text="0/2").first.click()
        assert f"contains: {SCRIPT}" in tab.inner_text("dialog")
        assert "10000 of 10000 graded" in tab.title()
    assert (requests, errors) == ([path.as_uri()], [])
