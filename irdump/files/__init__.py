"""Recognises, loads and saves files."""
