"""Installed as `irdump.grammar`, so that the parser finds tfg.lark."""
