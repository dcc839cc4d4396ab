"""How many workers an input can repay. Each takes time to start, and its shards repeat the common terms."""

import math

from seq2sparse.analysis.languages import LANGUAGES
from seq2sparse.inputs.discover import Corpus
from seq2sparse.limits import MIB
from seq2sparse.options.pairs import PairOptions
from seq2sparse.options.tokens import AnalyzerSpec
from seq2sparse.options.vectors import VectorOptions

# This much input takes one worker about a tenth of a second.
_WORTH_SAVING_BYTES = 4 * MIB
# A share of this size dwarfs the start of its worker.
_AMPLE_SHARE_BYTES = 64 * MIB
# Opening a file takes as long as working through this much input.
_LOCAL_FILE_BYTES, _REMOTE_FILE_BYTES = 4 << 10, 256 << 10
# How many times as long a text takes if Python handles each word, tag or match.
_PYTHON_SLOWDOWN = 30


def useful_workers(corpus: Corpus, options: VectorOptions | PairOptions) -> int:
    """Worker number n saves about 1/n² of the time that one would take, which must be worth saving."""
    expansion = options.window if isinstance(options, PairOptions) else options.expansion
    work = corpus.size * (expansion + _PYTHON_SLOWDOWN * _may_run_python(options.analyzer))
    work += len(corpus.files) * (_LOCAL_FILE_BYTES if corpus.is_local else _REMOTE_FILE_BYTES)
    return 1 + max(round(math.sqrt(work / _WORTH_SAVING_BYTES)), work // _AMPLE_SHARE_BYTES)


def _may_run_python(analyzer: AnalyzerSpec) -> bool:
    languages = (LANGUAGES[name] for name in (analyzer.name, analyzer.language) if name in LANGUAGES)
    is_segmented = any(language.segmenter_module for language in languages)
    return is_segmented or analyzer.is_user_function or analyzer.strip_html or bool(analyzer.token_pattern)
