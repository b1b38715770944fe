import io
import tarfile
import zipfile


def as_zip(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", method) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return stream.getvalue()


def tar_member(name, text="", **fields):
    """A tar file is these, joined."""
    member, content = tarfile.TarInfo(name), text.encode(errors="replace")
    for field, value in {"size": len(content), **fields}.items():
        setattr(member, field, value)
    return member.tobuf() + content + bytes(-len(content) % tarfile.BLOCKSIZE)


def as_tar(files):
    return b"".join(tar_member(name, text) for name, text in files.items())
