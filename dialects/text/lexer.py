"""Splits IR into tokens, and refuses text that is nested too deeply to parse."""

import re

from xdsl.utils.exceptions import ParseError
from xdsl.utils.lexer import Input, Span, Token
from xdsl.utils.mlir_lexer import MLIRLexer, MLIRToken, MLIRTokenKind, StringLiteral

MAX_NESTING = 64
"""How many brackets of any kind may be open at once. The parser and the passes recurse over them."""

# The possessive quantifiers keep the time linear on a string that never ends.
_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_STRING_LITERAL = re.compile(_STRING)
_BRACKETS = re.compile(rf'{_STRING}|"[^\n]*|//[^\n]*|->|[<>]=|(?P<opening>[(\[{{<])|(?P<closing>[)\]}}>])')


def check_nesting(source: Input[str]) -> None:
    depth = 0
    for match in _BRACKETS.finditer(source.content):
        if match.lastgroup == "closing":
            depth -= 1
        elif match.lastgroup == "opening" and (depth := depth + 1) > MAX_NESTING:
            raise ParseError(Span(*match.span(), source), f"the IR is nested too deeply; the limit is {MAX_NESTING}")


class GlowLexer(MLIRLexer):
    def _lex_string_literal(self, start_pos: int) -> MLIRToken:
        """Any UTF-8 is a string. xDSL takes all but ASCII for bytes, so a name with an accent would not read back."""
        match = _STRING_LITERAL.match(self.input.content, start_pos)
        if match is None:
            raise ParseError(Span(start_pos, start_pos + 1, self.input), "the string has no closing quote")
        self.pos = match.end()
        literal = StringLiteral(start_pos, self.pos, self.input)
        try:
            if self.input.content.find("\\", start_pos, self.pos) >= 0:
                literal.bytes_contents.decode()
        except UnicodeDecodeError:
            return Token(MLIRTokenKind.BYTES_LIT, literal)
        return Token(MLIRTokenKind.STRING_LIT, literal)
