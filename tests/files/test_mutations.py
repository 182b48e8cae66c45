"""A damaged file gives a result or a diagnostic, never a traceback."""

import re

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import DATA, graph_bytes, run

PROTOS = [path.read_text() for path in sorted(DATA.glob("edge/valid/*.pbtxt")) if "huge" not in path.name]
TEXTS = [path.read_text() for path in sorted([*DATA.glob("edge/text/*.mlir"), *DATA.glob("expected/valid/*.mlir")])]
TOKEN = re.compile(r'"[^"\n]*"|[%#!@^]?[\w.$]+|\s+|.')
COMMANDS = [
    ["verify"],
    ["dump", "--no-verify"],
    ["export", "-o", "-"],
    ["dump", "--no-verify", "--shapes", "--mlir-print-op-generic"],
]
more_examples = settings(max_examples=settings().max_examples * 3)


def assert_handled(data):
    for command in COMMANDS:
        result = run(*command, "-", stdin=data)
        assert result.exit_code == 0 or (result.exit_code == 1 and "error" in result.stdout + result.stderr)
        if "error[syntax]" in result.stdout + result.stderr:
            break


@more_examples
@given(st.sampled_from(PROTOS), st.randoms(use_true_random=True))
def test_flipped_bytes_and_cut_files(text, random):
    data = bytearray(graph_bytes(text) or b"\0")
    for _ in range(random.randint(0, 3)):
        data[random.randrange(len(data))] ^= 1 << random.randrange(8)
    assert_handled(bytes(data[: random.randrange(len(data))] if random.random() < 0.2 else data))


@more_examples
@given(st.sampled_from(PROTOS + TEXTS), st.randoms(use_true_random=True))
def test_edited_tokens(text, random):
    tokens = TOKEN.findall(text)
    for _ in range(random.randint(1, 2)):
        position = random.choice([n for n, token in enumerate(tokens) if token.strip()])
        alike = [
            token
            for token in tokens
            if token[:1] == tokens[position][0] or (token[:1].isalnum() and tokens[position][0].isalnum())
        ]
        tokens[position] = random.choice(
            [random.choice(alike)] * 4 + [" ", random.choice(tokens), "-1", "99999999999999999999"]
        )
    assert_handled("".join(tokens).encode())
