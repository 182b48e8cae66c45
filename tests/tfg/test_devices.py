"""Names of devices."""

import pytest

from irdump.tfg.devices import DeviceName, parse_device


@pytest.mark.parametrize(
    ("text", "canonical"),
    [
        ("", ""),
        ("/", ""),
        ("/gpu:1", "/device:GPU:1"),
        ("cpu", "/device:CPU:*"),
        ("/device:XLA_CPU", "/device:XLA_CPU:*"),
        ("/device:*:2", "/device:*:2"),
        ("/task:01/job:ps/replica:*", "/job:ps/task:1"),
        ("/cpu:1/device:GPU", "/device:GPU:*"),
        ("/job:a/replica:0/task:2/device:CPU:0", "/job:a/replica:0/task:2/device:CPU:0"),
    ],
)
def test_a_name_has_one_spelling(text, canonical):
    assert str(parse_device(text)) == canonical
    assert parse_device(canonical) == parse_device(text)


@pytest.mark.parametrize("text", ["/job:", "/gpu:x", "/device:GPU:-1", "/job:1a", "fpga:0"])
def test_what_tensorflow_cannot_parse_is_no_name(text):
    assert parse_device(text) is None


def test_open_parts_match_and_merge():
    gpu, task = DeviceName(type="GPU"), DeviceName("ps", task=0)
    both = gpu.merge(task)
    assert both == DeviceName("ps", None, 0, "GPU")
    assert both.task_only() == task
    assert gpu.matches(both)
    assert not both.matches(gpu)
    assert not gpu.conflicts(task)
    assert both.conflicts(DeviceName(task=1))
    assert both.merge(DeviceName(task=1)) == both
