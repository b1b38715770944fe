import io
import json
import subprocess
import tarfile
import zipfile

import pytest

from airlock_core.errors import AirlockError, BadInput
from calibration.vetting.fetching.specimens import fetch
from calibration.vetting.pipeline import Request, vet
from tests.calibration.vetting.findings import evidence
from tests.support import program
from tests.tool_servers import http_server


def packed(files, links=()):
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w:gz") as archive:
        for name, target in links:
            link = tarfile.TarInfo(name)
            link.type, link.linkname = tarfile.SYMTYPE, target
            archive.addfile(link)
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return stream.getvalue()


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
            return 200, {}, packed({"package/package.json": json.dumps(manifest)})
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
    with zipfile.ZipFile(wheel := io.BytesIO(), "w") as archive:
        archive.writestr("a-2.dist-info/METADATA", "Name: a\nVersion: 2\n")
    files = ["a-1.tar.gz", f"a-2-py3-none-any.whl{checksum}", "a-3-py2-none-any.whl", "a-4rc1.tar.gz"]
    pages = {
        "/a/": "".join(f'<a href="/{file}">' for file in files).encode(),
        "/a-2-py3-none-any.whl": wheel.getvalue(),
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
    (tmp_path / "a.tgz").write_bytes(packed({"../../out": "x"}))
    with pytest.raises(BadInput, match="unsafe path"):
        fetch(str(tmp_path / "a.tgz"), work)
    assert not (tmp_path / "out").exists()


def test_a_link_to_the_host_is_left_out_and_said(tmp_path):
    (tmp_path / "private").write_text("x")
    (tmp_path / "a.tgz").write_bytes(packed({"a.md": "x"}, [("SKILL.md", str(tmp_path / "private"))]))
    verdict = vet(str(tmp_path / "a.tgz"), Request(stages=("static",)))
    assert "left out: SKILL.md" in verdict.confidence_reason
