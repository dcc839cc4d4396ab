"""The table of languages, and their stop words. The command line imports this, so it loads no arrays."""

from typing import NamedTuple

_CONTRACTIONS = """can't cannot i'd i'll i'm i've he'd he'll he's here's how's it'd it'll let's she'd she'll
that's there's they'd they'll they're they've we'd we'll we're we've what's when's where's who's why's"""


class Language(NamedTuple):
    """Its Snowball stemmer, if it has one, goes by the same name."""

    stop_list: str | None
    """The name of one of bm25s's lists, most of which are Snowball's, or stopwordsiso's two-letter code."""
    content_words: str = ""
    """Words of that list that also carry meaning, and so are kept."""
    more_stop_words: str = ""
    longest: int = 99
    """Where a list's longer words are largely content words, the most letters that a stop word has."""
    clitics: str | None = None
    """A pattern for what is joined to a word by an apostrophe, and is taken off."""
    segmenter_module: str | None = None
    """For a script without spaces. The extra that brings it is named after the language."""


def _elision(articles: str) -> str:
    return f"^(?:{articles.replace(' ', '|')})['’]"


LANGUAGES = {
    "arabic": Language(
        "ar",
        "أب أخ اطار اعادة اعلنت الماضي الوقت اليوم ايار ايام برس حار زيارة سنة سنوات شخصا صباح صفر عام عاما "
        "عامة عدد عين قوة لقاء للامم لوكالة مايو مساء مليار مليون نهاية يوم",
    ),
    "armenian": Language("hy"),
    "basque": Language("eu"),
    "catalan": Language(
        "ca",
        "anar baix conseguim conseguir consegueixo consigueix consigueixen consigueixes fi llarg mal mode "
        "poder primer saber son sou últim ús veu",
        clitics=_elision("d l m n s t"),
    ),
    "chinese": Language(
        "zh", "人 人们 区 大 好 小 年 开始 当地 日 月 点 看 秒 结果 说", segmenter_module="rjieba"
    ),
    "czech": Language(
        "cs",
        "clanek clanku clanky den design dobrý email napiste napište nove novy nové nový strana tema tipy "
        "téma večer zpravy zprávy článek článku články",
    ),
    "danish": Language("DANISH"),
    "dutch": Language("DUTCH"),
    "english": Language("EN_PLUS", "don haven ma won", _CONTRACTIONS, clitics="['’]s$"),
    "esperanto": Language("eo"),
    "estonian": Language("et"),
    "finnish": Language(
        "fi",
        "aika ajan apu asia avun hyvä jää koko kyse liki luo uusi voi",
        "jotka kanssa mutta olivat ollut",
        4,
    ),
    "french": Language(
        "FRENCH", "avions été étés", clitics=_elision("c d j l m n qu s t jusqu lorsqu puisqu quoiqu")
    ),
    "german": Language("GERMAN", "weg"),
    "greek": Language("el", "κακα καλα λογω ψηλα", "αλλά αυτά αυτή αυτό είναι έχει ή ήταν όπως ότι", 4),
    "hindi": Language("hi", "घर वर्ग"),
    "hungarian": Language(
        "hu",
        "cikk fél hét jó kész nagy ok urak uram urat év éve évek éves évi új úr",
        "amely minden pedig",
        4,
    ),
    "indonesian": Language(
        "id",
        "asal awal baik baru beri cara guna hari ibu jauh kata lama luar masa naik pak rasa rata "
        "soal tahu umum",
        "adalah bahwa dalam dapat dengan karena sebagai setiap tidak untuk",
        4,
    ),
    "irish": Language("ga", clitics=_elision("b d m")),
    "italian": Language(
        "ITALIAN",
        clitics=_elision(
            "agl all c coll d dagl dall degl dell gl l m negl nell pell quell quest s sugl sull t un v"
        ),
    ),
    "japanese": Language("ja", segmenter_module="sudachidict_small"),
    "lithuanian": Language("lt"),
    "nepali": Language(None),
    "norwegian": Language("NORWEGIAN"),
    "persian": Language("fa", "بخش بد حق خوب خیر راه روز سعي عمل فكر مدت نام نوع وضع", "برای", 3),
    "polish": Language("pl", "kierunku nowe rok roku sposób"),
    "portuguese": Language("PORTUGUESE"),
    "romanian": Language(
        "ro", "acord bucur bună caut drept frumos graţie halbă mare nevoie noroc timp vreme zi"
    ),
    "russian": Language("RUSSIAN", "лучше хорошо"),
    "serbian": Language(None),
    "sesotho": Language("st"),
    "spanish": Language(
        "SPANISH", "estado estados sentid sentida sentidas sentido sentidos siente sintiendo"
    ),
    "swedish": Language("SWEDISH"),
    "tamil": Language(None),
    # The list spells the vowel ำ as two characters, and texts as one.
    "thai": Language("th", "วัน เปิด เปิดเผย", "ทำ ทำให้ นำ สำหรับ", segmenter_module="icu4py"),
    "turkish": Language("TURKISH", clitics="['’].*"),
    "yiddish": Language(None),
}
STOP_LISTS = tuple(name for name, language in LANGUAGES.items() if language.stop_list)


def stop_words_of(name: str) -> set[str]:
    language = LANGUAGES[name]
    if language.stop_list is None:
        return set()
    if language.stop_list.isupper():
        from bm25s import stopwords

        listed = getattr(stopwords, f"STOPWORDS_{language.stop_list}")
    else:
        import stopwordsiso

        listed = stopwordsiso.stopwords(language.stop_list)
    short = {word for word in listed if len(word) <= language.longest}
    return short.union(language.more_stop_words.split()).difference(language.content_words.split())
