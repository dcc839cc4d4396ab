"""The Java class names that a SequenceFile's header holds. The command line uses them, so no NumPy here."""

from dataclasses import dataclass

from seq2sparse.errors import OptionError

MAGIC = b"SEQ"

TEXT = "org.apache.hadoop.io.Text"
BYTES = "org.apache.hadoop.io.BytesWritable"
INT = "org.apache.hadoop.io.IntWritable"
LONG = "org.apache.hadoop.io.LongWritable"
VINT = "org.apache.hadoop.io.VIntWritable"
VLONG = "org.apache.hadoop.io.VLongWritable"
FLOAT = "org.apache.hadoop.io.FloatWritable"
DOUBLE = "org.apache.hadoop.io.DoubleWritable"
BOOLEAN = "org.apache.hadoop.io.BooleanWritable"
NULL = "org.apache.hadoop.io.NullWritable"
STRING_TUPLE = "org.apache.mahout.common.StringTuple"
VECTOR = "org.apache.mahout.math.VectorWritable"

CODEC_PACKAGE = "org.apache.hadoop.io.compress."
CODEC_NAMES = (
    "DefaultCodec",
    "DeflateCodec",
    "GzipCodec",
    "BZip2Codec",
    "SnappyCodec",
    "Lz4Codec",
    "ZStandardCodec",
)


@dataclass(frozen=True)
class Compression:
    """A codec's Java class name, and whether it packs blocks of records or each value alone."""

    codec: str
    block: bool


def codec_class(name: str) -> str:
    """The full class name of the codec that a user named, with or without its package."""
    last_name = name.removeprefix(CODEC_PACKAGE)
    if last_name not in CODEC_NAMES:
        raise OptionError(f"unknown compression codec {name!r}: choose one of {', '.join(CODEC_NAMES)}")
    return CODEC_PACKAGE + last_name
