"""Cutting text into tokens, before any filter."""
