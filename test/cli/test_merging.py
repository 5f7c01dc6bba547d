from sonarseg_ros.core.types import Contact, Side
from sonarseg_ros.products.merging import merge_sightings
from sonarseg_ros.products.results import Sighting


def merged(*sightings, radius=5):
    """Each is a line's name, a ping and metres north."""
    made = [
        Sighting(
            Contact(number, Side.PORT, ping, ping + 9, 0, 9, 0.5, "", ping / 10, lat=north / 111_195, lon=180), line, 9
        )
        for number, (line, ping, north) in enumerate(sightings)
    ]
    return sorted([one.contact.id for one in group.sightings] for group in merge_sightings(made, radius))


def test_the_radius_is_kept():
    assert merged(("a", 0, 0), ("b", 0, 4.9), ("c", 0, -5.1)) == [[0, 1], [2]]
    assert merged(("a", 0, 0), ("b", 0, 0), radius=0) == [[0], [1]]


def test_neighbours_on_one_pass_stay_apart_and_find_their_own():
    assert merged(("a", 0, 0), ("a", 20, 3), ("b", 0, 3.5), ("b", 20, 0.5)) == [[0, 3], [1, 2]]


def test_the_nearer_of_two_takes_the_place():
    assert merged(("a", 0, 0), ("b", 0, 4), ("b", 30, 0.5)) == [[0, 2], [1]]


def test_a_later_pass_of_the_same_line_counts():
    assert merged(("a", 0, 0), ("a", 2000, 1)) == [[0, 1]]


def test_without_a_position_nothing_merges():
    assert merged(("a", 0, float("nan")), ("b", 0, float("nan"))) == [[0], [1]]
