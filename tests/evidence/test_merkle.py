"""The tree and its proofs against RFC 9162's own recursive definitions."""

from functools import cache
from hashlib import sha256

import pytest
import rfc8785
from hypothesis import given
from hypothesis import strategies as st

from evidence.formats import merkle
from evidence.formats.headers import canonical, encode

MOST = 300
LEAVES = [b"leaf %d" % n for n in range(MOST)]


def split(size):
    k = 1
    while k * 2 < size:
        k *= 2
    return k


@cache
def mth(start, end):
    if end - start <= 1:
        return sha256(b"\x00" + LEAVES[start] if end > start else b"").digest()
    k = start + split(end - start)
    return sha256(b"\x01" + mth(start, k) + mth(k, end)).digest()


def path(m, start, end):
    if end - start == 1:
        return []
    k = start + split(end - start)
    return [*path(m, start, k), mth(k, end)] if m < k else [*path(m, k, end), mth(start, k)]


def subproof(m, start, end, whole):
    if m == end:
        return [] if whole else [mth(start, end)]
    k = start + split(end - start)
    return [*subproof(m, start, k, whole), mth(k, end)] if m <= k else [*subproof(m, k, end, False), mth(start, k)]


@cache
def stored():
    tree = merkle.Frontier()
    return [(merkle.split_hashes(tree.add(merkle.leaf_hash(leaf))), tree.root()) for leaf in LEAVES]


@cache
def hash_of(span):
    return merkle.span_hash(span, lambda subtree: stored()[subtree[0]][0][subtree[1]])


def test_every_root_and_proof_to_300_leaves_is_the_defined_one_and_verifies():
    for size in range(1, MOST + 1):
        root = mth(0, size)
        assert stored()[size - 1][1] == hash_of((0, size)) == root
        for m in range(size):
            inclusion = [hash_of(span) for span in merkle.inclusion_spans(m, size)]
            consistency = [hash_of(span) for span in merkle.consistency_spans(m + 1, size)]
            assert (inclusion, consistency) == (path(m, 0, size), subproof(m + 1, 0, size, True))
            assert merkle.proves_inclusion(mth(m, m + 1), m, size, inclusion, root)
            assert merkle.proves_consistency(m + 1, mth(0, m + 1), size, root, consistency)


@given(st.data())
def test_wrong_proof_leaf_or_root_never_verifies(data):
    size = data.draw(st.integers(2, MOST))
    m, other, root = data.draw(st.integers(1, size - 1)), sha256(b"other").digest(), mth(0, size)

    def spoilt(proof):
        at = data.draw(st.integers(0, len(proof) - 1))
        return [[*proof[:at], other, *proof[at + 1 :]], proof[:-1], [*proof, other]]

    inclusion, consistency = path(m, 0, size), subproof(m, 0, size, True)
    assert not any(merkle.proves_inclusion(mth(m, m + 1), m, size, proof, root) for proof in spoilt(inclusion))
    assert not merkle.proves_inclusion(other, m, size, inclusion, root)
    assert not any(merkle.proves_consistency(m, mth(0, m), size, root, proof) for proof in spoilt(consistency))
    assert not merkle.proves_consistency(m, other, size, root, consistency)
    assert not merkle.proves_consistency(size, other, size, root, [])


PLAIN = st.recursive(
    st.text() | st.integers(-(2**53) + 1, 2**53 - 1),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@given(PLAIN)
def test_header_bytes_are_rfc_8785(value):
    assert canonical(value) == rfc8785.dumps(value)


@pytest.mark.parametrize("value", [1.5, None, True, 2**53, "\ud800"])
def test_header_refuses_what_canonical_json_cannot_carry_exactly(value):
    with pytest.raises(TypeError):
        encode({"facts": {"value": [value]}})
