"""Random edits of small modules and of their text, such as a person might make by mistake or on purpose."""

import functools
import re

import attrs
from hypothesis import strategies as st

import irdump
from irdump import PrintFlags
from irdump.ir import Function, Operation, Result, Value
from irdump.ir.operations import ARGUMENT
from irdump.tfg import dialect
from tests.support import DATA

TYPES = [
    "tensor<*xf32>",
    "tensor<*xi32>",
    "tensor<i32>",
    "tensor<i1>",
    "tensor<2xf32>",
    "tensor<?x3xf32>",
    "tensor<-5xf32>",
    "tensor<*xi64>",
    "!tf_type.tensor",
    "tensor<*x!tf_type.resource>",
    "tensor<!tf_type.resource<tensor<2xf32>>>",
    "tensor<*x!tf_type.f32ref>",
    "tensor<*x!tf_type.string>",
    "tensor<*x!tf_type.variant>",
    "tensor<!tf_type.resource<!tf_type.tensor>>",
]
VALUES = r"""unit; true; 0; 1; -1; 3 : i32; 18446744073709551615 : ui64; 1.5; 1.0e300; ""; "x"; "T"
"type"; "list(type)"
"int"; "\FF"; f32; i32; !tf_type.f32ref; !tf_type.tensor; !tf_type.control; tensor<2xf32>; @f; @nowhere; []; [1, 2]
[1, "a"]; [[1]]; [unit]; [f32]; [i32, f32]; [tensor<2xf32>]; [!tf_type.tensor]; [tensor<-5xf32>]; ["y"]; ["a", "b:c"]
["loc:@x"]; [{}]; [{}, {}]; {}; {a = 1}; {a = {}}; {"" = 1}; {T = {function_type = "type"}}; {T = {}}; {T = 1}
{N = {function_type = "int", minimum = 2, default_value = {}}}; #tf_type.shape<2>; #tf_type.shape<-7>
[#tf_type.shape<*>]; #tf_type.placeholder<"T">; [#tf_type.placeholder<"T">]; #tf_type.func<@f, {}>
#tf_type.func<"", {}>; #tf_type.func<@f, {a = [[1]]}>; #tf_type.func<@f, {"" = 1}>; #tf_type.func<@"\FF", {}>
#tf_type.full_type<tensor>; "a:1"; ["y", "y"]; ["z"]; [""]; dense<[1, 2, 3]> : tensor<3xi32>; [1.5]
#tf_type.full_type<var "\FF">; #tf_type.version<producer = 1, min_consumer = 0>; #tfg.undecodable<"why">
[#tfg.undecodable<"why">]; dense<1> : tensor<i32>; dense<[0, 1]> : tensor<2xi32>; dense<1.0> : tensor<1xf32>
#tfg.region_attrs<{} [] []>; #tfg.region_attrs<{sym_name = "f", tf.a = {}} [{tfg.name = "x"}] [{tfg.name = "x"}]>
#tfg.region_attrs<{sym_name = "Neg", gradient = @nowhere} [{tfg.name = "a b", a = 1}] [{tfg.type = i1}]>
[#tfg.region_attrs<{} [{tfg.handle_data = 1}] []>]"""
NAMES = ["", "x", "y", "f", "one", "Neg", "a b", "a:1", "^a", "_a", "größe", "\udcff", "arg", "arg0", "output"]
OP_TYPES = ["NoOp", "Identity", "Neg", "Custom", "f", "If", "While", "IfRegion", "StatelessWhileRegion", "a.b", ""]
OP_TYPES += ["Placeholder", "_Arg", "tfg.yield", "tfg.return", "tfg.condition", "tfg.get_result", "\udcff"]
NODE_KEYS = ["_a", "a", "", "\udcff", "T", "_class", dialect.OUTPUT_SHAPES, dialect.OUTPUT_NAMES, dialect.FULL_TYPE]
NODE_KEYS += [dialect.ASSIGNED_DEVICE, dialect.NAME, dialect.DEVICE, "_output_types"]
SIGNATURE_KEYS = [
    "tf._a",
    "tf.",
    "tf._output_shapes",
    "other.a",
    "tfg.name",
    "tfg.type",
    "tfg.type_attr",
    "tfg.number_attr",
    "tfg.is_ref",
    "tfg.type_list_attr",
    "tfg.handle_data",
    "tfg.description",
    "tfg.experimental_full_type",
    "tfg.arg_attrs",
]
FUNCTION_KEYS = [
    "tf._a",
    "tf.",
    "a",
    dialect.INPUT_SHAPES,
    dialect.ATTRIBUTE_DEFS,
    *sorted(dialect.FUNCTION_PROPERTIES),
]
_TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*"|[%#!@^]?[\w.$-]+|\S')


