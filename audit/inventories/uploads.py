"""Taking in a provider's file: each engaged lab gets its own rows, as a slice named on its log."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from hashlib import file_digest
from pathlib import Path
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import QuerySet

from airlock_core import clock
from airlock_core.crypto import blobs
from airlock_core.errors import BadInput, Conflict
from airlock_core.models import Blob, Engagement
from airlock_core.parsing.json_text import storable
from airlock_core.parsing.labels import name_key
from airlock_core.tenants.access import Actor, one_of
from audit.formats.terms import DEFAULT_CLOCK_ALLOWANCE
from audit.inventories.findings import quoted
from audit.inventories.formats.slurm import window_warnings
from audit.inventories.holdings import Holding, Holdings
from audit.inventories.jobs import Job
from audit.inventories.reading import read_inventory
from audit.inventories.slices import FORMAT, MAGIC, Slice, cut_slices, is_ownerless, read_jobs, statement
from audit.models import ColumnMapping, StoredSlice, Upload
from audit.reports.bundles import split_lines
from evidence.formats.headers import Facts, Kind
from evidence.formats.notes import Note, VerifierKey
from evidence.log.appending import appending
from evidence.models import Log

_ACCOUNTS_SHOWN = 100
_JOBS_SHOWN = 20


@dataclass(frozen=True)
class UploadOptions:
    start: int
    end: int
    accounts: Sequence[str] = ()
    """Take only these accounts' rows, and cover only them."""
    reading: Mapping[str, Any] = field(default_factory=dict)
    """For `read_inventory`."""
    supersedes: str | None = None
    signatures: Mapping[str, Any] | None = None
    """As `airlock inventory sign` writes them: the `key`, and `notes` by lab."""


@dataclass(frozen=True)
class Parsed:
    slices: list[Slice]
    summary: dict[str, Any]
    sample: list[Job]


def own_uploads(actor: Actor) -> QuerySet[Upload]:
    return Upload.objects.filter(provider=actor.organisation).select_related("superseded_by")


def saved_mapping(actor: Actor) -> dict[str, str]:
    return ColumnMapping.objects.filter(provider=actor.organisation).values_list("columns", flat=True).first() or {}


def save_mapping(actor: Actor, columns: Mapping[str, str]) -> None:
    ColumnMapping.objects.update_or_create(provider=actor.organisation, defaults={"columns": dict(columns)})


def _holdings_of(actor: Actor) -> list[Holding]:
    return [
        Holding(
            each.lab.slug,
            each.accounts,
            clock.from_datetime(each.created_at),
            clock.from_datetime(each.ended_at) if each.ended_at else None,
        )
        for each in Engagement.objects.filter(party=actor.organisation).select_related("lab")
    ]


def _rows_to_correct(actor: Actor, options: UploadOptions) -> dict[str, StoredSlice]:
    """Give, by lab, what still stands of the upload that is being corrected, and of those that it corrected."""
    found: dict[str, StoredSlice] = {}
    upload = one_of(own_uploads(actor), "upload to supersede", pk=options.supersedes) if options.supersedes else None
    while upload:
        found |= {piece.log.name: piece for piece in upload.slices.filter(superseded=False).select_related("log")}
        upload = upload.supersedes
    return found


def _require_whole_lab(earlier: StoredSlice, accounts: Sequence[str]) -> None:
    """Refuse a correction that covers only part of a lab.

    A correction replaces all of a lab's rows, so it may not leave out an account that has some.
    """
    had = {*earlier.accounts, *(name_key(job.account) for job in jobs_in(earlier))}
    if left_out := had - set(map(name_key, accounts)):
        raise BadInput(
            f"The upload that you correct also covers {earlier.log.name}'s account {quoted(min(left_out))}, whose jobs "
            "would be withdrawn. Name that account too, with its rows."
        )


