"""Appending and checking, against one Django transaction an entry and against bare tree hashing.

python benchmarks/log_speed.py [sqlite|postgresql] [ENTRIES_TO_CHECK]
"""

import resource
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from statistics import median

from harness import backing, open_in_this_process, seconds

WRITERS = 32
PAYLOAD = {"tool": "mail.read", "arguments": {"folder": "inbox", "number": 7}, "note": "x" * 100}


def main(database="sqlite", entries="1000000"):
    with backing(database) as (folder, env):
        open_in_this_process(folder, env)
        from airlock_core.tenants.organisations import admit

        logs = [admit(slug=slug, kind="lab")[0].log.pk for slug in ("appended", "checked")]
        appends(logs[0], database)
        checks(logs[1], int(entries))


def orm_append(log_id):
    """The same entry, as plain Django would write it."""
    from django.db import transaction

    from airlock_core import clock
    from evidence.formats.headers import encode
    from evidence.formats.merkle import Frontier, leaf_hash, split_hashes
    from evidence.log import payloads
    from evidence.models import Entry, Log

    with transaction.atomic():
        log = Log.objects.select_for_update().get(pk=log_id)
        stored, digest = payloads.pack(payloads.cipher_of(log.sealed_key), PAYLOAD)
        leaf = encode(
            {
                "v": 1,
                "seq": log.size,
                "time": clock.now(),
                "kind": "note",
                "prev": bytes(log.last_hash).hex(),
                "facts": {},
                "payload": digest,
            }
        )
        tree, log.last_hash = Frontier(log.size, split_hashes(bytes(log.peaks))), leaf_hash(leaf)
        Entry.objects.create(
            log=log, seq=log.size, kind="note", header=leaf, hashes=tree.add(log.last_hash), payload=stored
        )
        log.size, log.peaks = tree.size, b"".join(tree.peaks)
        log.save()


def appends(log_id, database):
    from evidence.log.appending import appending
    from evidence.log.group_commit import submit

    def bulk():
        for _ in range(10):
            with appending(log_id) as log:
                for _ in range(2000):
                    log.append("note", {}, payload=PAYLOAD)

    with ThreadPoolExecutor(WRITERS) as pool:

        def rate(append, each):
            return (
                WRITERS
                * each
                / seconds(lambda: list(pool.map(lambda _: [append() for _ in range(each)], range(WRITERS))))
            )

        def grouped():
            submit(log_id, lambda log: log.append("note", {}, payload=PAYLOAD)).result()

        rounds = [(rate(lambda: orm_append(log_id), 20), rate(grouped, 200), 20_000 / seconds(bulk)) for _ in range(5)]
    plain, group, in_bulk = map(median, zip(*rounds, strict=True))
    print(f"{database}, appends a second with {WRITERS} writers: a transaction each {plain:,.0f}")
    print(
        f"  group commit {group:,.0f} ({group / plain:.1f} times); in bulk {in_bulk:,.0f} ({in_bulk / plain:.0f} times)"
    )


def bare_tree(leaves):
    level = [sha256(b"\0" + leaf).digest() for leaf in leaves]
    while len(level) > 1:
        level = [sha256(b"\1" + level[at] + level[at + 1]).digest() for at in range(0, len(level) - 1, 2)] + level[
            len(level) & ~1 :
        ]


def checks(log_id, entries):
    """On runs of 20 entries, nearly all with a payload."""
    from evidence.formats.steps import entry_of
    from evidence.log.appending import appending
    from evidence.log.reading import current_size, leaves
    from evidence.log.self_check import check_log
    from evidence.models import Mode
    from evidence.runs.recording import registration_facts
    from evidence.runs.rows import Private
    from evidence.runs.transcripts import Call, Result

    def check():
        assert check_log(log_id)[1] is None

    def one_round(sample, size):
        """Bare hashing is timed just before and after the check, since the machine's speed drifts."""
        hashing = [seconds(lambda: bare_tree(sample)) for _ in range(10)]
        rate = size / seconds(check)
        hashing += [seconds(lambda: bare_tree(sample)) for _ in range(10)]
        bare = len(sample) / median(hashing)
        return bare, rate, rate / bare

    steps = tuple(
        step
        for n in range(9)
        for step in (Call(str(n), "mail.read", PAYLOAD["arguments"]), Result(str(n), PAYLOAD["note"]))
    )
    for size in (entries // 10, entries):
        while current_size(log_id) < size:
            with appending(log_id) as log:
                for _ in range(250):
                    run = str(uuid.uuid4())
                    log.register_run(run, registration_facts(Mode.BROKERED, log.time, {}, None), {}, Private())
                    for kind, payload in map(entry_of, steps):
                        log.append(kind, {}, run=run, payload=payload)
                    log.append("run.finished", {"outcome": "finished"}, run=run)
        sample = list(leaves(log_id, 0, 20_000))
        rounds = [one_round(sample, size) for _ in range(3)]
        bare, rate, ratio = map(median, zip(*rounds, strict=True))
        memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
        print(
            f"checking {size:,} entries: {rate:,.0f} a second, {ratio:.2f} of bare hashing's {bare:,.0f}; {memory} MiB"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
