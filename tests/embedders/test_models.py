import os
import shutil
import socket
import subprocess
import sys

import pytest

from gitmem.config import Settings
from gitmem.embedders import hub
from gitmem.embedders.models import (
    DEFAULT_MODELS,
    Model,
    configured_models,
    fetch_model,
    load_embedder,
    model_name,
)
from gitmem.git.repo import Repo
from tests.support.model import use_models


@pytest.fixture
def settings(project):
    def listing(*names):
        use_models(*names)
        return Settings(Repo(project.root))

    return listing


@pytest.fixture
def downloads(monkeypatch, model_folder):
    """Stands in for a hub that has one model, `some/model`. Lists what was asked of it."""
    asked = []

    def download(model, file, folder):
        asked.append(model)
        if model != "some/model":
            raise OSError("the hub has no such model")
        folder.mkdir(exist_ok=True)
        shutil.copy(model_folder / file, folder)
        return folder / file

    monkeypatch.setattr(hub, "download", download)
    return asked


def test_the_list_and_its_default(settings):
    def names(*values):
        return tuple(model.name for model in configured_models(settings(*values)))

    assert names() == DEFAULT_MODELS
    assert names("a/b", "none") == ()
    assert names("a/b", "None", "c/d", "/e") == ("c/d", "/e")


def test_the_first_that_loads_is_used_without_a_download(settings, model_folder, downloads):
    listed = settings("some/model", "/missing", model_folder)
    assert model_name(listed) == str(model_folder)
    assert load_embedder(listed).dimensions == 256
    assert load_embedder(settings("some/model")) is None
    assert downloads == []


@pytest.mark.parametrize("file", ["model.safetensors", "tokenizer.json"])
@pytest.mark.parametrize("size", [0, 1000])
def test_a_damaged_model_is_passed_over(settings, model_folder, tmp_path, file, size):
    damaged = shutil.copytree(model_folder, tmp_path / "damaged")
    os.truncate(damaged / file, size)
    assert Model(str(damaged)).load_failure().startswith("it does not load")
    assert load_embedder(settings(damaged, model_folder)).identity.startswith(f"{model_folder}@")


def test_fetches_once_for_each_user(settings, downloads, home):
    listed = settings("other/model", "some/model")
    notices = []
    assert fetch_model(listed, notices) == model_name(listed) == "some/model"
    assert notices == ["cannot use the model other/model: the hub has no such model"]
    kept = {path.name for path in (home / ".cache/git-loci/models").iterdir()}
    assert kept == {"lock", "static--some--model"}

    downloads.clear()
    assert fetch_model(listed, []) == "some/model"
    assert downloads == []
    assert fetch_model(listed, [], upgrade=True) == "some/model"
    assert downloads == ["other/model"]


@pytest.mark.parametrize(("refusals", "first"), [(1, "best/model"), (3, "next/model")])
def test_a_busy_hub_does_not_make_the_fallback_stick(
    settings, model_folder, monkeypatch, refusals, first
):
    statuses = [429] * refusals

    def download_once(model, file, folder):
        if statuses:
            raise hub._refusal(statuses.pop())
        folder.mkdir(exist_ok=True)
        shutil.copy(model_folder / file, folder)
        return folder / file

    monkeypatch.setattr(hub, "_download_once", download_once)
    monkeypatch.setattr(hub, "_PAUSES_SECONDS", (0, 0))
    listed = settings("best/model", "next/model")
    assert [fetch_model(listed, []) for _ in range(2)] == [first, "best/model"]


def test_fetching_mends_a_damaged_model(settings, downloads):
    listed = settings("some/model")
    fetch_model(listed, [])
    os.truncate(Model("some/model").folder / "model.safetensors", 1000)
    assert load_embedder(listed) is None
    fetch_model(listed, [])
    assert load_embedder(listed)


def test_a_download_that_breaks_off_leaves_nothing(settings, downloads, monkeypatch):
    whole = hub.download

    def broken(model, file, folder):
        path = whole(model, file, folder)
        os.truncate(path, 1000 if file.endswith("safetensors") else path.stat().st_size)
        return path

    monkeypatch.setattr(hub, "download", broken)
    assert fetch_model(settings("some/model"), []) is None
    assert [path.name for path in Model("some/model").folder.parent.iterdir()] == ["lock"]


def test_offline_init_succeeds_and_fetch_fails_in_one_line(project):
    use_models()
    project.commit()
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        hub_address = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        env = os.environ | {"HF_ENDPOINT": hub_address, "NO_PROXY": "*", "no_proxy": "*"}
        init, fetch = (
            subprocess.run(
                [sys.executable, "-m", "gitmem", *words],
                cwd=project.root,
                env=env,
                capture_output=True,
                text=True,
            )
            for words in (["init", "--no-hooks"], ["model", "fetch"])
        )
    assert (init.returncode, fetch.returncode) == (0, 1)
    assert "keywords only" in init.stderr
    error, _hint = fetch.stderr.splitlines()
    assert "out of reach" in error


def test_a_socks_proxy_is_tried_and_named(project):
    use_models("some/model")
    env = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        address = f"127.0.0.1:{proxy.getsockname()[1]}"
        env |= {"HF_ENDPOINT": f"http://{address}", "ALL_PROXY": f"socks5://{address}"}
        command = [sys.executable, "-m", "gitmem", "model", "fetch"]
        with subprocess.Popen(command, cwd=project.root, env=env, stderr=subprocess.PIPE) as fetch:
            proxy.settimeout(60)
            with proxy.accept()[0] as connection:
                assert connection.recv(1) == b"\x05"  # The version, with which SOCKS begins.
            assert b"ALL_PROXY" in fetch.stderr.read()


def test_the_command_says_why_each_model_is_not_used(project, model_folder):
    use_models("some/model", "/missing", model_folder)
    assert project.loci("model").stdout.splitlines() == [
        "some/model: it is not fetched",
        "/missing: the folder has no model.safetensors",
        f"{model_folder}: in use",
    ]
    use_models(model_folder)
    assert project.json("model", "fetch")["name"] == str(model_folder)
