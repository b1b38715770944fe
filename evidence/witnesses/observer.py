"""The witness's own side: it keeps the last checkpoint that it saw, and cosigns the next only if that extends it.

Its state is a folder. It needs no database.
"""

import fcntl
import time
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from airlock_core.client import Client, Refused
from airlock_core.errors import AirlockError, BadInput
from airlock_core.operations.home import write_whole
from evidence.formats.checkpoints import TreeHead, open_checkpoint, with_successors
from evidence.formats.merkle import proves_consistency
from evidence.formats.notes import Note, SigningKey, VerifierKey, from_b64, read_verifier_keys


class Forked(AirlockError):
    code = "log-forked"


@dataclass(frozen=True)
class LogWitness:
    client: Client
    lab: str
    folder: Path
    key: SigningKey
    following: bool = False

    def trust(self, keys: list[VerifierKey] | None) -> bool:
        """Pin the log's key. With none given and none pinned, take the service's word once, and return True."""
        pinned = self.folder / "log.vkey"
        if keys is None and pinned.exists():
            return False
        text = "\n".join(map(str, keys)) if keys else self._text("key")
        write_whole(pinned, text.encode())
        return keys is None

    def observe(self) -> TreeHead:
        with (self.folder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if forks := sorted(self.folder.glob("fork-*")):
                raise Forked(f"This witness has already seen the log of {self.lab} fork. The proof is in {forks[0]}")
            offered = self._text("checkpoint")
            head = self._open(offered)
            last = self.folder / "checkpoint"
            if last.exists():
                kept = last.read_text(encoding="utf-8")
                if fault := self._fault(TreeHead.of(Note.parse(kept)), head):
                    raise Forked(
                        f"The log of {self.lab} {fault}. Both signed checkpoints are in {self._keep(kept, offered)}"
                    )
            write_whole(last, offered.encode())
            cosigned = offered + self.key.cosignature(head.text, int(time.time()))
            self.client.post(
                f"/logs/{self.lab}/cosignatures",
                {"key": self.key.verifier.as_witness, "checkpoint": cosigned, "following": self.following},
            )
            return head

    def _text(self, what: str) -> str:
        return self.client.request("GET", f"/logs/{self.lab}/{what}").body.decode(errors="replace")

    def _open(self, offered: str) -> TreeHead:
        """Check an offered checkpoint against the pinned key, and return its tree head.

        After a rotation only the new key is kept, so that a retired one can no longer speak for the log.
        """
        pinned = self.folder / "log.vkey"
        keys = read_verifier_keys(str(pinned))
        if not Note.parse(offered).signer_among(keys):
            keys = with_successors(keys, self.client.get(f"/logs/{self.lab}/rotations")["notes"])
        try:
            head = open_checkpoint(offered, keys)
        except BadInput:
            raise Forked(
                f"The checkpoint of {self.lab} is not signed by the key in {pinned}, or its successor."
            ) from None
        signer = f"{Note.parse(offered).signer_among(keys)}\n"
        if pinned.read_text(encoding="utf-8") != signer:
            write_whole(pinned, signer.encode())
        return head

    def _fault(self, old: TreeHead, new: TreeHead) -> str | None:
        if new.origin != old.origin:
            return f"is now {new.origin}, and was {old.origin}"
        if new.size < old.size:
            return f"shrank from {old.size} entries to {new.size}"
        try:
            asked = self.client.get(f"/logs/{self.lab}/proofs/consistency", old=old.size, size=new.size)
            proof = [from_b64(node) for node in asked["hashes"]]
        except Refused as refusal:
            if refusal.status != 400:
                raise
            proof = []
        except (KeyError, TypeError, ValueError):
            proof = []
        if proves_consistency(old.size, old.root, new.size, new.root, proof):
            return None
        return f"forked: its {new.size} entries do not begin with the {old.size} that were witnessed"

    def _keep(self, kept: str, offered: str) -> Path:
        proof = self.folder / f"fork-{sha256(offered.encode()).hexdigest()[:8]}"
        write_whole(proof / "witnessed.checkpoint", kept.encode())
        write_whole(proof / "offered.checkpoint", offered.encode())
        return proof
