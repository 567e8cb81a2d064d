import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.benchmark.lab import ROOT

pytestmark = pytest.mark.xdist_group("cluster")

FOLDERS = ("benchmark", "models", "baselines", "datasets")


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy, since a build writes into its source."""
    source = tmp_path_factory.mktemp("source")
    for name in FOLDERS:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "LICENSE"):
        shutil.copy(ROOT / name, source)
    (source / "README.md").touch()
    return source


@pytest.fixture(scope="module")
def wheel(source):
    build = "from setuptools import build_meta; build_meta.build_wheel('dist')"
    subprocess.run([sys.executable, "-P", "-c", build], cwd=source, check=True)
    return next(source.glob("dist/*.whl"))


def test_the_wheel_holds_every_file_of_the_four_folders_under_one_name(source, wheel):
    files = [path.relative_to(source) for name in FOLDERS for path in (source / name).rglob("*") if path.is_file()]
    expected = {"benchmark/" + path.as_posix().removeprefix("benchmark/") for path in files}
    assert {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name} == expected


def test_installed_it_runs_beside_a_users_own_models_and_datasets(lab, wheel):
    site = lab.root / "site"
    pip = [sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--no-cache-dir", "--target", site, wheel]
    subprocess.run(pip, check=True)

    def run(*program):
        methods = ("--method", "method.py:Sketch", "--method", "cca")
        options = ("--suite", "clustering", "--dataset", "handwritten", "--seeds", "1", "--workers", "1", *methods)
        environment = lab.environment | {"PYTHONPATH": str(site)}
        command = [*program, "run", *options, "--out", lab.out]
        done = subprocess.run(command, cwd=lab.home, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stderr

    for name in ("models", "datasets", "baselines"):
        (lab.home / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    assert "2 new fits" in run(sys.executable, "-m", "benchmark")
    assert [status for _, status in lab.logged()[0]] == ["FINISHED"] * 4
    (lab.home / "benchmark.py").write_text("raise SystemExit('the wrong module')")
    shutil.rmtree(lab.out / "store")
    assert "2 new fits" in run(site / "bin" / "mvbench")
