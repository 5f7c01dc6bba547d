import pytest
import rasterio
from results import GEOD, passes_at, sonarseg, table
from seabed import sail_past, save

HERE = (48.4, -68.8)


def north_of_here(metres):
    return GEOD.fwd(HERE[1], HERE[0], 0, metres)[1::-1]


def test_a_survey_counts_its_passes_and_lists_a_failed_input(tmp_path, capsys):
    inputs = [
        save(tmp_path / f"{n}.xtf", sail_past(*HERE, 90, abeam, start=1.7e9 + 100 * n))
        for n, abeam in enumerate((15, -10))
    ]
    (tmp_path / "bad.xtf").write_text("no")
    assert sonarseg("process", *inputs, tmp_path / "bad.xtf", "--out", tmp_path / "out", "--jobs", 1) == 1
    places = [north_of_here(metres) for metres in (46, 30, 15, 5, -10, -25)]
    assert passes_at(tmp_path / "out/coverage.tif", places) == [0, 1, 1, 2, 1, 1]
    assert passes_at(tmp_path / "out/lines/0/coverage.tif", places) == [0, 1, 0, 1, 1, 0]
    with rasterio.open(tmp_path / "out/coverage.tif") as grid, rasterio.open(tmp_path / "out/mosaic.tif") as mosaic:
        assert (grid.crs, grid.res, grid.count) == (mosaic.crs, (0.5, 0.5), 1)
        area = (grid.read(1) > 0).sum() / 4
    assert area == pytest.approx(31 * 84, rel=0.03) and f"{area:,.0f} square metres" in capsys.readouterr().out
    [row] = table(tmp_path / "out/unsearched.csv")
    assert (row["file"], row["side"]) == ("bad.xtf", "both") and "gave nothing" in (
        tmp_path / "out/report.html"
    ).read_text()
