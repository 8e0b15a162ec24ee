import json
import re
import signal
import socket
from fractions import Fraction

import pytest

import edgeshot
from edgeshot.images.regions import MAX_REGIONS
from edgeshot.live.discovery import node_id, sighting_id
from edgeshot.live.mqtt import Publisher
from edgeshot.live.service import Job
from edgeshot.live.sources.address import Address
from edgeshot.model.results import Event
from edgeshot.synthetic.meters import drums, marks
from tests.live.conftest import eventually, free_port
from tests.support import figure, stream_of, write_video

HOSTILE = "a/#+{{ 1 }}"


def test_discovery_and_state_survive_a_restart_of_either_side(broker):
    def configs(seen):
        return {
            topic: json.loads(text)
            for topic, text in list(seen.items())
            if topic.endswith("/config")
        }

    process = broker.run()
    _, seen = broker.listen()
    with Publisher(f"mqtt://me:p%40ss@127.0.0.1:{broker.port}", "hall") as publisher:
        publisher.publish(Event("start", HOSTILE, 0.7, 1.5))
        event = json.loads(eventually(lambda: seen.get("edgeshot/hall/event")))
        assert (event["event_type"], event["label"]) == ("start", HOSTILE)
        assert len(configs(seen)) == 3
        for topic, config in configs(seen).items():
            assert re.fullmatch(
                r"homeassistant/(sensor|binary_sensor|event)(/[\w-]+){2}/config", topic
            )
            assert eventually(lambda config=config: seen.get(config["state_topic"]))
            assert seen[config["availability_topic"]] == "online"

        process.stop()
        broker.run()
        client, seen = broker.listen()
        eventually(lambda: seen.get("edgeshot/hall/availability") == "online")
        assert json.loads(seen["edgeshot/hall/state"])["label"] == HOSTILE
        seen.clear()
        client.publish("homeassistant/status", "online")
        eventually(lambda: len(configs(seen)) == 3)
    eventually(lambda: seen["edgeshot/hall/availability"] == "offline")


def test_tls_and_the_last_will(broker, start, saved):
    broker.run()
    _, seen = broker.listen()
    options = ["--mqtt", f"mqtts://me@127.0.0.1:{broker.secure}", "--mqtt-ca", broker.certificate]
    watch = start("watch", saved, "-", *options, EDGESHOT_MQTT_PASSWORD="p@ss")
    eventually(lambda: seen.get("edgeshot/room/availability") == "online")
    watch.kill()
    eventually(lambda: seen["edgeshot/room/availability"] == "offline")


def test_a_wrong_password_or_an_untrusted_certificate_is_reported(broker, caplog):
    broker.run()
    for url in (
        f"mqtt://me:wrong@127.0.0.1:{broker.port}",
        f"mqtts://me:p%40ss@127.0.0.1:{broker.secure}",
    ):
        with Publisher(url, "hall"):
            pass
    assert "refused the connection" in caplog.text
    assert "not trusted" in caplog.text
    assert "wrong" not in caplog.text


def test_a_password_is_not_taken_for_a_host():
    with pytest.raises(edgeshot.InputError, match="percent-encode"):
        Publisher("mqtt://me:2024#home@127.0.0.1", "hall")


def test_names_that_differ_keep_ids_that_differ():
    ids = {node_id(name) for name in ("a b", "a_b", "a/b", "手", "足", "")}
    assert len(ids) == 6
    assert all(re.fullmatch(r"[a-zA-Z0-9_-]+", each) for each in ids)


