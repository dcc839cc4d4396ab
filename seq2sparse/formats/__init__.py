"""Bytes to arrays and back. Everything here takes streams and buffers, never paths."""
