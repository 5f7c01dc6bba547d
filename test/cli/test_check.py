import signal
import subprocess
import sys
import time

from cli.results import sonarseg, table


def test_check_passes_on_this_installation(tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("ROS_HOME", str(tmp_path))
    assert sonarseg("check") == 0
    assert [line.split()[0] for line in capfd.readouterr().out.splitlines()] == ["ok"] * 7
    assert sonarseg("check", "--deck") == 0 and "ok      maps and reports" in capfd.readouterr().out


def test_check_names_each_thing_to_mend(tmp_path, capfd):
    (file := tmp_path / "vehicle.yaml").write_text(
        f"/**:\n  ros__parameters:\n    detection.model: gone.onnx\n    log.directory: {file}/logs"
    )
    assert sonarseg("check", "--params-file", file) == 1
    said = capfd.readouterr().out
    assert "FAILED  contact log" in said and "FAILED  models" in said and "gone.onnx" in said


def test_check_survives_a_library_that_cannot_load(tmp_path):
    (tmp_path / "cv2.py").write_text("raise ImportError('numpy.core.multiarray failed to import')")
    code = f"import sys; sys.path.insert(0, {str(tmp_path)!r}); from sonarseg_ros.cli import main; sys.exit(main())"
    done = subprocess.run([sys.executable, "-c", code, "check"], capture_output=True, text=True)
    assert done.returncode == 1 and "FAILED  libraries: numpy.core" in done.stdout


def test_a_recording_that_cannot_be_read_yet_is_named_and_unsearched(tmp_path, capfd):
    assert sonarseg("simulate", "--pings", 100, "--out", tmp_path / "sim") == 0
    (day := tmp_path / "day").mkdir()
    (tmp_path / "sim/survey.xtf").rename(day / "a.xtf")
    for name in "b.JSF", "c.sl2", "a.jsf":
        (day / name).write_bytes(b"\x01\x16" * 50)
    assert sonarseg("process", day, "--out", tmp_path / "out") == 1
    assert "EdgeTech" in capfd.readouterr().err
    assert {"b.JSF", "c.sl2"} == {row["file"] for row in table(tmp_path / "out/unsearched.csv")} - {"a.xtf"}


def test_a_hang_up_leaves_nothing_behind(tmp_path):
    code = "from sonarseg_ros.cli import main; raise SystemExit(main())"
    arguments = ["simulate", "--pings", "100000", "--out", tmp_path / "out"]
    process = subprocess.Popen([sys.executable, "-c", code, *arguments])
    while process.poll() is None and not list(tmp_path.glob("out/.*/results")):
        time.sleep(0.01)
    process.send_signal(signal.SIGHUP)
    assert process.wait() == 130 and not (tmp_path / "out").exists()
