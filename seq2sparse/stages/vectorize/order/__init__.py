"""From the input's records to shards in the order of the output. `make_shards.py` chooses the way."""
