"""The arithmetic, as plain functions of arrays."""
