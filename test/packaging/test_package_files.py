"""The launch files, configurations and docs, held against the code that they name."""

import doctest
import re
import runpy
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from ruamel.yaml import YAML

import sonarseg_ros
from sonarseg_ros.messages.driver import DRIVER_TOPICS
from sonarseg_ros.nodes.outputs import TOPICS
from sonarseg_ros.nodes.player_parameters import PlayerParameters
from sonarseg_ros.parameters import NODE_NAME, Parameters, read_parameter_file

ROOT = Path(__file__).resolve().parents[2]
LAUNCH_FILES = sorted(ROOT.glob("launch/*.xml"))
SETTINGS = {"sonarseg_node": Parameters(), "sonarseg_player": PlayerParameters()}
MANIFEST = ElementTree.parse(ROOT / "package.xml")


def declared_arguments(path):
    tree = ElementTree.parse(path)
    included = [ROOT / include.get("file").partition(")/")[2] for include in tree.iter("include")]
    return {arg.get("name") for arg in tree.iter("arg")}.union(*map(declared_arguments, included))


@pytest.mark.parametrize("path", LAUNCH_FILES, ids=lambda path: path.name)
def test_a_launch_file_names_only_what_exists(path):
    text = path.read_text()
    assert set(re.findall(r"\$\(var (\w+)\)", text)) <= declared_arguments(path)
    assert all((ROOT / name).is_file() for name in re.findall(r'\$\(find-pkg-share sonarseg_ros\)/([^" ]+)', text))
    assert all(f"`{name}`" in (ROOT / "docs/vehicle.md").read_text() for name in declared_arguments(path))
    for node in ElementTree.parse(path).findall("node[@pkg='sonarseg_ros']"):
        assert f'"{node.get("exec")} = ' in (ROOT / "setup.py").read_text()
        known = {name for name, _, _ in SETTINGS[node.get("exec")].walk()} | {"use_sim_time", None}
        assert {param.get("name") for param in node.iter("param")} <= known
        assert {remap.get("from") for remap in node.iter("remap")} <= {*DRIVER_TOPICS, "depth"}


@pytest.mark.parametrize("path", sorted(ROOT.glob("config/*.yaml")), ids=lambda path: path.name)
def test_a_shipped_parameter_file_is_valid(path):
    assert (read_parameter_file(path) == Parameters()) == (path.stem == "sonarseg")


def test_rviz_shows_the_nodes_topics_with_their_types_and_qos():
    displays = YAML(typ="safe").load(ROOT / "config/sonarseg.rviz")["Visualization Manager"]["Displays"]
    shown = {each["Topic"]["Value"].removeprefix(f"{NODE_NAME}/"): each for each in displays if "Topic" in each}
    assert set(shown) == {"waterfall", "cloud", "coverage", "markers"}
    for name, display in shown.items():
        type_name, depth, durability = TOPICS[name]
        assert display["Class"].rpartition("/")[2] == type_name.rpartition("/")[2].replace("OccupancyGrid", "Map")
        assert display["Topic"]["Durability Policy"].upper().replace(" ", "_") == durability.name
        assert (display["Topic"]["Reliability Policy"], display["Topic"]["Depth"]) == ("Reliable", depth)


def test_the_parameter_table_is_current():
    page = runpy.run_path(str(ROOT / "scripts/document-parameters"))["page"]()
    assert page == (ROOT / "docs/parameters.md").read_text(), "run: scripts/run scripts/document-parameters"


def test_the_python_examples_run_and_show_every_public_name():
    failed, tried = doctest.testfile(str(ROOT / "docs/python.md"), module_relative=False)
    assert tried and not failed
    shown = " ".join(re.findall(r"^(?:>>>|\.\.\.|##) .*", (ROOT / "docs/python.md").read_text(), re.MULTILINE))
    methods = [f".{name}" for name in vars(sonarseg_ros.Pipeline) if not name.startswith("_")]
    assert not [name for name in (*sonarseg_ros.__all__, *methods) if name not in shown]


def test_every_link_in_the_manual_leads_somewhere():
    for page in ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md"):
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), (page, file)
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else ()
            slugs = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
            assert not anchor or anchor in slugs, (page, file, anchor)


def test_every_topic_is_documented():
    page = (ROOT / "docs/topics.md").read_text()
    assert all(f"`~/{re.sub('^(port|starboard)/', '{side}/', name)}`" in page for name in TOPICS)


def test_the_manifest_has_the_version_and_every_ros_package_that_is_imported():
    assert MANIFEST.findtext("version") == sonarseg_ros.__version__
    source = "".join(path.read_text() for path in ROOT.glob("sonarseg_ros/nodes/*.py"))
    used = set(re.findall(r"\b(rclpy|\w+_msgs(?:_py)?|\w+_srvs|rcl_interfaces)[./]", source))
    assert "vision_msgs" in used and used <= {item.text for item in MANIFEST.iter("exec_depend")}


@pytest.mark.parametrize(
    ("modules", "unwanted"),
    [
        ("sonarseg_ros.parameters, sonarseg_ros.messages.results, sonarseg_ros.messages.sonar", {"rclpy", "numba"}),
        ("sonarseg_ros.nodes.node", {"torch", "onnxruntime", "rasterio", "pyproj", "rosbags", "jinja2"}),
    ],
)
def test_imports_stay_light(modules, unwanted):
    code = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert not unwanted & set(loaded.split())


def test_kernels_load_beside_a_coverage_that_numba_cannot_use(tmp_path):
    (tmp_path / "coverage.py").write_text("types = None")
    code = f"import sys; sys.path.insert(0, {str(tmp_path)!r})"
    code += "; import sonarseg_ros.pipeline, coverage; print(coverage.types)"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True).stdout == "None\n"
