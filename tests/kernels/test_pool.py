import os
import signal
import subprocess
import sys
import textwrap
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from kernels.pool_harness import KERNEL, fork, fork_together, hammer, new_records, record_task, recorded_fork
from kernels.scalar_harness import NEOVERSE, SKYLAKE
from minigraph_kernels.cpu import jit, pool, pool_code


@pytest.fixture(autouse=True)
def four_threads():
    pool.ensure_threads(4)


def run_script(script):
    prelude = f"import os, sys, threading\nsys.path.insert(0, {str(Path(__file__).parents[1])!r})\n"
    prelude += "from kernels.pool_harness import *\n"
    command = [sys.executable, "-W", "ignore", "-c", prelude + textwrap.dedent(script)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


@pytest.mark.parametrize("threads", [0, 1, 2, 3, 1000])
def test_every_task_runs_once_on_at_most_the_threads_allowed(threads):
    for tasks in (0, 1, 2, 3, 7, 64, 100_003):
        records = recorded_fork(tasks, threads)
        assert (records["runs"] == 1).all()
        assert (records["tasks"] == tasks).all()
        assert len(set(records["thread"].tolist())) <= max(threads, 1)


def test_forks_in_quick_succession_from_several_threads():
    assert hammer(100_000) == 0
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(hammer, [30_000] * 3)) == [0, 0, 0]


def running_threads():
    states = [path.read_text().rpartition(") ")[2][0] for path in Path("/proc/self/task").glob("*/stat")]
    return states.count("R")


def test_idle_workers_sleep_and_wake():
    for _ in range(3):
        assert any(time.sleep(0.02) or running_threads() <= 1 for _ in range(500))
        assert fork_together(threading.Barrier(4))


def test_workers_flush_denormals_and_block_signals():
    records, blocked = new_records(3), {}

    def action(task):
        record_task(records, task)
        blocked[threading.get_ident()] = signal.SIGINT in signal.pthread_sigmask(signal.SIG_BLOCK, [])

    assert fork_together(threading.Barrier(3), action)
    on_worker = records["thread"] != threading.get_ident()
    assert on_worker.tolist() == (records["halved"] == 0).tolist()
    assert blocked.pop(threading.get_ident()) is False
    assert list(blocked.values()) == [True, True]


@pytest.mark.parametrize("stuck", [0, 4])
def test_the_tasks_behind_a_stuck_one_are_stolen(stuck):
    others, waited = threading.Semaphore(0), []

    def kernel(_, task, tasks):
        if task == stuck:
            waited.extend(others.acquire(timeout=5) for _ in range(tasks - 1))
        else:
            others.release()

    fork(KERNEL(kernel), None, 8, 2)
    assert waited == [True] * 7


def test_a_fork_that_finds_the_pool_busy_runs_on_its_caller():
    inner = {}
    assert fork_together(threading.Barrier(2), lambda _: inner.update({threading.get_ident(): recorded_fork(50, 4)}))
    for thread, records in inner.items():
        assert records[["runs", "thread"]].tolist() == [(1, thread)] * 50


def test_a_child_process_gets_workers_again_and_exit_is_clean():
    script = """
        pool.ensure_threads(3)

        def fork_child():
            if os.fork() == 0:
                os._exit(0 if fork_together(threading.Barrier(3)) and hammer(1000) == 0 else 1)
            print(os.wait()[1], flush=True)

        def hold(_, task, tasks):
            entered.set()
            release.wait()

        hammer(1000)
        fork_child()
        entered, release = threading.Event(), threading.Event()
        holder = threading.Thread(target=fork, args=(KERNEL(hold), None, 3, 3))
        holder.start()
        entered.wait()
        fork_child()
        release.set()
        holder.join()
        print(hammer(1000))
    """
    assert run_script(script) == ["0", "0", "0"]


def test_a_second_process_loads_the_pool_from_the_cache():
    assert run_script("print(recorded_fork(5, 4)['runs'].sum())") == ["5"]
    assert run_script("jit.compile_object = None; print(pool.fork_address() > 0)") == ["True"]


@pytest.mark.parametrize("target", [SKYLAKE, NEOVERSE], ids=lambda target: target.cpu)
def test_the_pool_compiles_for_other_processors(target):
    code = jit.compile_object(pool_code.module_text(target), target)
    assert b"pool_fork" in code
    assert b"__aarch64_" not in code


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {"cpu.max": "max 100000"}, []),
        ("0::/a/b", {"a/b/cpu.max": "400000 100000", "a/cpu.max": "150000 100000"}, [4, 2]),
        ("0::/hidden", {"cpu.max": "1000 100000"}, [1]),
        ("2:cpu,cpuacct:/x\n1:cpuset:/", {"cpu/cpu.cfs_quota_us": "300", "cpu/cpu.cfs_period_us": "100"}, [3]),
        ("2:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100"}, []),
        ("nonsense", {"cpu.max": "?"}, []),
    ],
)
def test_cgroup_quotas(tmp_path, membership, files, expected):
    for name, content in {"membership": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content + "\n")
    assert list(pool._cgroup_quotas(tmp_path / "membership", tmp_path)) == expected


@pytest.mark.parametrize(("quotas", "expected"), [([], 3), ([8, 2], 2)])
def test_available_cpus_is_the_tightest_limit(monkeypatch, quotas, expected):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 5, 6}, raising=False)
    monkeypatch.setattr(pool, "_cgroup_quotas", lambda *_: quotas)
    assert pool.available_cpus() == expected
