import subprocess
import sys
import zipfile

from support.files import rule_files


def test_the_wheel_does_the_job_outside_the_checkout(fixtures, project, tmp_path, monkeypatch):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=fixtures.parent, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))

    def python(*arguments):
        return subprocess.check_output([sys.executable, *arguments], encoding="utf-8")

    assert python("-c", "import hardwon; print(hardwon.__file__)").startswith(str(tmp_path / "site"))
    python("-m", "hardwon", "distill", fixtures / "claude-code" / "shop")
    assert len(rule_files(project)) == 1
    assert "propose-" in python("-m", "hardwon", "extract", "--proposer", "agent")