def test_a_meter_has_its_face_and_a_total_that_outlasts_the_device(broker, tmp_path):
    def watch(*counts):
        video = write_video(tmp_path / "a.mkv", [drums(count) for count in counts], fps=1)
        Job(None, tmp_path / "cellar", Address(str(video)), mqtt=broker.url).run(None, print)
        eventually(lambda: seen.get("edgeshot/cellar/availability") == "offline")
        return [seen[f"edgeshot/cellar/{topic}"] for topic in ("reading", "total")]

    broker.run()
    _, seen = broker.listen()
    for first, expected in ((530, ["53.2", "53.2"]), (70, ["7.2", "53.4"]), (73, ["7.5", "53.7"])):
        reader = edgeshot.MeterReader(drums(first), marks(6), 6, 1, unit="m3", measures="water")
        reader.save(tmp_path / "cellar", overwrite=True)
        (tmp_path / ".cellar.reading").unlink(missing_ok=True)  # as on a new card
        seen.pop("edgeshot/cellar/availability", None)
        assert watch(first, first + 2) == expected
    total, face = (
        json.loads(seen[f"homeassistant/sensor/edgeshot_cellar/{name}/config"])
        for name in ("reading", "face")
    )
    wanted = {"device_class": "water", "state_class": "total", "unit_of_measurement": "m³"}
    assert total.items() >= (wanted | {"state_topic": "edgeshot/cellar/total"}).items()
    assert (face["state_topic"], face.get("state_class")) == ("edgeshot/cellar/reading", None)
    assert not seen.get("homeassistant/sensor/edgeshot_cellar/state/config")


def test_a_meter_of_water_has_a_rate_and_a_leak(broker, tmp_path):
    reader = edgeshot.MeterReader(drums(530), marks(6), 6, unit="L", leak_hours=0.1)
    reader.save(tmp_path / "cellar")
    broker.run()
    _, seen = broker.listen()
    dripping = [*range(530, 550, 2)]
    for counts, expected in ((dripping, ["2.0", "ON"]), ([548] * 8, ["0.0", "OFF"])):
        video = write_video(
            tmp_path / "a.mkv", [drums(count) for count in counts], fps=Fraction(1, 60)
        )
        seen.pop("edgeshot/cellar/availability", None)
        Job(None, tmp_path / "cellar", Address(str(video)), mqtt=broker.url).run(None, print)
        eventually(lambda: seen.get("edgeshot/cellar/availability") == "offline")
        assert [seen[f"edgeshot/cellar/{topic}"] for topic in ("rate", "leak")] == expected
    rate = json.loads(seen["homeassistant/sensor/edgeshot_cellar/rate/config"])
    assert (rate["device_class"], rate["unit_of_measurement"]) == ("volume_flow_rate", "L/min")
    assert "moisture" in seen["homeassistant/binary_sensor/edgeshot_cellar/leak/config"]


def test_all_the_regions_of_one_frame_get_their_triggers_and_states(broker, picture_model):
    names, triggers, ons = [f"bay {index}" for index in range(MAX_REGIONS)], [], []
    for name in names:
        picture_model.set_region(name, (0, 0, 1, 1))
    broker.run()
    client, seen = broker.listen()
    client.message_callback_add("edgeshot/lot/trigger", lambda *m: triggers.append(m[2].payload))
    client.message_callback_add(
        "edgeshot/lot/+", lambda *m: ons.extend([1] * (m[2].payload == b"ON"))
    )
    publisher = Publisher(broker.url, "lot")
    publisher.follow(picture_model)
    with publisher:
        eventually(lambda: len(seen) > 7 * MAX_REGIONS)
        for before, now in ((None, "ring"), ("ring", "tick")):
            for name in names:
                for event in [("end", before)] * bool(before) + [("start", now)]:
                    publisher.publish(Event(*event, 0.9, 0, region=name))
        eventually(lambda: len(ons) == 2 * MAX_REGIONS)
    assert triggers == [sighting_id(n, each).encode() for each in ("ring", "tick") for n in names]


def test_the_sensors_follow_the_regions(broker, picture_model):
    def names():
        configs = (text for topic, text in list(seen.items()) if "/sensor/" in topic and text)
        return [json.loads(text)["name"] for text in configs]

    broker.run()
    _, seen = broker.listen()
    picture_model.set_region(HOSTILE, (0, 0, 0.5, 1))
    with Publisher(f"mqtt://me:p%40ss@127.0.0.1:{broker.port}", "yard") as publisher:
        publisher.follow(picture_model)
        eventually(lambda: names() == [HOSTILE])
        picture_model.remove_region(HOSTILE)
        picture_model.set_region("gate", (0.5, 0, 0.5, 1))
        publisher.follow(picture_model)
        publisher.publish(Event("end", "ring", 0.9, 0, region=HOSTILE))
        publisher.publish(Event("start", "tick", 0.9, 0, region="gate"))
        eventually(lambda: names() == ["gate"] and "tick" in seen["edgeshot/yard/region_gate"])