def parse_upload(actor: Actor, path: Path, name: str, options: UploadOptions) -> Parsed:
    """Parse an upload as a dry run, storing nothing."""
    if options.start >= options.end:
        raise BadInput("The window's `start` must be before its `end`. A date means the start of that day.")
    summary: dict[str, Any]
    with path.open("rb") as stream:
        if stream.peek(len(MAGIC)).startswith(MAGIC):
            jobs, summary = list(read_jobs(stream)), {"format": FORMAT, "columns": {}, "header": [], "notices": []}
        else:
            mapping = {**saved_mapping(actor), **options.reading.get("mapping", {})}
            inventory = read_inventory(path, name=name, **{**options.reading, "mapping": mapping})
            jobs, summary = (
                inventory.jobs,
                {key: getattr(inventory, key) for key in ("format", "columns", "header", "notices")},
            )
    held = Holdings(_holdings_of(actor), options.start, options.end)
    window = {"start": options.start, "end": options.end}
    slices, strangers = cut_slices(jobs, provider=actor.organisation.slug, labs=held, only=options.accounts, **window)
    outside = sum((job.start or 0) > options.end or (job.end or options.end) < options.start for job in jobs)
    warnings = []
    if outside:
        warnings.append(f"{outside:,} jobs lie wholly outside the window. Check its dates and the time zone.")
    if summary["format"] == "sacct":
        warnings += window_warnings(jobs, options.reading.get("timezone"), **window)
    if options.end > clock.now() + DEFAULT_CLOCK_ALLOWANCE:
        warnings.append("The window ends in the future, so it is covered only up to now. Upload the rest later.")
    if strangers:
        warnings.append(
            f"{sum(strangers.values()):,} jobs are of accounts that match no engaged lab, and were not kept."
        )
    engaged = {account for lab in held.labs for account in held.accounts_of(lab)}
    if unknown := [account for account in options.accounts if name_key(account) not in engaged]:
        warnings.append(f"No engaged lab has the account {quoted(unknown[0])}, so naming it covers nothing.")
    if ownerless := [job.id for job in jobs if is_ownerless(job, **window)]:
        warnings.append(
            f"{len(ownerless):,} jobs, such as {quoted(ownerless[0])}, name no account and may be any lab's. So this "
            "upload's jobs count, but it covers no lab. Give them accounts, and upload a correction."
        )
    uncovered = sorted(held.labs.keys() - {piece.lab for piece in slices})
    if uncovered and not options.accounts:
        warnings.append(
            f"No row is of {', '.join(uncovered)}, so this upload does not cover it. If it ran nothing, "
            "name its accounts."
        )
    if kept := sorted(_rows_to_correct(actor, options).keys() - {piece.lab for piece in slices}):
        warnings.append(
            f"This correction says nothing of {', '.join(kept)}, whose jobs stay as they were uploaded. "
            "To withdraw those too, name its accounts."
        )
    summary |= {
        "notices": [storable(notice) for notice in summary["notices"]],
        "reading": {**options.reading, "accounts": list(options.accounts)},
        "jobs": len(jobs),
        "labs": {piece.lab: len(piece.jobs) for piece in slices},
        "unmatched_accounts": dict(sorted(strangers.items(), key=lambda item: -item[1])[:_ACCOUNTS_SHOWN]),
        "unassigned_jobs": sum(strangers.values()),
        "warnings": warnings,
    }
    return Parsed(slices, summary, jobs[:_JOBS_SHOWN])


def store_upload(actor: Actor, path: Path, name: str, options: UploadOptions) -> Upload:
    """Store an upload. Either every lab's slice is logged, or none is."""
    parsed = parse_upload(actor, path, name, options)
    slices = {piece.lab: piece for piece in parsed.slices}
    signatures = {lab: _signature(piece, options.signatures) for lab, piece in slices.items()}
    replaced = {lab: earlier for lab, earlier in _rows_to_correct(actor, options).items() if lab in slices}
    for earlier in replaced.values() if options.accounts else ():
        _require_whole_lab(earlier, options.accounts)
    stored = {lab: _store(piece) for lab, piece in slices.items()}
    with path.open("rb") as stream:
        described = {
            "name": storable(name, 256),
            "sha256": file_digest(stream, "sha256").hexdigest(),
            "summary": parsed.summary,
        }
    try:
        with transaction.atomic(), ExitStack() as held:
            upload = Upload.objects.create(
                provider=actor.organisation,
                start=options.start,
                end=options.end,
                supersedes_id=options.supersedes or None,
                **described,
            )
            for log in Log.objects.filter(name__in=slices).order_by("pk"):
                piece, rows = slices[log.name], stored[log.name]
                facts = {**_facts(upload, piece, rows), **signatures.get(log.name, {}), "by": actor.name}
                if earlier_rows := replaced.get(log.name):
                    facts["supersedes"] = earlier_rows.upload_id
                    StoredSlice.objects.filter(pk=earlier_rows.pk).update(superseded=True)
                seq = held.enter_context(appending(log.pk)).append(Kind.INVENTORY_UPLOADED, facts)
                StoredSlice.objects.create(
                    upload=upload, log=log, rows=rows, accounts=piece.accounts, jobs=len(piece.jobs), seq=seq
                )
                blobs.keep(rows)
    except IntegrityError:
        raise Conflict("That upload has been superseded already. Correct the latest one.", code="superseded") from None
    return upload


def _signature(piece: Slice, signatures: Mapping[str, Any] | None) -> Facts:
    if not signatures:
        return {}
    key, note = VerifierKey.parse(signatures["key"]), signatures["notes"].get(piece.lab)
    if not note or Note.parse(note).text != statement(piece.digest()) or not Note.parse(note).signer_among([key]):
        raise BadInput(
            f"No signature fits the rows of {piece.lab}. Sign the same file, window and options that you upload."
        )
    return {"key": str(key), "signature": note}


def _store(piece: Slice) -> Blob:
    with tempfile.TemporaryFile() as stream:
        stream.writelines(piece.lines())
        stream.seek(0)
        return blobs.store(stream)


def _facts(upload: Upload, piece: Slice, rows: Blob) -> Facts:
    """Return the facts to log for one lab's slice.

    Notices can quote other labs' rows, so a lab's log gives only how many there were.
    """
    return {
        **{"upload": upload.id, "provider": piece.provider, "start": piece.start, "end": piece.end},
        **{
            "accounts": list(piece.accounts),
            "jobs": len(piece.jobs),
            "sha256": rows.sha256,
            "file_sha256": upload.sha256,
        },
        **{"unassigned_jobs": upload.summary["unassigned_jobs"], "notices": len(upload.summary["notices"])},
    }


def jobs_in(stored: StoredSlice) -> Iterator[Job]:
    return read_jobs(split_lines(blobs.chunks(stored.rows), "the slice"))


def current_slices(start: int, end: int) -> QuerySet[StoredSlice]:
    slices = StoredSlice.objects.filter(superseded=False, upload__start__lt=end, upload__end__gt=start)
    return slices.select_related("upload", "rows")
