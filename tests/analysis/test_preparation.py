import tracemalloc
import unicodedata

import pyarrow as pa
import pytest

from seq2sparse.analysis.preparation import prepare
from seq2sparse.options.tokens import ANALYZER_NAMES, AnalyzerSpec
from tests.analysis.plain import analyzed
from tests.support.mahout_files import SequenceFile
from tests.support.paths import shared


@pytest.mark.parametrize("name", ANALYZER_NAMES)
def test_the_udhr_has_the_same_terms_however_it_was_typed(name):
    texts = [text[:400] for _, text in SequenceFile(shared("corpora/udhr.seq"))]
    composed = [unicodedata.normalize("NFC", text).replace("’", "'") for text in texts]
    retyped = ["\ufeff" + "\xad".join(unicodedata.normalize("NFD", text).replace("'", "’")) for text in texts]
    spec = AnalyzerSpec(name, normalize="basic")
    assert analyzed(spec, retyped) == analyzed(spec, composed)


@pytest.mark.parametrize(
    ("options", "text", "terms"),
    [
        ({}, "don’t cafe\u0301", ["don’t", "cafe\u0301"]),
        ({"normalize": "basic"}, "don’t cafe\u0301 hy\xadphen\u200e ﬁn", ["don't", "café", "hyphen", "ﬁn"]),
        ({"normalize": "nfkc"}, "don’t ﬁn ＡＢ", ["don't", "fin", "ab"]),
        ({"normalize": "basic", "stop_words": ("don't", "it’s", "e\u0301")}, "don’t it's é x", ["x"]),
        ({"strip_accents": True}, "Café cafe\u0301 Łódź Việt ά", ["cafe", "cafe", "lodz", "viet", "α"]),
        ({"strip_accents": True}, "हिन्दी ที่ 한글 ガス", ["हिन्दी", "ที่", "한글", "ガス"]),
        ({"strip_accents": True}, "Йод но\u0301вый ёж măr", ["йод", "новый", "еж", "mar"]),
        ({"strip_accents": True, "stop_words": ("où",)}, "où ou x", ["x"]),
        ({"name": "english", "strip_accents": True}, "résumé resume", ["resum", "resum"]),
        ({"drop_numbers": True}, "1,000.5 3rd ٣ b2b 7", ["3rd", "b2b"]),
        ({"name": "whitespace", "drop_numbers": True}, "$5 -3.5% & x1 ２０", ["&", "x1"]),
        ({"keep_case": True}, "The US and us", ["US", "us"]),
    ],
)
def test_options(options, text, terms):
    assert analyzed(AnalyzerSpec(**options), ["plain", text]) == [["plain"], terms]


def test_a_huge_text_is_copied_once():
    texts = pa.array(["don’t copy this again " * 500_000])
    tracemalloc.start()
    prepared = prepare(AnalyzerSpec(normalize="basic"), texts)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert prepared.nbytes < peak < 1.3 * texts.nbytes


def test_a_long_text_is_normalized_whole():
    assert analyzed(AnalyzerSpec(normalize="basic"), ["e\u0301e\u0301 " * 40_000]) == [["éé"] * 40_000]


@pytest.mark.parametrize(
    ("html", "words"),
    [
        ("<p>one</p><p>t<b>w</b>o<br>three</p>four", "one two three four"),
        ("<table><tr><td>a<td>b</table><ul><li>c<li>d</ul>", "a b c d"),
        ("<title>T</title><style>p{}</style><script>if (a<b) x('</p>')</script><!-- no -->yes", "T yes"),
        ("<noscript><style>p{}</style><iframe>x</iframe></noscript><template>x</template>yes", "yes"),
        ("caf&eacute; &lt;b&gt; AT&T don&rsquo;t 1 < 2", "café <b> AT&T don't 1 < 2"),
        ('<meta charset="latin1"><a href="x>y" title=z>é</a>', "é"),
        ("<td>cell</td><td>alone</td>", "cell alone"),
        ("<noembed><b>x</b></noembed><noframes><p>x</p></noframes>yes", "yes"),
        ("one</p>two</br>three", "one two three"),
        ("<", "<"),
    ],
)
def test_html(html, words):
    spec = AnalyzerSpec("whitespace", strip_html=True, normalize="basic")
    assert analyzed(spec, [html, ""]) == [words.split(), []]
