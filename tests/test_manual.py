"""The scripts of the manual, run as a reader runs them, and its API page."""

import runpy
from importlib import import_module
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

DOCS = Path(__file__).parents[1] / "docs"


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


@pytest.fixture
def run(data_dir):
    def run(name):
        script = runpy.run_path(str(DOCS / "case_studies" / f"{name}.py"))
        return script["main"](data_dir / name)

    return run


def test_quickstart(capsys):
    runpy.run_path(str(DOCS / "examples" / "plot_quickstart.py"))
    lines = capsys.readouterr().out.splitlines()
    days = [line[:10] for line in lines if line.startswith("2013")]
    assert days[:2] == ["2013-06-07", "2013-03-08"]
    assert plt.imread("quickstart.png").std() > 0


def test_texas_covid(run):
    influential, directions = run("texas_covid")
    assert influential.index[0] == "Loving"
    assert influential["cooks_distance"].iloc[0] == pytest.approx(4.8259, abs=1e-4)
    assert (influential["flagged_by"] != "object").sum() == 9
    assert influential.at["Kenedy", "flagged_by"] == "object"
    assert not {"Falls", "Hockley", "Moore", "Orange"} & set(influential.index)
    elderly = directions.loc["pct_age_65_plus"].abs()
    assert elderly["SAOLS"] > 10 * elderly["SAOLS, trimmed"]
    assert len(list(Path().glob("texas_*.png"))) == 2


def test_mouse_connectomes(run):
    findings, directions = run("mouse_connectomes")
    assert (findings["nearest is of the same strain"] >= 30).all()
    assert (directions.abs().idxmax() == "genotype_BTBR").all()
    assert Path("mouse_connectomes.png").exists()


def test_age_at_death(run):
    results, direction = run("age_at_death")
    assert results.at["single index", "r2"] > results.at["global", "r2"] > 0.8
    assert direction["standardized_coef"].abs().idxmax() == "infant_mortality_per_1000"
    assert Path("age_at_death.png").exists()


@pytest.mark.parametrize(
    "module",
    [
        "",
        ".spaces",
        ".metrics",
        ".datasets",
        ".model_selection",
        ".inference",
        ".plotting",
    ],
)
def test_the_reference_lists_every_public_name(module):
    listed = set((DOCS / "api.rst").read_text(encoding="utf-8").split())
    assert set(import_module(f"skfrechet{module}").__all__) <= listed
