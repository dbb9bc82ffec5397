"""Long lives, long graphs, large tensors and odd names."""

import gc
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import minigraph as tf
from minigraph.runtime import session as sessions

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@pytest.fixture(autouse=True)
def usual_collector():
    """The other tests let garbage pile up, which here would look like growth."""
    relaxed = gc.get_threshold()
    gc.set_threshold(700)
    yield
    gc.set_threshold(*relaxed)


def footprint():
    """Resident megabytes, memory maps and Python objects."""
    gc.collect()
    _, pages, from_files, *_ = map(int, Path("/proc/self/statm").read_text().split())
    resident = (pages - from_files) * os.sysconf("SC_PAGE_SIZE") / 1e6
    return np.array([resident, Path("/proc/self/maps").read_text().count("\n"), len(gc.get_objects())])


@on_linux
@pytest.mark.slow
def test_memory_is_flat_over_a_hundred_thousand_steps():
    x, v = tf.placeholder(tf.float32, [None]), tf.Variable(tf.zeros([100]))
    quick = [tf.assign_add(v, tf.fill([100], tf.reduce_sum(x))), tf.reduce_sum(x), tf.boolean_mask(x, x > 0)]
    slow = [tf.py_func(np.negative, [x], tf.float32), tf.where(x[0] > 0, "yes", "no")]
    failing, feeds = tf.gather(x, tf.size(x)), [{x: np.ones(size, np.float32)} for size in (3, 4, 5)]
    with tf.Session() as session:
        session.run(v.initializer)

        def run(steps):
            for step in range(steps):
                session.run(quick if step % 50 else slow, feeds[step % 3])
                if step % 200 == 0:
                    with pytest.raises(tf.errors.InvalidArgumentError):
                        session.run(failing, feeds[0])

        run(1000)
        before = footprint()
        run(100_000)
        assert (footprint() - before < [2, 5, 100]).all()


@on_linux
@pytest.mark.slow
def test_memory_is_flat_over_five_hundred_graphs():
    def run(count):
        for _ in range(count):
            with tf.Graph().as_default(), tf.Session() as session:
                v = tf.Variable(tf.ones([100, 100]))
                session.run(v.initializer)
                assert session.run(tf.matmul(v, v))[0, 0] == 100

    run(50)
    before = footprint()
    run(500)
    assert (footprint() - before < [5, 20, 500]).all()


def test_a_session_keeps_a_bounded_number_of_steps(monkeypatch):
    monkeypatch.setattr(sessions, "_MOST_PLANS", 8)
    x = tf.placeholder(tf.float32, [])
    y = x * 2
    with tf.Session() as session:
        for number in range(40):
            assert session.run([session.run(tf.constant(number)) == number and y], {x: number}) == [2 * number]
        assert len(session._plans) <= 9 and len(session._calls) <= 9
        assert session.compile_count == 1


def test_a_variable_too_large_to_allocate():
    v = tf.Variable(tf.random_uniform([2**23, 2**23]), name="huge")
    w = tf.Variable(tf.zeros([2**23, 2**23]), name="huge_too")
    with tf.Session() as session:
        for variable in (v, w):
            with pytest.raises(tf.errors.ResourceExhaustedError, match="OOM"):
                session.run(variable.initializer)
            assert not session.run(tf.is_variable_initialized(variable))


@pytest.mark.slow
def test_a_chain_of_a_hundred_thousand_ops_meets_no_recursion_limit():
    y = x = tf.placeholder(tf.float32, [2])
    for number in range(40_000):
        y = tf.identity(y) if number % 8 else tf.reverse(-y, [0]) if number % 16 else y + x
    for _ in range(60_000):
        y = tf.identity(y)
    expected = fed = np.float32([1, 3])
    for _ in range(2500):
        expected = -(expected + fed)[::-1]
    assert tf.Session().run(y, {x: fed}).tolist() == expected.tolist()


def test_names_and_messages_stay_text():
    text = 'a "b" {0} {} %s \\22 \n@step ; é'
    x = tf.placeholder(tf.float32, [], "a.b-c/d_")
    with tf.Session() as session:
        fetches = [tf.where(x > 0, text, "no"), tf.check_numerics(x, text)]
        assert session.run(fetches, {x: 1}) == [text.encode(), 1]
        with pytest.raises(tf.errors.InvalidArgumentError) as failure:
            session.run(fetches, {x: np.nan})
        assert text in failure.value.message
        for name, program in session.explain(fetches, {x: 1}).programs.items():
            assert program.startswith("graph") or str(tf.ir.parse(program)).count("\n") == program.count("\n"), name


@pytest.mark.large
def test_tensors_past_two_to_the_31_elements_index_correctly():
    x = tf.placeholder(tf.int8, [2**16 + 3, 2**15])
    value = np.zeros(x.shape.as_list(), np.int8)
    value[-1, -2], value[7, 5] = 5, 3
    flat, last = tf.reshape(tf.transpose(x) * 2, [-1]), np.int64(2**15 - 2) * (2**16 + 3) + 2**16 + 2
    fetches = [tf.argmax(flat), tf.gather(flat, [last]), tf.reduce_sum(x, 1)[-1], tf.size(flat, out_type=tf.int64)]
    assert tf.Session().run(fetches, {x: value}) == [last, [10], 5, value.size]


SMALL_STACKS = """
import threading
import numpy as np
import minigraph as tf

x, w = tf.placeholder(tf.float32, [None, 256]), tf.placeholder(tf.float32, [256, 256])
product, session = tf.matmul(x, w, transpose_b=True), tf.Session()
long_to_compile = [product, tf.gradients(tf.nn.softmax(tf.tanh(product @ w)) * product, [x, w])]
feeds = {x: np.ones((16, 256), np.float32), w: np.ones((256, 256), np.float32)}

def run(fetch):
    try:
        print(int(session.run(fetch, feeds).max()))
    except RecursionError as error:
        print(error)

def run_in_thread(kibibytes, fetch):
    threading.stack_size(kibibytes * 1024)
    thread = threading.Thread(target=run, args=[fetch])
    thread.start()
    thread.join()

threading.stack_size(32 * 1024)
session.run(long_to_compile, feeds)
print(threading.stack_size())
run(product)
run_in_thread(64, product)
run_in_thread(512, product)
run_in_thread(96, x + 1)
run(x + 1)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux tells the size of a stack.")
def test_a_small_stack_raises_an_error_or_is_enough(tmp_path):
    environment = {**os.environ, "XDG_CACHE_HOME": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", SMALL_STACKS], capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stderr
    setting, in_main, too_small_to_run, enough, too_small_to_compile, afterwards = done.stdout.splitlines()
    assert (setting, in_main, enough, afterwards) == ("32768", "256", "256", "2")
    assert "too small to run" in too_small_to_run and "too small to compile" in too_small_to_compile


def test_a_step_in_a_garbage_cycle_keeps_its_definition_to_the_end():
    """The collector empties a cycle in any order, and Python reads a function's definition to free it."""
    script = """if True:
        import gc, types
        import minigraph as tf

        with tf.Graph().as_default(), tf.Session() as session:
            x = tf.placeholder(tf.float32, [])
            session.run(x * x, {x: 2})
            functions = [each for each in gc.get_objects() if type(each) is types.BuiltinFunctionType]
            steps = [each for each in functions if each.__name__ == "step"]
        del session, x
        for step in steps:
            vars(step.__self__).clear()
        gc.collect()
        print(*{step.__name__ for step in steps})
    """
    # This allocator overwrites what is freed.
    environment = {**os.environ, "PYTHONMALLOC": "debug"}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (0, "step\n"), done.stderr
