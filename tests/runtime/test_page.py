"""The data in the page of an explanation. `test_page_in_browser.py` checks what is drawn from it."""

import base64
import gzip
import itertools
import json
import re

import numpy as np
import pytest

import minigraph as tf
from minigraph.runtime.page.differences import compare


@pytest.fixture
def saved(tmp_path):
    def saved(fetches, feeds=None, session=None):
        session = session or tf.Session()
        session.run(tf.global_variables_initializer())
        session.explain(fetches, feeds).save(tmp_path / "page.html")
        page = (tmp_path / "page.html").read_text(encoding="utf-8")
        return page, json.loads(gzip.decompress(base64.b64decode(re.search(r'gzip">(.*?)<', page)[1])))

    return saved


def test_the_page_refers_to_nothing_and_holds_no_text_of_the_users(saved):
    page, data = saved(tf.check_numerics(tf.exp(1.0), "</script><b>$style"))
    assert ["message", "'</script><b>$style'"] in data["ops"][-1]["attrs"]
    assert page.count("</script>") == 2 and "default-src 'none'" in page
    assert re.findall(r"https?://[^\"]*|\b(?:src|href)=|@import|innerHTML", page) == ["http://www.w3.org/2000/svg"]


def test_ops_kernels_and_passes_are_described(saved):
    x = tf.placeholder(tf.float32, [4, 4], "x")
    _, data = saved(tf.matmul(tf.exp(tf.matmul(x, x)), x, name="last"), {x: np.ones((4, 4))})
    assert [(op["name"], op["inputs"], op["role"]) for op in data["ops"][::3]] == [
        ("x", [], "fed"),
        ("last", [[2, 0], [0, 0]], "fetched"),
    ]
    assert "test_page.py" in data["ops"][3]["line"]
    assert [kernel["ops"] for kernel in data["kernels"]] == [["MatMul", "Exp"], ["last"]]
    assert all("define internal void @gemm" in code["llvm"] for code in data["codes"])
    assert [each["name"] for each in data["passes"][1:]] == tf.passes.default_pipeline().names[:-1]
    assert [(each["reader"], each["bytes"]) for each in data["refusals"]] == [(["last"], 64)]


def test_shardings_and_collectives_are_described(saved):
    x, w = tf.placeholder(tf.float32, [4, 8], "x"), tf.Variable(tf.ones([8, 4]), name="w")
    session = tf.Session(config=tf.ConfigProto(device_count={"CPU": 2}))
    _, data = saved(tf.matmul(x, tf.sharding.split(w, 0, 2), name="y"), {x: np.ones((4, 8))}, session)
    shardings = {op["name"]: op["sharding"] for op in data["ops"]}
    assert (shardings["w"], shardings["w/read"], shardings["y"]) == ("f32[8@m0, 4]", "f32[8@m0, 4]", "f32[4, 4]")
    assert [(each["kind"], each["ops"]) for each in data["collectives"]] == [("all_reduce", ["y"])]


@pytest.mark.parametrize("varies", [False, True])
def test_buffers_in_the_chart_never_overlap_and_outlast_the_loops_that_use_them(saved, varies):
    x, session = tf.placeholder(tf.float32, [None, 16]), tf.Session()
    outside = tf.exp(tf.layers.dense(x, 16), "outside")

    def body(i, h):
        return i + 1, tf.layers.dense(tf.layers.dense(h * outside, 32, tf.tanh), 16, name="last")

    total = tf.reduce_sum(tf.while_loop(lambda i, _: i < 3, body, [0, x])[1])
    if varies:
        session.run(tf.global_variables_initializer())
        session.run(total, {x: np.ones((3, 16))})
    _, data = saved(total, {x: np.ones((8, 16))}, session)
    memory = data["memory"]
    for a, b in itertools.combinations(memory["buffers"], 2):
        is_apart = a["offset"] + a["bytes"] <= b["offset"] or b["offset"] + b["bytes"] <= a["offset"]
        assert is_apart or a["last"] < b["first"] or b["last"] < a["first"]
    assert max(each["offset"] + each["bytes"] for each in memory["buffers"]) == memory["arena"] + memory["varying"]
    (kept,) = (each for each in memory["buffers"] if each["op"] == "outside")
    assert (kept["bytes"], kept["varies"]) == (8 * 16 * 4, varies)
    assert kept["last"] >= max(i for i, kernel in enumerate(data["kernels"]) if "while/last/MatMul" in kernel["ops"])


def test_renumbering_is_no_difference_and_a_place_or_a_device_is_an_edit():
    before = "%0 = exp %x\n%1 = neg %0\n%2 = sin %1\n%3 = cos %2\na = Exp(x:0)\n}"
    after = "%0 = exp %x\n%1 = sin %0\n%2 @arena 64 = cos %1\na = Exp(x:0) on CPU:0\nb = NoOp()\n}"
    kinds = [("same", 1, 1), ("replaced", 1, 0), ("same", 1, 1), ("edited", 2, 2), ("replaced", 0, 1), ("same", 1, 1)]
    assert compare(before, after) == kinds


def test_the_runs_of_any_two_texts_cover_both_and_pair_equal_lines():
    random = np.random.default_rng(0)
    for _ in range(200):
        before, after = (list(map(str, random.integers(20, size=random.integers(1, 30)))) for _ in range(2))
        i = j = 0
        for kind, left, right in compare("\n".join(before), "\n".join(after)):
            assert kind == "replaced" or before[i : i + left] == after[j : j + right]
            i, j = i + left, j + right
        assert (i, j) == (len(before), len(after))
