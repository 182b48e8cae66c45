"""Every op is classified, once."""

import re

from irdump.ir.module import OpSources
from irdump.ir.types import STRING
from irdump.tfg.harmless_ops import HARMLESS_OPS, TEST_OPS
from irdump.tfg.host_effects import HOST_EFFECTS
from irdump.tfg.registry import Registry, builtin_signature
from irdump.tfg.releases import RELEASES, release_named

BUILT_IN = set(Registry(OpSources(), {}).names())


def test_every_built_in_op_is_classified():
    """Read the kernel of a new op, and then list it in `host_effects` or in `harmless_ops`."""
    assert len(BUILT_IN) > 1900
    assert BUILT_IN - HARMLESS_OPS - TEST_OPS - HOST_EFFECTS.keys() == set()


def test_every_op_of_every_release_is_classified():
    shipped = {op_type for name in RELEASES for op_type in release_named(name).ops.names}
    assert "Rpc" in shipped
    assert shipped - HARMLESS_OPS - TEST_OPS - HOST_EFFECTS.keys() == set()
    assert HOST_EFFECTS.keys() - shipped == set()


def test_no_op_is_both_harmless_and_not():
    assert (HARMLESS_OPS | TEST_OPS).isdisjoint(HOST_EFFECTS)


def test_each_target_is_a_string_of_its_op():
    for op_type in BUILT_IN & HOST_EFFECTS.keys():
        signature = builtin_signature(op_type)
        for effect in HOST_EFFECTS[op_type]:
            if isinstance(effect.target, int):
                leading = signature.inputs[: effect.target + 1]
                assert leading[effect.target].dtype is STRING, op_type
                assert not any(arg.number_attr or arg.type_list_attr for arg in leading), op_type
            elif effect.target:
                assert "string" in signature.attributes[effect.target].type, op_type


def test_an_op_that_names_a_path_or_an_address_has_it_as_a_target():
    suspect = re.compile("file|path|_dir|logdir|directory|prefix|ur[il]|address").search
    mere_text = {"ShardedFilename", "ShardedFilespec"}
    within_a_target = {"counter_prefix", "filename_suffix", "file_name", "reader_prefix", "writer_prefix"}
    within_a_target |= {"reader_path_prefix", "writer_path_prefix"}
    for op_type in BUILT_IN - mere_text:
        signature = builtin_signature(op_type)
        strings = {at: arg.name for at, arg in enumerate(signature.inputs) if arg.dtype is STRING}
        strings |= {name: name for name, attribute in signature.attributes.items() if "string" in attribute.type}
        named = {target for target, name in strings.items() if suspect(name) and name not in within_a_target}
        assert named <= {effect.target for effect in HOST_EFFECTS.get(op_type, ())}, op_type


def test_configuring_a_tpu_system_uses_the_network():
    """Its kernels serve compiled programs over gRPC, and fetch them from the address in the host's configuration."""
    for op_type in "ConfigureDistributedTPU", "_ConfigureDistributedTPU", "_InitializeHostForDistributedTPU":
        assert [effect.kind for effect in HOST_EFFECTS[op_type]] == ["network"]
