"""What the name of an output file means to the commands that write one."""

from seq2sparse.errors import OptionError

STANDARD_OUTPUT = "-"
_COMPRESSED = (".gz", ".gzip", ".bz2", ".zst", ".zstd", ".xz", ".lz4", ".snappy", ".deflate", ".zip")


def refuse_compressed_name(output: str) -> None:
    """Readers go by the suffix, and would fail on plain bytes."""
    if output.lower().endswith(_COMPRESSED):
        raise OptionError(
            f"-o {output} names a compressed file, and this command does not compress: "
            "leave out the suffix, or pipe -o - into a compressor"
        )
