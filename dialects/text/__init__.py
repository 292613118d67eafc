"""IR as text: the lexer, the parser, the printer, and the file that holds large constants."""