@functools.cache
def _parsed(spelling):
    graph = f"tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {{ NoOp {{a = {spelling}}} }}"
    return irdump.parse(graph).graph.operations[0].attributes["a"]


def _has_regions_or_generics(module):
    has_regions = any(op.regions for body in module.bodies() for op in body)
    return has_regions or any(function.is_generic for function in module.functions)


@functools.cache
def sound_modules():
    """The small modules among the tests' inputs that verify, with the more intricate ones repeated."""
    patterns = ["edge/text/*.mlir", "dumper/*.mlir", "edge/valid/*.pbtxt"]
    paths = [path for pattern in patterns for path in sorted(DATA.glob(pattern)) if path.stat().st_size < 6000]
    modules = [module for module in map(irdump.load, paths) if not any(f.is_error for f in irdump.verify(module))]
    return modules + 3 * list(filter(_has_regions_or_generics, modules))


class ModuleEditor:
    """Edits a module in place. Printing it then gives text whose uses agree with their definitions."""

    def __init__(self, module, random):
        self.module, self.random, self.pick = module, random, random.choice

    def edit(self):
        body = self.pick(self.module.bodies())
        region = self.pick(body.regions())
        edits = [self.edit_region]
        if region.operations:
            edits += [self.edit_node, self.edit_edges, self.edit_node_attribute, self.edit_node_attribute]
        if region.arguments:
            edits.append(self.edit_argument)
        if isinstance(region, Function):
            edits += [self.edit_function, self.edit_result]
        self.pick(edits)(body, region)

    def type(self):
        return _parsed(self.pick(TYPES))

    def with_edit(self, attributes, keys):
        key = self.pick(self.pick([[*attributes] or keys, keys]))
        if key in attributes and self.random.random() < 0.2:
            return {other: value for other, value in attributes.items() if other != key}
        return {**attributes, key: _parsed(self.pick(re.split("; |\n", VALUES)))}

    def with_item(self, items, item):
        """The items, with `item` added, or put in place of one, or with one left out."""
        items, position = list(items), self.random.randint(0, len(items))
        items[position : position + self.pick([0, 1, 1])] = self.pick([[item], [item], []])
        return items

    def edit_node(self, body, region):
        op = self.pick([*region.operations, *filter(None, [region.terminator])])
        match self.random.randrange(5):
            case 0:
                op.name = self.pick([*NAMES, *(other.name for other in body.walk())])
            case 1:
                op.op_type = self.pick(OP_TYPES)
            case 2:
                op.device = self.pick(["/cpu:0", *NAMES])
            case _:
                op.result_types = tuple(self.with_item(op.result_types, self.type()))

    def edit_node_attribute(self, body, region):
        op = self.pick([*region.operations, *filter(None, [region.terminator])])
        op.attributes = self.with_edit(
            op.attributes, self.pick([NODE_KEYS, sorted(dialect.PROPERTIES.get(op.op_type, NODE_KEYS))])
        )

    def edit_edges(self, body, region):
        op, source = self.pick(region.walk()), self.pick([*body.nodes(), *body.walk()])
        if self.random.random() < 0.4:
            op.controls = self.with_item(op.controls, source)
        else:
            op.inputs = self.with_item(op.inputs, Value(source, self.pick([0, 0, 0, 1])))

    def edit_argument(self, body, region):
        argument = self.pick(region.arguments)
        match self.random.randrange(4):
            case 0:
                argument.name = self.pick([*NAMES, *(other.name for other in body.nodes())])
            case 1:
                argument.result_types = (self.type(),)
            case _:
                argument.attributes = self.with_edit(argument.attributes, SIGNATURE_KEYS)

    def edit_result(self, body, function):
        result = self.pick(function.results or [Result("y", self.type())])
        changes = self.pick(
            [
                {"name": self.pick([*NAMES, *(other.name for other in (*function.results, *function.arguments))])},
                {"type": self.type()},
                {"attributes": self.with_edit(result.attributes, SIGNATURE_KEYS)},
            ]
        )
        edited = attrs.evolve(result, **changes)
        function.results = [edited if other is result else other for other in function.results] or [edited]

    def edit_function(self, body, function):
        match self.random.randrange(6):
            case 0:
                function.name = self.pick(NAMES)
            case 1:
                function.is_generic = not function.is_generic
            case 2 if function.terminator and function.nodes():
                function.control_outputs = [*function.control_outputs, self.pick([*NAMES, *function.control_outputs])]
                function.terminator.controls = [*function.terminator.controls, self.pick(function.nodes())]
            case _:
                function.attributes = self.with_edit(function.attributes, FUNCTION_KEYS)

    def edit_region(self, body, region):
        match self.random.randrange(5):
            case 0:
                argument = Operation(ARGUMENT, self.pick(NAMES), result_types=(self.type(),))
                region.arguments = self.with_item(region.arguments, argument)
            case 1 if region.terminator:
                region.operations = [*region.operations, attrs.evolve(region.terminator)]
                region.terminator = self.pick([region.terminator, None])
            case 2 if holders := [op for op in region.operations if op.regions]:
                holder = self.pick(holders)
                holder.regions = self.pick([holder.regions[1:], holder.regions[::-1]])
            case _ if plain := [op for op in body.walk() if not op.regions]:
                copy = attrs.evolve(self.pick(plain), name=self.pick(NAMES))
                region.operations = self.with_item(region.operations, copy)


