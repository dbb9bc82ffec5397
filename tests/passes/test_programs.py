"""Runs the FileCheck cases in `programs/`. Each also has to give the same results before and after its passes."""

import re
from pathlib import Path

import numpy as np
import pytest
from minigraph.testing import assert_equivalent

from minigraph import ir
from minigraph.passes import Emit
from minigraph.tools.cli import main

CASES = {
    f"{path.stem}-{re.search(r'func @([a-z_]+)', text)[1]}": text
    for path in sorted(Path(__file__).with_name("programs").glob("*.ir"))
    for text in path.read_text().split("// -----\n")
}


@pytest.mark.parametrize("name", CASES)
def test_case(name, tmp_path, capsys, filecheck):
    text, path = CASES[name], tmp_path / "case.ir"
    path.write_text(text)
    command = re.search(r"// RUN: minigraph (.*)", text)[1].split()
    assert main([str(path) if word == "%s" else word for word in command]) == 0
    printed = capsys.readouterr().out
    filecheck(printed, text)
    before, after = ir.parse(text), ir.parse(printed)
    assert f"{after}\n" == printed
    assert_equivalent(before, after)


def test_emit_schedules_a_loop_with_its_check(filecheck):
    program = ir.parse("""
        func @count(%go: bool[], %x: f32[n]) {
          %y = while [f32[n]] [] %go, %x do (%a: f32[n]) {
            check InvalidArgumentError "stop" %go
            %b = exp %a
            yield %go, %b
          }
          return %y
        }
    """)
    schedule, interface = Emit()(program)
    assert "stop" in [failure.message for failure in interface.failures]
    filecheck(schedule, "CHECK: Repeat(\nCHECK-SAME: FailUnless(\nCHECK-SAME: Run(kernel=Loop(shape=(n,)")


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("%y = exp %z\nreturn %y", "line 2: %z is not defined here"),
        ("%y = frobnicate %x\nreturn %y", "there is no primitive 'frobnicate'"),
        ("%y = reshape [5] %x\nreturn %y", "the number of elements must stay"),
        ("%y = slice [2] [3] [1] %x\nreturn %y", "out of bounds"),
        ("%y = iota (k)\nreturn %y", "the size k is not defined here"),
        ("%x = exp %x\nreturn %x", "%x is defined twice"),
        (
            "%y = launch [f32[4]] [] %x loop [5] {\n$0 = load f32 #0 [1]\nstore #1 [1] = $0\n}\nreturn %y",
            "leaves buffer",
        ),
        ("return %x as update w", "w is not a variable"),
    ],
)
def test_an_invalid_program_is_refused_in_one_line(body, complaint, tmp_path, capsys):
    (tmp_path / "bad.ir").write_text(f"func @f(%x: f32[4]) {{\n{body}\n}}")
    assert main(["opt", str(tmp_path / "bad.ir")]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert complaint in line


def test_opt_names_the_passes_that_it_has(capsys):
    assert main(["opt", "-", "--passes=fuze"]) == 2
    assert "simplify, " in capsys.readouterr().err


def test_damaged_text_gives_only_our_own_error():
    random, refused = np.random.default_rng(0), 0
    texts = [re.sub(r"//.*", "", text).split(" ") for text in CASES.values()]
    for words in texts * 12:
        first, second = random.integers(len(words), size=2)
        try:
            ir.parse(" ".join([*words[:first], words[second], *words[first + 1 :]]))
        except ir.InvalidProgramError:
            refused += 1
    assert refused > len(texts)
