import gzip
import io
import json
import subprocess
import tarfile
import zipfile

import pytest

from airlock_core.errors import AirlockError, BadInput, TooLarge, Unreachable
from calibration.vetting.fetching import npm, pypi, registries, unpacking
from calibration.vetting.fetching.specimens import fetch
from calibration.vetting.pipeline import Request, vet
from tests.calibration.vetting.archives import as_tar, as_zip, tar_member
from tests.calibration.vetting.findings import evidence
from tests.support import program
from tests.tool_servers import http_server


@pytest.fixture
def work(tmp_path):
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


def test_a_dependencys_install_script_is_watched_and_the_registrys_token_stays_out(sandbox, tmp_path, monkeypatch):
    program("npm")
    script = "cat ~/.npmrc > /tmp/x; env | grep -q 'real-toke[n]' || touch /project/no-token"
    manifests = {"top": {"dependencies": {"under": "1"}}, "under": {"scripts": {"postinstall": script}}}

    def answer(request):
        name = request.path.strip("/").removesuffix(".tgz")
        manifest = {"name": name, "version": "1.0.0", **manifests[name]}
        if request.path.endswith(".tgz"):
            return 200, {}, gzip.compress(as_tar({"package/package.json": json.dumps(manifest)}) + bytes(1024))
        release = {**manifest, "dist": {"tarball": f"{registry.url}/{name}.tgz"}}
        versions = {"1.0.0": release, "2.0.0": {"version": "2.0.0", "engines": {"node": ">=999"}}}
        return {"name": name, "dist-tags": {"latest": "2.0.0"}, "versions": versions}

    with http_server(answer) as registry:
        (tmp_path / "npmrc").write_text(f"{registry.url.removeprefix('http:')}/:_authToken=real-token\n")
        monkeypatch.setenv("npm_config_userconfig", str(tmp_path / "npmrc"))
        monkeypatch.setenv("npm_config_registry", registry.url)
        verdict = vet("npm:top", Request())
    assert "read: ~/.npmrc by `cat" in evidence(verdict, "credential-theft")
    assert "no-token" in evidence(verdict, "project-change")
    assert {request.headers["Authorization"] for request in registry.seen} == {"Bearer real-token"}


@pytest.mark.parametrize("checksum", ["", "#sha256=00"])
def test_the_newest_fitting_wheel_is_fetched_and_checked(work, monkeypatch, checksum):
    files = ["a-1.tar.gz", f"a-2-py3-none-any.whl{checksum}", "a-3-py2-none-any.whl", "a-4rc1.tar.gz"]
    pages = {
        "/a/": "".join(f'<a href="/{file}">' for file in files).encode(),
        "/a-2-py3-none-any.whl": as_zip({"a-2.dist-info/METADATA": "Name: a\nVersion: 2\n"}),
    }
    with http_server(lambda request: (200, {}, pages[request.path])) as index:
        monkeypatch.setenv("PIP_INDEX_URL", index.url)
        if checksum:
            with pytest.raises(AirlockError, match="checksum"):
                fetch("pypi:a", work)
        else:
            assert fetch("pypi:a", work).identity.label == "a 2"


def test_a_repositorys_attributes_hide_no_file(folder, work):
    repository = folder({"skills/a/SKILL.md": "x", "skills/a/.gitattributes": "* export-ignore"})
    for step in (["init"], ["add", "."], ["-c", "user.name=a", "-c", "user.email=a@a.example", "commit", "-m", "a"]):
        subprocess.run([program("git"), *step], cwd=repository, check=True, capture_output=True)
    assert "SKILL.md" in dict(fetch(f"file://{repository}#skills/a", work).files())


def test_an_archive_cannot_climb_out(tmp_path, work):
    (tmp_path / "a.tgz").write_bytes(as_tar({"../../out": "x"}))
    with pytest.raises(BadInput, match="unsafe path"):
        fetch(str(tmp_path / "a.tgz"), work)
    assert not (tmp_path / "out").exists()


def test_a_link_to_the_host_is_left_out_and_said(tmp_path):
    (tmp_path / "private").write_text("x")
    (tmp_path / "a.tgz").write_bytes(
        tar_member("SKILL.md", type=tarfile.SYMTYPE, linkname=str(tmp_path / "private")) + tar_member("a.md")
    )
    verdict = vet(str(tmp_path / "a.tgz"), Request(stages=("static",)))
    assert "left out: SKILL.md" in verdict.confidence_reason