def edit_module(module, random):
    """A copy of the module with a few edits."""
    module = module.copy()
    for _ in range(random.choice([1, 1, 1, 2, 3]) if module.bodies() else 0):
        ModuleEditor(module, random).edit()
    return module


def edit_text(text, random):
    """The text with one token replaced, dropped or repeated, or with a line moved."""
    if random.random() < 0.15:
        lines = text.split("\n")
        lines.insert(random.randrange(len(lines)), lines.pop(random.randrange(len(lines))))
        return "\n".join(lines)
    tokens = list(_TOKEN.finditer(text))
    token = random.choice(tokens)
    alike = [other[0] for other in tokens if other[0][0] == token[0][0]]
    spellings = [random.choice(alike), random.choice(tokens)[0], "", f"{token[0]} {token[0]}"]
    spellings += [f"{space}{token[0]}" for space in (" ", "\n", "// ")]
    return text[: token.start()] + random.choice(spellings) + text[token.end() :]


def edited_text(random):
    """The text of a sound module after a few edits, in the custom or the generic form. It may not parse."""
    module, flags = random.choice(sound_modules()), PrintFlags(generic=random.random() < 0.3)
    if random.random() < 0.15:
        return edit_text(irdump.to_text(module, flags), random)
    return irdump.to_text(edit_module(module, random), flags)


def randoms():
    """Seeded generators. Hypothesis's own would lean to the first of every choice."""
    return st.randoms(use_true_random=True)
