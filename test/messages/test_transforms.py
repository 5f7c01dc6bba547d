"""The TF tree, against SciPy's rotations and tf2's documented behaviour."""

from math import pi

import numpy as np
import pytest
from messages.driver_forms import transforms
from messages.test_navigation_feed import STORE, add, add_odometry
from scipy.spatial.transform import Rotation

from sonarseg_ros.core.locate.transforms import Transform, TransformTree
from sonarseg_ros.messages.config import NavigationInput
from sonarseg_ros.messages.navigation import FLOAT32, PRESSURE, NavigationFeed
from sonarseg_ros.messages.tf import TF
from sonarseg_ros.messages.typestore import build


def link(feed, time, *links, static=False):
    feed.add_transforms(build(STORE, TF, transforms(time, *links)), static)


@pytest.mark.parametrize("seed", range(3))
def test_a_lookup_goes_up_one_branch_and_down_another(seed):
    rng, tree, matrices = np.random.default_rng(seed), TransformTree(), {}
    for parent, child in "ab", "bc", "ad", "de":
        turn, matrix = Rotation.from_rotvec(rng.normal(size=3)), np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = turn.as_matrix(), rng.normal(size=3)
        tree.add(parent, child, Transform(*matrix[:3, 3], *turn.as_quat()), None)
        matrices[child] = matrices.get(parent, np.eye(4)) @ matrix
    found, wanted = tree.lookup("e", "c", 5), np.linalg.inv(matrices["e"]) @ matrices["c"]
    assert found[:3] == pytest.approx(wanted[:3, 3])
    assert Rotation.from_quat(found[3:]).as_matrix() == pytest.approx(wanted[:3, :3])
    assert tree.lookup("e", "nowhere", 5) is None


def test_moving_links_are_interpolated_the_short_way_and_a_loop_ends():
    tree = TransformTree()
    for time, yaw in (0, 3.0), (2, -3.0):
        tree.add("a", "b", Transform(time, 0, 0, *Rotation.from_euler("z", yaw).as_quat()), time)
    found = tree.lookup("a", "b", 1)
    assert (found.tx, found.rotated(1, 0, 0)[0], tree.lookup("a", "b", 9).tx) == pytest.approx((1, -1, 2))
    tree.add("b", "a", Transform(), None)
    assert list(tree.lineage("a")) == ["a", "b"]


@pytest.mark.parametrize("angles", [(0, 0, 0.02), (0, 0, pi / 2 + 0.02), (pi, 0, 0.02), (0, pi / 2, 0.02)])
def test_a_sonars_frame_may_face_any_way(angles):
    feed = NavigationFeed(NavigationInput())
    link(
        feed, 0, ("base_link", "mast", (1, 0, 0), (0, 0, 0)), ("/mast", "sonar", (0.2, 0.3, -0.4), angles), static=True
    )
    assert feed.frames.mount("sonar") == pytest.approx((1.2, 0.3, -0.4, 0.02))
    assert feed.frames.mount("other") is None


@pytest.mark.parametrize(("target", "angles"), [("map", (pi, 0, pi / 2)), ("map_ned", (0, 0, 0))])
def test_north_east_down_odometry_is_corrected_into_either_kind_of_frame(target, angles):
    feed = NavigationFeed(NavigationInput(target_frame=target))
    add_odometry(feed, 1, (100, 20, 5), frame="odom_ned")
    assert feed.navigation.pose_at(1) is None and "does not lead from odom_ned" in feed.why_unplaced()
    link(feed, 1, (target, "odom_ned", (3, 3, 0), angles))
    assert feed.navigation.pose_at(1)[:6] == pytest.approx((23, 103, -5, 0, 0, pi / 2))
    assert (feed.frame_id, feed.ned) == (target, target == "map_ned")


def test_a_pose_in_tf_alone_serves_until_there_is_odometry():
    feed = NavigationFeed(NavigationInput())
    link(feed, 1, ("map", "auv/odom", (50, 0, 0), (0, 0, 0)), ("auv/footprint", "auv/base_link", (0, 0, -4), (0, 0, 0)))
    link(feed, 1, ("auv/odom", "auv/footprint", (7, 8, 0), (0, 0, 1)))
    assert feed.navigation.pose_at(1)[:6] == pytest.approx((7, 8, -4, 0, 0, 1)) and feed.frame_id == "auv/odom"
    add_odometry(feed, 2, (9, 9, 0))
    link(feed, 3, ("auv/odom", "auv/footprint", (7, 8, 0), (0, 0, 1)))
    assert feed.navigation.pose_at(3) is None


def test_a_depth_replaces_the_odometrys_z_while_it_is_fresh():
    feed = NavigationFeed(NavigationInput())
    for time in 1, 5, 9:
        add_odometry(feed, time)
    feed.add(FLOAT32, build(STORE, FLOAT32, {"data": 12.0}), 1, "depth")
    add(feed, PRESSURE, 5, fluid_pressure=302_430.0)
    assert [feed.navigation.pose_at(time).z for time in (1, 5, 9)] == pytest.approx([-12, -20, 0], abs=0.01)
