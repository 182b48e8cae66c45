"""A Pygments lexer for TFG text, which `pygmentize`, Sphinx and MkDocs find as `tfg`."""

from __future__ import annotations

import re
from typing import Any, ClassVar

from pygments.lexer import RegexLexer, bygroups, words
from pygments.token import Comment, Keyword, Name, Number, Operator, Punctuation, String, Text, Whitespace

from irdump.ir.types import DTYPES
from irdump.text.literals import BARE_IDENTIFIER, BARE_OP_TYPE

_END = r"(?![\w$.])"
_STRUCTURE = "module graph func return yield condition get_result"
_KEYWORDS = "attributes generic public private nested then else do from to by at"
_BUILTINS = "name device assigned_device loc callsite fused dense dense_resource array"
_ELEMENT_TYPES = [dtype.spelling for dtype in DTYPES.values() if dtype.spelling.isalnum()]


class TfgLexer(RegexLexer):
    """TensorFlow graphs in MLIR's `tfg` dialect. It takes broken text too, and so never yields an error token."""

    name = "TFG"
    aliases: ClassVar[list[str]] = ["tfg", "tfg-mlir"]
    filenames: ClassVar[list[str]] = ["*.tfg", "*.mlir"]
    mimetypes: ClassVar[list[str]] = ["text/x-tfg"]

    tokens: ClassVar[dict[str, list[Any]]] = {
        "root": [
            (r"\s+", Whitespace),
            (r"//.*", Comment.Single),
            (
                rf'(%[\w$.-]+)(:\d+)?( *)(=)( *)((?!get_result\b){BARE_OP_TYPE}|"tfg\.[^"\n]*")',
                bygroups(Name.Variable, Number, Whitespace, Operator, Whitespace, Name.Function),
            ),
            (r"%[\w$.-]+(#\d+)?", Name.Variable),
            (r'@(?:[\w$.]+|"(?:[^"\\\n]++|\\.)*+")', Name.Class),
            (r'"(?:[^"\\\n]++|\\.)*+"?', String),
            (r"\^[\w$.-]+", Name.Label),
            (r"#[\w$.]+", Name.Decorator),
            (r"![\w$.]+", Keyword.Type),
            (rf"({BARE_IDENTIFIER})( *)(=)", bygroups(Name.Attribute, Whitespace, Operator)),
            (r"(tensor)(<)((?:(?:-?\d+|[?*])x)*)", bygroups(Keyword.Type, Punctuation, Number)),
            (words([*_ELEMENT_TYPES, "complex"], suffix=_END), Keyword.Type),
            (words(_STRUCTURE.split(), prefix=r"(?:tfg\.)?", suffix=_END), Keyword),
            (words(_KEYWORDS.split(), suffix=_END), Keyword),
            (words(["true", "false", "unit", "unknown"], suffix=_END), Keyword.Constant),
            (words(_BUILTINS.split(), suffix=_END), Name.Builtin),
            (r"->|=", Operator),
            (r"-?0x[0-9A-Fa-f]+|-?\d+\.\d*(?:[eE][-+]?\d+)?|(?:-?\d+|[?*])(?:x(?:-?\d+|\?))*", Number),
            (BARE_IDENTIFIER, Name),
            (r"[(){}\[\]<>,:]", Punctuation),
            (r".", Text),
        ]
    }

    @staticmethod
    def analyse_text(text: str) -> float:
        return 1.0 if re.search(r"\btfg\.(graph|func)\b", text) else 0.0
