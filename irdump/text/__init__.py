"""The printer, its flags, the parser and the Pygments lexer."""
