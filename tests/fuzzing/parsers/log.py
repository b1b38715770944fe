from evidence.formats.checkpoints import open_checkpoint, rotation_text, successor_of
from evidence.formats.notes import SigningKey, VerifierKey
from tests.fuzzing.targets import of_text, target

KEY = SigningKey("log", bytes(32))


@target
def checkpoints():
    return [KEY.sign_note(f"log\n3\n{'A' * 43}=\n").encode()], of_text(
        lambda note: open_checkpoint(note, [KEY.verifier])
    )


@target
def rotations():
    return [KEY.sign_note(rotation_text(KEY.verifier)).encode()], of_text(lambda note: successor_of(KEY.verifier, note))


@target
def verifier_keys():
    return [str(KEY.verifier).encode()], of_text(VerifierKey.parse)
