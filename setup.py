import os
import re
import subprocess
import sys
from pathlib import Path

from setuptools import find_packages, setup

NAME = "sonarseg_ros"
TRAINING = ["torch>=2.5", "onnx", "pillow", "matplotlib", "huggingface_hub", "safetensors"]


def installed(module):
    """Its version in the Python that is being installed into, which pip hides while it builds. Empty if it has none."""
    code = f"import {module}; print({module}.__version__)"
    return subprocess.run([sys.executable, "-I", "-c", code], capture_output=True, text=True).stdout.strip()


def compiled_libraries():
    """ROS and apt's OpenCV are compiled against the system's NumPy 1, and pip must not replace either."""
    numpy = installed("numpy")
    if not numpy.startswith("1."):
        return ["numpy>=1.21", "numba>=0.57", "opencv-python-headless>=4.5"]
    return [
        f"numpy=={numpy},>=1.21",
        "numba>=0.57" + ",<0.58" * numpy.startswith("1.21."),
        *["opencv-python-headless>=4.5"] * (not installed("cv2")),
    ]


def shared(folder):
    return f"share/{NAME}/{folder}", sorted(str(path) for path in Path(folder).iterdir() if path.is_file())


setup(
    name=NAME,
    version=re.search(r"<version>(.+)</version>", Path("package.xml").read_text())[1],
    description="Streaming side-scan sonar segmentation and contact detection for ROS 2",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={f"{NAME}.cnn": ["models/*.onnx"], f"{NAME}.products.report": ["page/*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        shared("config"),
        shared("launch"),
        *[("bin", ["scripts/support/sonarseg"])] * ("COLCON" in os.environ),
    ],
    install_requires=[
        *compiled_libraries(),
        "isal",
        "jinja2",
        "lz4",
        "onnxruntime",
        "pyproj",
        "python-dateutil",
        "rasterio",
        "rosbags>=0.11",
        "ruamel.yaml",
        "tqdm",
        "XStatic-Leaflet>=1.9,<2",
        "zstandard",
    ],
    extras_require={
        "train": TRAINING,
        "test": [
            "pytest",
            "hypothesis",
            "mcap",
            "matplotlib",
            "pillow",
            "playwright",
            "pyxtf",
            "scikit-fuzzy",
            "scikit-image",
            "scipy",
        ],
    },
    entry_points={
        "console_scripts": [
            f"sonarseg = {NAME}.cli:main",
            f"sonarseg_node = {NAME}.nodes.main:run_node",
            f"sonarseg_player = {NAME}.nodes.main:run_player",
        ]
    },
    zip_safe=False,
)
