import ctypes
import gc
import math
import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest

from kernels.scalar_harness import NEOVERSE, SKYLAKE
from minigraph_kernels.cpu import jit
from minigraph_kernels.cpu.llvm import Function, Module
from minigraph_kernels.cpu.target import Target, flush_denormals, host_target, restore_float_mode


def compiled(text):
    return jit.compile_object(text, host_target())


def call(library, name):
    return ctypes.CFUNCTYPE(ctypes.c_int64)(library[name])()


def returning(number):
    return jit.link([compiled(f"define i64 @f() {{ ret i64 {number} }}")], ["f"])


def test_objects_call_each_other_their_imports_and_the_c_library():
    first = compiled("""
        declare double @cbrt(double)
        declare double @given()
        define double @root() {
            %x = call double @given()
            %y = call double @cbrt(double %x)
            ret double %y
        }""")
    second = compiled("declare double @root() define double @f() { %x = call double @root() ret double %x }")
    signature = ctypes.CFUNCTYPE(ctypes.c_double)
    given = signature(lambda: 8.0)
    library = jit.link([first, second], ["f"], {"given": ctypes.cast(given, ctypes.c_void_p).value})
    assert signature(library["f"])() == 2.0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("define i64 @f() { ret i32 0 }", "result type"),
        ("define i64 @f() { %a = add i64 %b, 1 %b = add i64 1, 1 ret i64 %a }", "dominate"),
    ],
)
def test_invalid_code_raises(text, message):
    with pytest.raises(jit.JitError, match=message):
        compiled(text)


def test_what_cannot_be_linked_raises():
    code = compiled("declare void @nowhere() define void @f() { call void @nowhere() ret void }")
    for objects, name in [([code], "f"), ([code], "absent"), ([code[:100]], "f")]:
        with pytest.raises(jit.JitError):
            jit.link(objects, [name])
    assert call(returning(5), "f") == 5


@pytest.mark.skipif(not os.path.exists("/proc/self/maps"), reason="reads Linux's list of memory maps")
def test_dropping_a_library_frees_its_code():
    def is_executable(address):
        with open("/proc/self/maps") as maps:
            spans = [line.split()[0].split("-") for line in maps if "x" in line.split()[1]]
        return any(int(start, 16) <= address < int(end, 16) for start, end in spans)

    library = returning(1)
    address = library["f"]
    gc.collect()
    assert is_executable(address)
    del library
    assert not is_executable(address)


def test_threads_compile_and_link_at_once():
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(lambda number: call(returning(number), "f"), range(40))) == list(range(40))


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_a_long_module_is_compiled_in_pieces_that_call_each_other(threads):
    module, previous = Module(), None
    for _ in range(12):
        f = Function(module, "i64", [])
        total = f.call("i64", previous) if previous else f.load(module.data(b"\x07" + bytes(7)), "i64")
        for _ in range(300):
            total = f.add(total, 1)
        f.ret(total)
        previous = module.add("link", f)
    module.export("f", f)
    images = jit.compile_module(module, host_target(), threads)
    assert (len(images), call(jit.link(images, ["f"]), "f")) == (threads, 7 + 12 * 300)


def test_a_child_forked_while_another_thread_compiles_can_compile():
    script = """
        import ctypes, os, signal, threading
        from minigraph_kernels.cpu import jit, target

        def seven():
            code = jit.compile_object("define i32 @f() { ret i32 7 }", target.host_target())
            library = jit.link([code], ["f"])
            return ctypes.CFUNCTYPE(ctypes.c_int)(library["f"])()

        def keep_compiling():
            while not stop.is_set():
                seven()

        seven()
        stop = threading.Event()
        threading.Thread(target=keep_compiling).start()
        for _ in range(5):
            if os.fork() == 0:
                signal.alarm(30)
                os._exit(seven())
            print(os.waitstatus_to_exitcode(os.wait()[1]))
        stop.set()
    """
    done = subprocess.run([sys.executable, "-c", textwrap.dedent(script)], capture_output=True, text=True, timeout=200)
    assert (done.returncode, done.stdout.split()) == (0, ["7"] * 5), done.stderr


def test_a_large_stack_frame_is_probed_without_a_helper_function():
    module = Module()
    f = Function(module, "i64", [])
    words = 32 * 1024
    frame = f.stack("i64", words)
    with f.loop(0, words) as each:
        f.store(each.index, frame, each.index)
    f.ret(f.add(f.load(frame, "i64", 1), f.load(frame, "i64", words - 1)))
    module.export("f", f)
    library = jit.link([compiled(module.text())], ["f"])
    with ThreadPoolExecutor(1) as thread:
        assert call(library, "f") == thread.submit(call, library, "f").result() == words
    for target in (SKYLAKE, NEOVERSE):
        unprobed = module.text().replace('"probe-stack"="inline-asm"', "")
        assert jit.compile_object(module.text(), target) != jit.compile_object(unprobed, target)


def test_denormals_are_flushed_until_the_mode_is_restored():
    module, target = Module(), host_target()
    f = Function(module, "void", ["ptr"])
    [data] = f.parameters
    mode = flush_denormals(f, target)
    f.store(f.binary("fmul", f.load(data, "double"), 0.5), data)
    restore_float_mode(f, target, mode)
    f.store(f.binary("fmul", f.load(data, "double", 1), 0.5), data, 1)
    f.ret()
    module.export("f", f)
    library = jit.link([compiled(module.text())], ["f"])
    values = (ctypes.c_double * 2)(sys.float_info.min, sys.float_info.min)
    ctypes.CFUNCTYPE(None, ctypes.c_void_p)(library["f"])(values)
    assert list(values) == [0, math.ldexp(1, -1023)]


def test_features_decide_the_vectors():
    avx2 = Target.of("x86_64-linux-gnu", "znver3", "+avx2,-avx512f,+fma")
    baseline = Target.of("x86_64-linux-gnu", "x86-64", "+fma4")
    described = [(t.vector_bytes, t.vector_registers, t.has_fma) for t in (baseline, avx2, SKYLAKE, NEOVERSE)]
    assert described == [(16, 16, False), (32, 16, True), (64, 32, True), (16, 32, True)]
