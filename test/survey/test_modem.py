"""Packets, their order, and `sonarseg decode`."""

import json
from dataclasses import replace
from math import dist, nan

import numpy as np
import pytest
from cli.results import sonarseg, table

from benchmarks.objects import heard_in_time
from sonarseg_ros.core.locate.geodesy import Datum
from sonarseg_ros.core.types import Contact, Side
from sonarseg_ros.survey.modem import Sender
from sonarseg_ros.survey.objects import Object
from sonarseg_ros.survey.packets import Entry, Header, PacketError, Status, decode, encode

HERE = Datum(43.5, 7.5)


def strewn(count, reach=300, datum=HERE, seed=0):
    rng, objects = np.random.default_rng(seed), []
    for index in range(count):
        x, y = rng.uniform(-reach, reach, 2).tolist()
        lat, lon = map(float, datum.to_wgs84(x, y)) if datum else (nan, nan)
        length, height, error = np.exp(rng.uniform(-1, 3, 3)).tolist()
        sizes = {"length": length, "width": length / 2, "height": height, "variance": error**2}
        contact = Contact(index, Side.PORT, 0, 0, 0, 0, 0.9, "", position=(x, y, 0), lat=lat, lon=lon, **sizes)
        objects.append(Object(index + 1, contact, "odom", 8 - index / 2, 1, 0, ("", index)))
    return objects


def numbers(sender, objects):
    content = decode(sender.next_packet(objects, 1234.4, 32))[1]
    return content if isinstance(content, Status) else [entry.number for entry in content]


@pytest.mark.parametrize("datum", [HERE, Datum(0, 180), Datum(-78, -179.999), Datum(89.9, 0), None])
@pytest.mark.parametrize(("reach", "size", "least"), [(300, 32, 3), (9000, 32, 2), (9000, 17, 1), (300, 64, 7)])
def test_a_packet_keeps_what_it_promises(datum, reach, size, least):
    for seed in range(20):
        objects = strewn(8, reach, datum, seed)
        packet = Sender(5).next_packet(objects, 0, size)
        header, content = decode(packet)
        assert len(packet) <= size and len(content) >= least and header == (5, 1)
        for entry in content:
            contact = objects[entry.number - 1].contact
            place = datum.to_local(entry.north, entry.east) if datum else (entry.east, entry.north)
            assert dist(place, contact.position[:2]) < 1
            assert entry.length == pytest.approx(contact.length, rel=0.07)
            assert contact.height <= entry.height <= 1.1 * contact.height and entry.error**2 >= contact.variance
            assert entry.log_odds == objects[entry.number - 1].log_odds


def test_the_documented_packet():
    contact = Contact(0, Side.PORT, 0, 0, 0, 0, 0, "", lat=43.5, lon=7.5, length=2, width=1, height=0.5, variance=1)
    assert (
        encode(Header(5, 1), [Entry.of(Object(7, contact, "", 3.0, 1, 0, ("", 0)))]).hex()
        == "143e50a001001dc4bc487bbbbc05555540"
    )


def test_any_flipped_bit_is_noticed_and_padding_is_not():
    packet = Sender(0).next_packet(strewn(3), 0, 32)
    assert decode(packet + bytes(32)) == decode(packet)
    for bit in range(8 * len(packet)):
        with pytest.raises(PacketError):
            decode((int.from_bytes(packet, "big") ^ 1 << bit).to_bytes(len(packet), "big"))


def test_unsent_then_changed_then_repeats_and_in_the_end_the_area():
    sender, objects = Sender(0), strewn(7)
    assert numbers(sender, []) == (1234, 0)
    assert [numbers(sender, objects[:6]) for _ in range(2)] == [[1, 2, 3], [4, 5, 6]]
    objects[4] = objects[4]._replace(contact=replace(objects[4].contact, lat=43.51))
    assert numbers(sender, objects) == [7, 5, 1]
    later = [numbers(sender, objects) for _ in range(30)][-10:]
    assert later.count((1234, 7)) == 5 and {n for own in later if isinstance(own, list) for n in own} == {*range(1, 8)}


def test_every_object_is_sent_in_the_end():
    sender, objects = Sender(0), strewn(60)
    assert {number for _ in range(31) for number in numbers(sender, objects)} == {*range(1, 61)}


@pytest.mark.parametrize("count", [10, 15, 40])
def test_the_ten_best_get_through_a_lossy_link(count):
    rng, objects = np.random.default_rng(count), strewn(count)
    assert np.mean([heard_in_time(objects, rng) for _ in range(500)]) >= 0.9


def test_decode_takes_any_order_repeats_damage_and_a_wrapped_counter(tmp_path, capfd):
    sender, objects = Sender(3, counter=2**13 - 3), strewn(6)
    packets = [sender.next_packet(objects, 0, 32) for _ in range(2)]
    objects[0] = objects[0]._replace(contact=replace(objects[0].contact, lat=43.501))
    packets += [sender.next_packet(objects, 0, 32), sender.next_packet([], 5000, 32)]
    lines = [packets[2].hex(" ").upper(), "", "0x" + packets[1].hex(), packets[3].hex(), "NO CARRIER"]
    lines += [packets[0].hex(), packets[0].hex(), packets[1].hex()[:40]]
    (tmp_path / "in.txt").write_text("\r\n".join(lines), encoding="utf-8-sig")
    assert sonarseg("decode", tmp_path / "in.txt", "--out", tmp_path) == 0
    rows, said = table(tmp_path / "objects.csv"), capfd.readouterr()
    assert [row["id"] for row in rows] == list("123456") and float(rows[0]["lat"]) == pytest.approx(43.501, abs=1e-5)
    assert len(json.loads((tmp_path / "objects.geojson").read_text())["features"]) == 6
    assert "5,000 square metres" in said.out and "check fails" in said.err and "not hexadecimal" in said.err


def test_decode_refuses_a_file_with_no_packet(tmp_path, capfd):
    (tmp_path / "in.txt").write_bytes(b"\xff\xfe junk")
    assert sonarseg("decode", tmp_path / "in.txt", "--out", tmp_path / "out") == 1
    assert "no intact packet" in capfd.readouterr().err
