"""Each language's stop words: a library's list, with corrections.

bm25s has Snowball's short lists. stopwordsiso has many more languages, but it pools every list that it
finds, content words included, so it serves only where bm25s has none. The corrections were chosen by a
language model, from the lists themselves and from the commonest terms of the UDHR.
"""

import runpy
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple


class StopList(NamedTuple):
    source: str
    """The name of a list in bm25s, or a two-letter code of stopwordsiso."""
    remove: str = ""
    """Listed words that also carry meaning."""
    add: str = ""
    """Common function words that would be missing."""
    longest: int | None = None
    """Leaves out the longer words of a list that has too many content words to name."""
    spellings: tuple[tuple[str, str], ...] = ()
    """How the list writes a letter, and how texts also do."""


_CONTRACTIONS = """can't cannot i'd i'll i'm i've he'd he'll he's here's how's it'd it'll let's she'd she'll
that's there's they'd they'll they're they've we'd we'll we're we've what's when's where's who's why's"""

STOP_LISTS = {
    "arabic": StopList(
        "ar",
        remove="أب أخ اطار اعادة اعلنت الذاتي الماضي الوقت اليوم ايار ايام برس حار زيارة سنة سنوات شخصا شرع "
        "صباح صفر عام عاما عامة عدد عين قوة كرب لقاء للامم لوكالة مايو مساء مليار مليون نهاية وقف يوم",
        add="لكل ولما",
    ),
    "armenian": StopList("hy", add="ոչ չի"),
    "basque": StopList("eu"),
    "catalan": StopList(
        "ca",
        remove="anar baix conseguim conseguir consegueixo consigueix consigueixen consigueixes fi llarg mal "
        "mode poder primer saber son sou últim ús veu",
    ),
    "chinese": StopList("zh", remove="人 人们 光 区 大 好 小 年 开始 当地 日 月 本地 点 看 秒 管 结果 说"),
    "czech": StopList(
        "cs",
        remove="clanek clanku clanky den design dobrý email napiste napište nove novy nové nový prave pravé "
        "strana tema tipy téma večer zpravy zprávy článek článku články",
    ),
    "danish": StopList("STOPWORDS_DANISH"),
    "dutch": StopList("STOPWORDS_DUTCH"),
    "english": StopList("STOPWORDS_EN_PLUS", remove="don haven ma won", add=_CONTRACTIONS),
    "esperanto": StopList(
        "eo", remove="bonan doktoro feliĉan fraŭlino sinjorino sinjoro", add="kontraŭ kun per pri pro ĉiuj"
    ),
    "estonian": StopList("et", add="kus nende ning tema või"),
    "finnish": StopList(
        "fi",
        longest=4,
        remove="aika ajan apu asia avun hyvä jää koko kyse liki luo uusi voi",
        add="heidän hänen jonka jossa jotka kaikki kanssa koska mutta olisi olivat ollut",
    ),
    "french": StopList("STOPWORDS_FRENCH", remove="avions été étés", add="a cet cette elles leurs"),
    "german": StopList("STOPWORDS_GERMAN", remove="weg"),
    "greek": StopList(
        "el",
        longest=4,
        remove="κακα καλα λογω ψηλα",
        add="αλλά αυτά αυτή αυτό αυτός είναι είχε ενώ έχει έχουν ή ήταν κάθε όμως όπως όταν ότι όχι",
    ),
    "hindi": StopList("hi", remove="घर वर्ग", add="तथा"),
    "hungarian": StopList(
        "hu",
        longest=4,
        remove="bal cikk fél hét jó kész nagy ok urak uram urat év éve évek éves évi új úr",
        add="amely amikor azonban között minden pedig szerint valamint",
    ),
    "indonesian": StopList(
        "id",
        longest=4,
        remove="asal awal baik baru beri cara guna hari ibu jauh kata lama luar masa naik pak rasa rata soal "
        "tahu umum",
        add="adalah bahwa dalam dapat dengan harus karena kepada mereka sebagai semua seperti serta setiap "
        "sudah telah tersebut tetapi tidak untuk",
    ),
    # The single letters are the prefixes of words such as t-uisce.
    "irish": StopList("ga", add="h n t seo sin tá"),
    "italian": StopList("STOPWORDS_ITALIAN"),
    "japanese": StopList("ja", add="すべて よる 又 対する"),
    "lithuanian": StopList("lt", add="buvo būti į jo yra"),
    "norwegian": StopList("STOPWORDS_NORWEGIAN"),
    "persian": StopList(
        "fa",
        longest=3,
        remove="بخش بد حق خوب خیر راه روز سعي عمل فكر مدت نام نوع وضع",
        add="باشد باید برای دارد",
        spellings=(("ی", "ي"), ("ک", "ك")),
    ),
    "polish": StopList("pl", remove="kierunku nowe rok roku sposób"),
    "portuguese": StopList("STOPWORDS_PORTUGUESE"),
    "romanian": StopList(
        "ro",
        remove="acord bucur bună capat caut drept fata frumos graţie halbă mare nevoie noroc nou spate timp "
        "vreme zi",
        spellings=(("ş", "ș"), ("ţ", "ț")),
    ),
    "russian": StopList("STOPWORDS_RUSSIAN", remove="лучше хорошо", add="всё её ещё это"),
    "sesotho": StopList("st", add="kapa ya"),
    "spanish": StopList(
        "STOPWORDS_SPANISH", remove="estado estados sentid sentida sentidas sentido sentidos siente sintiendo"
    ),
    "swedish": StopList("STOPWORDS_SWEDISH"),
    "thai": StopList("th", remove="วัน เปิด เปิดเผย", add="ๆ", spellings=(("\u0e4d\u0e32", "\u0e33"),)),
    "turkish": StopList("STOPWORDS_TURKISH", add="bir olan olarak"),
}


def stop_words_of(language: str) -> set[str]:
    """Empty for a language that has no list."""
    if (stop_list := STOP_LISTS.get(language)) is None:
        return set()
    words = {word for word in _listed(stop_list.source) if len(word) <= (stop_list.longest or len(word))}
    words = words.union(stop_list.add.split()).difference(stop_list.remove.split())
    for listed, other in stop_list.spellings:
        words |= {word.replace(listed, other) for word in words}
    return words


def _listed(source: str) -> Iterable[str]:
    if not source.startswith("STOPWORDS_"):
        import stopwordsiso

        return stopwordsiso.stopwords(source)
    # Importing the package would load SciPy and Numba, and start JAX, which claims the GPU.
    package = find_spec("bm25s")
    assert package is not None and package.origin is not None
    words: Iterable[str] = runpy.run_path(str(Path(package.origin).with_name("stopwords.py")))[source]
    return words
