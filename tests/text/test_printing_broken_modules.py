"""The printer never checks a module, so every flag must work on every kind of broken one."""

import contextlib
import functools

import attrs
from hypothesis import given

import irdump
from irdump import PrintFlags
from irdump.errors import InputError
from tests.edits import edit_module, edited_text, randoms, sound_modules
from tests.support import DATA, run

SETTINGS = {field.name: 1 if "larger" in field.name else True for field in attrs.fields(PrintFlags)}


@functools.cache
def broken_files():
    modules = []
    for path in sorted(DATA.glob("edge/invalid/*")):
        with contextlib.suppress(InputError):
            modules.append(irdump.load(path))
    return modules


def assert_prints_every_operation(module, flags):
    text = irdump.to_text(module, flags)
    operations = 0 if flags.skip_regions else sum(len(body.walk()) for body in module.bodies())
    assert text.startswith(("module", '"builtin.module"', "#loc"))
    assert text.count("\n") >= operations


def test_each_flag_prints_each_broken_file():
    for module in broken_files():
        for name, value in SETTINGS.items():
            assert_prints_every_operation(module, PrintFlags(**{name: value}))


@given(randoms())
def test_any_flags_print_any_edited_module(random):
    modules = [edit_module(random.choice(pool), random) for pool in 4 * [sound_modules(), broken_files()]]
    for _ in range(4):
        with contextlib.suppress(InputError):
            modules.append(irdump.parse(edited_text(random)))
    for module in modules:
        for share in 0.15, 0.5:
            chosen = {name: value for name, value in SETTINGS.items() if random.random() < share}
            assert_prints_every_operation(module, PrintFlags(**chosen))


def test_a_misplaced_terminator_is_listed_among_the_users():
    text = "tfg.func @f(%x: tensor<f32>) {\n yield(%x) : tensor<f32>\n return(%x) : tensor<f32>\n}"
    printed = run("dump", "-", "--no-verify", "--mlir-print-value-users", stdin=text).stdout
    assert "// %arg0 is used by %2, %1\n" in printed
    assert "yield(%arg0) : tensor<f32> // id: %1\n" in printed
