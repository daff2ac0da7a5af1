"""A folder that appears whole, with its checksums."""

import hashlib

import pytest

from contracts import SealedFolder


@pytest.fixture
def sealed(tmp_path):
    folder = SealedFolder(tmp_path / "paper")
    with folder.draft() as draft:
        draft.mkdir()
        for name in ("a.txt", "b.txt"):
            (draft / name).write_text(name)
        assert not folder.path.exists()
    return folder


def test_the_digest_is_the_hash_of_the_checksums(sealed):
    sums = (sealed.path / "SHA256SUMS").read_bytes()
    assert sums.startswith(f"{hashlib.sha256(b'a.txt').hexdigest()}  a.txt\n".encode())
    assert (sealed.digest, list(sealed.problems())) == (hashlib.sha256(sums).hexdigest(), [])


def test_each_change_is_named_and_litter_is_none(sealed):
    (sealed.path / "a.txt").write_text("another")
    (sealed.path / "b.txt").rename(sealed.path / "c.txt")
    (sealed.path / ".DS_Store").touch()
    assert list(sealed.problems()) == [
        "a.txt has changed.",
        "b.txt is missing.",
        "c.txt was added.",
    ]
    assert sealed.litter() == [".DS_Store"]


def test_a_draft_that_fails_leaves_nothing(tmp_path):
    with pytest.raises(ZeroDivisionError), SealedFolder(tmp_path / "paper").draft() as draft:
        draft.mkdir()
        raise ZeroDivisionError
    assert list(tmp_path.iterdir()) == []