def test_each_label_has_a_trigger_and_a_sensor_until_it_is_forgotten(broker, picture_model):
    def having(label):
        return {
            topic.split("/")[1] for topic, text in list(seen.items()) if label in topic and text
        }

    broker.run()
    _, seen = broker.listen()
    publisher = Publisher(broker.url, "door")
    publisher.follow(picture_model)
    with publisher:
        publisher.publish(Event("start", "tick", 0.9, 0))
        eventually(lambda: seen.get("edgeshot/door/sees_tick") == "ON")
        trigger = json.loads(seen["homeassistant/device_automation/edgeshot_door/sees_tick/config"])
        assert (trigger["subtype"], seen[trigger["topic"]]) == ("tick", trigger["payload"])
        picture_model.forget("tick")
        publisher.follow(picture_model)
        eventually(lambda: not having("tick"))
    assert having("ring") == {"device_automation", "binary_sensor", "door"}

    picture_model.forget("ring")  # while nothing runs
    publisher = Publisher(broker.url, "door")
    publisher.follow(picture_model)
    with publisher:
        eventually(lambda: not having("ring"))
    assert having("cross")


def test_a_frozen_broker_is_given_no_event_to_pass_on_late(broker, caplog):
    process = broker.run()
    _, seen = broker.listen()
    with Publisher(broker.url, "hall") as publisher:
        process.send_signal(signal.SIGSTOP)
        publisher.publish(Event("start", "wave", 0.9, 0))
        eventually(lambda: "not told of wave" in caplog.text)
        process.send_signal(signal.SIGCONT)
        eventually(lambda: "wave" in seen.get("edgeshot/hall/state", ""))
    assert not {"edgeshot/hall/event", "edgeshot/hall/trigger"} & set(seen)


def test_a_will_that_comes_late_is_put_right(broker):
    broker.run()
    client, seen = broker.listen()
    with Publisher(broker.url, "hall"):
        eventually(lambda: seen.get("edgeshot/hall/availability") == "online")
        client.publish("edgeshot/hall/availability", "offline", retain=True)
        client.publish("sent", "yes")
        eventually(lambda: "sent" in seen and seen["edgeshot/hall/availability"] == "online")


def test_each_failure_to_connect_names_its_own_cause(broker, caplog):
    broker.run()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        causes = {
            f"mqtt://127.0.0.1:{silent.getsockname()[1]}": "does not answer as a broker",
            f"mqtt://127.0.0.1:{broker.secure}": "use mqtts://",
            f"mqtts://127.0.0.1:{broker.port}": "does not speak TLS",
            f"mqtts://127.0.0.1:{free_port()}": "cannot be reached",
        }
        for url, cause in causes.items():
            caplog.clear()
            with Publisher(url, "hall"):
                assert cause in caplog.text
                assert "certificate" not in caplog.text


def test_only_a_gesture_after_its_wake_gesture_is_published(broker, start, model, tmp_path):
    model.set("bend", after="wave")
    model.save(tmp_path / "m")
    bend = figure("bend", 1)
    video = write_video(tmp_path / "a.mkv", stream_of(bend, figure("wave", 1), bend).frames)
    broker.run()
    (client, seen), events = broker.listen(), []
    client.message_callback_add(
        "+/+/event", lambda *each: events.append(json.loads(each[2].payload))
    )
    url = f"mqtt://me:p%40ss@127.0.0.1:{broker.port}"
    watch = start("watch", tmp_path / "m", "-", "--mqtt", url)
    eventually(lambda: seen.get("edgeshot/m/availability") == "online")
    with open(watch.stdin.fileno(), "wb", closefd=False) as pipe:
        pipe.write(video.read_bytes())
    eventually(lambda: len(events) >= 3)
    assert [each["label"] for each in events if each["event_type"] == "start"] == ["wave", "bend"]
