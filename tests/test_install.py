"""The wheel, away from the checkout."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import evenhand as eh

# Any attempt to reach the network ends the demo, and so does an import of a package that only the tests install.
OFFLINE_DEMO = """
import sys
def guard(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise RuntimeError("the demo reached for the network")
sys.addaudithook(guard)
class Absent:
    def find_spec(name, *rest):
        if name in ("pandas", "pyarrow", "skops", "fairlearn"):
            raise ModuleNotFoundError(name, name=name)
sys.meta_path.insert(0, Absent)
import evenhand.cli
print(evenhand.__file__)
code = evenhand.cli.main(["demo", "--out", "out"])
assert "torch" not in sys.modules
sys.exit(code)
"""


def test_the_demo_runs_offline_from_the_wheel(tmp_path, browser):
    build = [
        sys.executable,
        "-m",
        "build",
        "--wheel",
        "--no-isolation",
        "--outdir",
        tmp_path,
        Path(__file__).parents[1],
    ]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        tables = {f"evenhand/datasets/{name}.parquet" for name in ("surnames", "first_names", "zip_codes")}
        assert {"evenhand/py.typed", "evenhand/datasets/NOTICE", *tables} <= set(wheel.namelist())
        wheel.extractall(tmp_path / "site")
    environment = {name: value for name, value in os.environ.items() if name != "EVENHAND_DATA"}
    environment["PYTHONPATH"] = str(tmp_path / "site")
    demo = subprocess.run(
        [sys.executable, "-c", OFFLINE_DEMO], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert demo.returncode == 0, demo.stderr
    assert demo.stdout.startswith(str(tmp_path / "site"))

    page = browser.new_page(java_script_enabled=False)
    page.goto((tmp_path / "out" / "report.html").as_uri())
    assert page.locator("h2").first.inner_text() == "Summary"
    assert page.locator(".first-page .status").inner_text().startswith("Pass")
    assert page.locator(".exhibit svg").count() == 6
    assert eh.load(tmp_path / "out" / "model.evenhand").attribute_use_ == "ignores"
    assert all(name in page.inner_text("body") for name in ("AdaBoost", "AdaFair", "recommended", "CC BY 4.0"))