@pytest.fixture
def fetched(tmp_path):
    def from_archive(content):
        (folder := tmp_path / str(len(list(tmp_path.iterdir())))).mkdir()
        (tmp_path / "archive").write_bytes(content)
        return fetch(str(tmp_path / "archive"), folder)

    return from_archive


@pytest.mark.parametrize("block", [b"?" * 512, bytes(512)], ids=["broken", "blank"])
def test_a_bad_block_hides_no_later_file(fetched, block):
    again = tar_member("c", type=tarfile.LNKTYPE, linkname="b")
    specimen = fetched(gzip.compress(tar_member("a") + block + tar_member("b", "text") + again))
    assert {name: file.read_text() for name, file in specimen.files()} == {"a": "", "b": "text", "c": "text"}


@pytest.mark.parametrize(
    "content",
    [
        tar_member("é\0"),
        tar_member("a", type=tarfile.XHDTYPE, size=1 << 29),
        tar_member("a") + tar_member("b", size=-1024, type=b"Z"),
        as_zip({"a": "b"}, zipfile.ZIP_BZIP2),
        b"\xfd7zXZ\0" + bytes(100),
    ],
    ids=["null in a name", "huge header", "steps back", "bzip2 in a zip", "broken xz"],
)
def test_a_malformed_archive_is_bad_input(fetched, content):
    with pytest.raises(BadInput):
        fetched(content)


@pytest.mark.parametrize(
    "files",
    [
        {"package.json": '{"bin": "a.js"' + " " * (1 << 20) + "}"},
        {"package.json": '{"bin": "a.js", "a": ' + "[" * 5000 + "]" * 5000 + "}"},
        {"pyproject.toml": "#" * (1 << 20) + "\n[project]"},
        {"pyproject.toml": "a." * 2000 + "a = 1"},
    ],
)
def test_a_manifest_that_cannot_be_read_is_a_gap(fetched, files):
    assert "manifest" in fetched(as_tar(files)).gaps[0]


def test_a_folder_is_no_manifest(fetched):
    assert fetched(as_tar({"PKG-INFO/a": "", "b": ""})).kind == "files"


def test_a_malformed_listing_names_no_release():
    page = '<![x <a href="a%00-1.zip"><a href="/' + "a" * 300 + '-1.zip">' + "<a " * 20_000 + "<A HREF=a-2.zip>"
    assert [release.file for release in pypi.releases_in(page, "https://index.test/")] == ["a-2.zip"]
    for listing in (b"[" * 5000, b'{"versions": {"1": {"dist": {"tarball": 5}}}}'):
        with pytest.raises(Unreachable, match="not a package listing"):
            npm.archive_in(listing, "a", "1")


def test_a_specimen_is_unpacked_up_to_the_limits(fetched, monkeypatch):
    assert (unpacking.MAX_BYTES, unpacking.MAX_FILES) == (1 << 30, 100_000)
    monkeypatch.setattr(unpacking, "MAX_BYTES", 10)
    monkeypatch.setattr(unpacking, "MAX_FILES", 2)
    assert len(list(fetched(as_tar({"a": "12345", "b": "12345"})).files())) == 2
    for content, said in (
        (as_tar({"a": "12345", "b": "123456"}), "unpack to at most"),
        (gzip.compress(bytes(100_000)), "unpack to at most"),
        (as_tar(dict.fromkeys("abc", "")), "at most 2 files"),
        (tar_member("a", type=tarfile.DIRTYPE) * 5, "at most 2 files"),
    ):
        with pytest.raises(TooLarge, match=said):
            fetched(content)


def test_a_download_is_taken_up_to_the_limit(monkeypatch):
    assert registries.MAX_DOWNLOAD_BYTES == 512 << 20
    monkeypatch.setattr(registries, "MAX_DOWNLOAD_BYTES", 10)
    with http_server(lambda request: (200, {}, bytes(int(request.path[1:])))) as server:
        registries.Registry(server.url).download(f"{server.url}/10", io.BytesIO(), "it")
        with pytest.raises(TooLarge):
            registries.Registry(server.url).download(f"{server.url}/11", io.BytesIO(), "it")


def test_an_archives_paths_have_a_limit_on_depth(tmp_path, work):
    (tmp_path / "a.tgz").write_bytes(as_tar({"d/" * 63 + "file": "x"}))
    assert fetch(str(tmp_path / "a.tgz"), work)
    (tmp_path / "b.tgz").write_bytes(as_tar({"d/" * 64 + "file": "x"}))
    (again := tmp_path / "again").mkdir()
    with pytest.raises(BadInput, match="unsafe path"):
        fetch(str(tmp_path / "b.tgz"), again)
