import errno
import os

import pytest

import minigraph_kernels
from kernels.scalar_harness import NEOVERSE, SKYLAKE
from minigraph_kernels import disk_cache


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path / "minigraph"


def files(root):
    return [path for path in root.rglob("*") if path.is_file()]


def test_entries_come_back_and_are_private(root):
    assert disk_cache.load("../a") is None
    assert not root.exists()
    for key, payload in [("../a", b"old"), ("../a", b"new"), ("", b"")]:
        disk_cache.store(key, payload)
    assert (disk_cache.load("../a"), disk_cache.load("")) == (b"new", b"")
    assert len(files(root)) == 2
    assert not any(path.stat().st_mode & 0o077 for path in [root, *root.rglob("*")])


@pytest.mark.parametrize("damage", [lambda x: b"", lambda x: x[:-1], lambda x: x[:-1] + b"?", lambda x: x + b"\0"])
def test_a_damaged_entry_is_a_miss(root, damage):
    disk_cache.store("a", b"payload")
    [path] = files(root)
    path.write_bytes(damage(path.read_bytes()))
    assert disk_cache.load("a") is None


def test_a_folder_that_others_control_is_ignored(root, monkeypatch):
    disk_cache.store("a", b"1")
    root.chmod(0o777)
    disk_cache.store("b", b"2")
    assert disk_cache.load("a") is None
    root.chmod(0o700)
    assert (disk_cache.load("a"), disk_cache.load("b")) == (b"1", None)
    monkeypatch.setattr(os, "geteuid", lambda: root.stat().st_uid + 1)
    assert disk_cache.load("a") is None


def test_a_file_in_place_of_the_folder_is_no_error(root):
    root.write_text("")
    disk_cache.store("a", b"1")
    assert disk_cache.load("a") is None


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_failed_write_leaves_the_old_entry_and_nothing_else(root, monkeypatch, code):
    def fail(*_):
        raise OSError(code, os.strerror(code))

    disk_cache.store("a", b"old")
    monkeypatch.setattr(os, "replace", fail)
    monkeypatch.setattr(os, "utime", fail)
    disk_cache.store("a", b"new")
    assert disk_cache.load("a") == b"old"
    assert len(files(root)) == 1


def test_the_least_recently_used_entries_make_room(root, monkeypatch):
    monkeypatch.setattr(disk_cache, "MAX_BYTES", 16 * 3 * 4096)
    disk_cache.store("favourite", b"kept")
    for number in range(120):
        for path in files(root):
            os.utime(path, (0, path.stat().st_mtime - 10))
        assert disk_cache.load("favourite") == b"kept"
        disk_cache.store(str(number), bytes(4000))
        assert disk_cache.load(str(number)) == bytes(4000)
    disk_cache.store("too large", bytes(disk_cache.MAX_BYTES))
    assert sum(path.stat().st_size for path in files(root)) <= disk_cache.MAX_BYTES


def test_without_the_variable_the_cache_is_under_home(tmp_path, monkeypatch):
    monkeypatch.delenv("XDG_CACHE_HOME")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    disk_cache.store("a", b"1")
    assert len(files(tmp_path / "home")) == 1


def test_keys_follow_the_source_and_the_processor(tmp_path, monkeypatch):
    digest, source = disk_cache.source_digest.__wrapped__, tmp_path / "inner" / "code.py"
    source.parent.mkdir()
    source.write_text("x = 1")
    assert digest(tmp_path) != digest(tmp_path), "a process that began before the change must share nothing"
    monkeypatch.setattr(minigraph_kernels, "IMPORTED_AT", 2**70)
    before, status = digest(tmp_path), source.stat()
    assert digest(tmp_path) == before
    while source.stat().st_ctime_ns == status.st_ctime_ns:
        source.write_text("x = 2")
    os.utime(source, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert digest(tmp_path) != before
    assert disk_cache.toolchain_key(SKYLAKE) != disk_cache.toolchain_key(NEOVERSE)
