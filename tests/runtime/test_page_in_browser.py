"""Opens saved pages in Chromium: `pip install '.[browser]'`, then `pytest -m browser`."""

import itertools
import shutil

import numpy as np
import pytest

import minigraph as tf

pytestmark = pytest.mark.browser

FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
FLAGS += ["--disable-component-update", "--disable-sync"]
TABS = ["Graph", "Passes", "Kernels", "Fusion", "Memory", "Compilations"]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.fail("Put Chromium on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def opened(browser, tmp_path):
    """Fails if the page raises an error, or asks for anything but itself."""
    page, path, troubles = browser.new_page(viewport={"width": 1440, "height": 900}), tmp_path / "page.html", []
    page.on("pageerror", troubles.append)
    page.on("console", troubles.append)
    page.on("request", lambda request: request.url == path.as_uri() or troubles.append(request))

    def opened(explanation):
        explanation.save(path)
        page.goto(path.as_uri())
        page.wait_for_selector(".canvas")
        return page

    yield opened
    page.close()
    assert troubles == []


def tab(page, name):
    page.get_by_role("tab", name=name).click()
    return page.locator("main > :not(.behind)")


def assert_no_boxes_overlap(page):
    boxes = page.eval_on_selector_all(".box:not(.open)", "all => all.map(x => x.getBoundingClientRect().toJSON())")
    assert boxes
    for a, b in itertools.combinations(boxes, 2):
        assert a["right"] <= b["left"] or b["right"] <= a["left"] or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]


def test_a_training_step_can_be_followed_from_a_scope_to_its_llvm(opened):
    x = tf.placeholder(tf.float32, [None, 8], "x")
    with tf.device("/cpu:1"):
        hidden = tf.layers.dense(x, 16, tf.tanh, name="hidden")
    train = tf.train.AdamOptimizer().minimize(tf.reduce_mean(tf.layers.dense(hidden, 4, name="out") ** 2))
    session = tf.Session(config=tf.ConfigProto(device_count={"CPU": 2}))
    session.run(tf.global_variables_initializer())
    for size in (4, 6):
        session.run(train, feeds := {x: np.ones((size, 8))})
    page = opened(session.explain(train, feeds, timed=True))

    assert page.locator(".legend span").all_inner_texts() == ["CPU:0", "CPU:1", "fed"]
    page.click('[data-path="hidden/"]')
    page.click('[data-path="hidden/Tanh"]')
    assert_no_boxes_overlap(page)
    assert "hidden = tf.layers.dense(x, 16" in page.inner_text(".source")
    page.get_by_role("button", name="#0 hidden/MatMul").click()
    page.get_by_role("button", name="LLVM").click()
    assert "GFLOP/s" in page.inner_text(".about") and "@gemm0" in page.inner_text(".rows.code")
    page.get_by_role("button", name="hidden/BiasAdd").click()
    assert page.get_attribute(".box.chosen", "data-path") == "hidden/BiasAdd"

    view = tab(page, "Passes")
    view.get_by_role("button", name="plan-memory").click()
    view.locator(".new mark", has_text="@input").first.wait_for()
    assert "needs all of an operand" in tab(page, "Fusion").inner_text()
    assert "x:0 changed from f32[4, 8] to f32[6, 8]" in tab(page, "Compilations").inner_text()


def test_pointing_at_a_buffer_names_it(opened):
    x = tf.placeholder(tf.float32, [64, 64])
    page = opened(tf.Session().explain(tf.exp(x, "big") @ x, {x: np.ones((64, 64))}))
    tab(page, "Memory").locator("canvas").hover(position={"x": 200, "y": 600})
    assert page.inner_text(".tip").split()[:7] == ["big", "Type", "f32[64,", "64]", "Size", "16", "KiB"]


def test_a_partitioned_step_is_coloured_by_sharding(opened):
    x = tf.placeholder(tf.float32, [4, 8])
    session = tf.Session(config=tf.ConfigProto(device_count={"CPU": 2}))
    page = opened(session.explain(tf.reduce_sum(tf.exp(tf.sharding.split(x, 0, 2))), {x: np.ones((4, 8))}))
    assert page.locator(".legend span").all_inner_texts() == ["split along m0", "not split"]
    assert "[4@m0, 8]" in page.text_content('[data-path="Exp"]') and "all_reduce" in page.inner_text(".panel")


def test_markup_from_the_user_stays_text(opened):
    markup = "</script><u id=made>&amp;</u>"
    page = opened(tf.Session().explain(tf.check_numerics(tf.exp(1.0), markup)))
    page.click('[data-path="CheckNumerics"]')
    assert markup in page.inner_text(".panel")
    view = tab(page, "Passes")
    view.get_by_role("button", name="place").click()
    view.get_by_text(markup).first.wait_for(state="attached")
    assert page.locator("#made").count() == 0


@pytest.mark.parametrize("fetches", [tf.no_op, lambda: tf.constant(1), list], ids=["op", "constant", "nothing"])
def test_a_step_without_kernels_has_every_view(opened, fetches):
    tf.no_op()
    page = opened(tf.Session().explain(fetches()))
    assert all(tab(page, name).inner_text() for name in TABS)


@pytest.mark.parametrize("is_scoped", [False, True])
def test_ten_thousand_ops_stay_few_large_boxes_and_any_can_be_found(opened, is_scoped):
    x = y = tf.placeholder(tf.float32, [4, 4])
    for layer in range(2500):
        with tf.name_scope(f"layer_{layer}" if is_scoped else None):
            y = tf.tanh(tf.negative(y @ x) + x)
    page = opened(tf.Session().explain(y, {x: np.ones((4, 4))}))
    assert "10,001 ops" in page.inner_text("header")
    assert page.locator(".box").count() <= 30 and page.locator(".box").first.bounding_box()["height"] >= 30
    name = "layer_1234/Tanh" if is_scoped else "Tanh_1234"
    page.fill("input", name)
    page.get_by_role("button", name=name, exact=True).click()
    assert (
        page.get_attribute(".box.chosen", "data-path") == name
        and 100 < page.locator(".box.chosen").bounding_box()["y"] < 800
    )
    assert_no_boxes_overlap(page)
    for each in TABS:
        assert tab(page, each).locator("*").count() < 8000
