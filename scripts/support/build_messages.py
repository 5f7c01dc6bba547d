"""Build the message packages that the environment lacks, from the project's declarations."""

import argparse
import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from sonarseg_ros.messages.declarations import DECLARATIONS

REQUIRED = ("marine_acoustic_msgs", "sensor_msgs_py", "tf2_msgs", "vision_msgs")
MANIFEST = """<package format="3">
  <name>{name}</name><version>0.0.0</version><description>Message declarations only.</description>
  <maintainer email="sonarseg@example.org">The sonarseg_ros project</maintainer><license>Apache-2.0</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export><build_type>ament_cmake</build_type></export>
</package>
"""
CMAKE = """cmake_minimum_required(VERSION 3.12)
project({name})
foreach(package ament_cmake rosidl_default_generators {needs})
  find_package(${{package}} REQUIRED)
endforeach()
rosidl_generate_interfaces({name} {files} DEPENDENCIES {needs})
ament_package()
"""


def write_package(folder, name):
    texts = {f"{key.partition('/')[2]}.msg": text for key, text in DECLARATIONS.items() if key.startswith(f"{name}/")}
    needs = set(re.findall(r"(\w+)/", "".join(texts.values()))) - {name}
    (folder / "msg").mkdir(parents=True)
    for file, text in texts.items():
        (folder / file).write_text(text)
    (folder / "package.xml").write_text(MANIFEST.format(name=name))
    (folder / "CMakeLists.txt").write_text(CMAKE.format(name=name, needs=" ".join(needs), files=" ".join(texts)))


def repair_wheels():
    """Their CMake files name folders of the machine that built them."""
    for path in Path(sys.prefix).glob("share/*/cmake/*.cmake"):
        text = path.read_text()
        if "/opt/python/cp3" in text:
            path.write_text(re.sub(r'"/opt/python/cp3[^"]*"', '""', text))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--sourced", action="store_true", help="use the sourced ROS 2 installation")
    arguments = parser.parse_args()
    workspace, environment = arguments.workspace, dict(os.environ)
    shutil.rmtree(workspace, ignore_errors=True)
    if not arguments.sourced:
        repair_wheels()
        path = f"{sys.prefix}/bin:{os.environ['PATH']}"
        environment.update(AMENT_PREFIX_PATH=sys.prefix, CMAKE_PREFIX_PATH=sys.prefix, PATH=path)
    elif missing := [f"ros-$ROS_DISTRO-{name.replace('_', '-')}" for name in REQUIRED if not find_spec(name)]:
        sys.exit(f"sonarseg: ROS packages are missing: sudo apt install {' '.join(missing)}")
    (workspace / "src").mkdir(parents=True)
    for name in {key.partition("/")[0] for key in DECLARATIONS}:
        if not (arguments.sourced and find_spec(name)):
            write_package(workspace / "src" / name, name)
    command = ["colcon", "build", "--merge-install", "--cmake-args", "-DBUILD_TESTING=OFF"]
    built = subprocess.run(command, cwd=workspace, env=environment, capture_output=True, text=True)
    if built.returncode:
        sys.exit(f"{built.stdout}{built.stderr}sonarseg: the message packages did not build")
    shutil.rmtree(workspace / "build")


if __name__ == "__main__":
    main()
