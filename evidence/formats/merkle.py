"""RFC 9162 Merkle trees: SHA-256, with 0x00 before a leaf and 0x01 before a node."""

from collections.abc import Callable, Iterable, Sequence
from hashlib import sha256
from operator import add

HASH_SIZE = 32
EMPTY_ROOT = sha256(b"").digest()

Span = tuple[int, int]
"""The leaves from the first number up to, but not including, the second."""

Subtree = tuple[int, int]
"""A complete subtree, as its last leaf and its height."""


def leaf_hash(leaf: bytes) -> bytes:
    return sha256(b"\x00" + leaf).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()


def fold(peaks: Sequence[bytes]) -> bytes:
    """Return the root over complete subtrees, given from left to right."""
    if not peaks:
        return EMPTY_ROOT
    root = peaks[-1]
    for peak in reversed(peaks[:-1]):
        root = node_hash(peak, root)
    return root


def split_hashes(joined: bytes) -> list[bytes]:
    return [joined[at : at + HASH_SIZE] for at in range(0, len(joined), HASH_SIZE)]


class Frontier:
    """Holds a growing tree's right edge, which is all that appending needs."""

    def __init__(self, size: int = 0, peaks: Iterable[bytes] = ()) -> None:
        self.size = size
        self.peaks = list(peaks)

    def add(self, digest: bytes) -> bytes:
        """Add a leaf's hash. Returns the hashes of the subtrees that it completes, itself first, joined."""
        completed, size, peaks = digest, self.size, self.peaks
        while size & 1:
            digest = sha256(b"\x01" + peaks.pop() + digest).digest()
            completed += digest
            size >>= 1
        peaks.append(digest)
        self.size += 1
        return completed

    def extend(self, digests: list[bytes], completed: list[bytes] | None = None) -> None:
        """Add many leaves' hashes, a level of the tree at a time, which is quicker than one by one.

        `completed` starts as a copy of the hashes, and each then grows to what `add` would have returned for it.
        """
        level, size, added, new_peaks = digests, self.size, len(digests), []
        width = 1
        while level:
            if size & 1:
                level = [self.peaks.pop(), *level]
            if len(level) & 1:
                new_peaks.append(level[-1])
            level = [
                sha256(b"\x01" + left + right).digest() for left, right in zip(level[::2], level[1::2], strict=False)
            ]
            size, width = size >> 1, 2 * width
            if completed is not None and level:
                last_leaves = slice((size + 1) * width - 1 - self.size, None, width)
                completed[last_leaves] = map(add, completed[last_leaves], level)
        self.peaks += reversed(new_peaks)
        self.size += added

    def root(self) -> bytes:
        return fold(self.peaks)


def subtrees(span: Span) -> list[Subtree]:
    """Return the complete subtrees that make up one of the tree's nodes."""
    start, end = span
    found = []
    while start < end:
        height = (end - start).bit_length() - 1
        start += 1 << height
        found.append((start - 1, height))
    return found


def span_hash(span: Span, stored: Callable[[Subtree], bytes]) -> bytes:
    return fold([stored(subtree) for subtree in subtrees(span)])


def _middle(start: int, end: int) -> int:
    return start + (1 << ((end - start - 1).bit_length() - 1))


def inclusion_spans(index: int, size: int) -> list[Span]:
    """Return the nodes whose hashes prove that leaf `index` is in the tree of `size` leaves, from the leaf upward."""
    start, end, spans = 0, size, []
    while end - start > 1:
        middle = _middle(start, end)
        if index < middle:
            spans.append((middle, end))
            end = middle
        else:
            spans.append((start, middle))
            start = middle
    return spans[::-1]


def consistency_spans(old: int, size: int) -> list[Span]:
    """Return the nodes whose hashes prove that the tree of `size` leaves extends that of `old`."""
    if old in (0, size):
        return []
    start, end, spans = 0, size, []
    while end != old:
        middle = _middle(start, end)
        if old <= middle:
            spans.append((middle, end))
            end = middle
        else:
            spans.append((start, middle))
            start = middle
    if start:
        spans.append((start, end))
    return spans[::-1]


def proves_inclusion(digest: bytes, index: int, size: int, proof: Sequence[bytes], root: bytes) -> bool:
    if not 0 <= index < size or len(proof) != len(spans := inclusion_spans(index, size)):
        return False
    for (start, _), sibling in zip(spans, proof, strict=True):
        digest = node_hash(digest, sibling) if start > index else node_hash(sibling, digest)
    return digest == root


def proves_consistency(old: int, old_root: bytes, size: int, root: bytes, proof: Sequence[bytes]) -> bool:
    if not 0 <= old <= size or len(proof) != len(spans := consistency_spans(old, size)):
        return False
    if old == 0:
        return old_root == EMPTY_ROOT
    path = list(zip(spans, proof, strict=True))
    before = after = path.pop(0)[1] if path and path[0][0][1] == old else old_root
    for (start, _), sibling in path:
        if start >= old:
            after = node_hash(after, sibling)
        else:
            before, after = node_hash(sibling, before), node_hash(sibling, after)
    return before == old_root and after == root
