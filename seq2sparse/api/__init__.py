"""The Python API, whose names `seq2sparse` itself gives. docs/api.md describes them."""
