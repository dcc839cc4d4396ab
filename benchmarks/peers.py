"""peers.py NAME CORPUS.parquet OUT: the n-gram and co-occurrence jobs as written with other tools."""

import sys

from seq2sparse.analysis.analyzer import ENGLISH_STOP_WORDS


def scikit_learn_bigrams(source: str, out: str) -> None:
    import pyarrow.parquet as pq
    from scipy.sparse import save_npz
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(stop_words=sorted(ENGLISH_STOP_WORDS), norm=None, ngram_range=(1, 2))
    save_npz(out, vectorizer.fit_transform(pq.read_table(source)["text"].to_pylist()), compressed=False)


def scikit_learn_char_wb(source: str, out: str) -> None:
    import pyarrow.parquet as pq
    from scipy.sparse import save_npz
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5))
    save_npz(out, vectorizer.fit_transform(pq.read_table(source)["text"].to_pylist()), compressed=False)


def scikit_learn_hashing(source: str, out: str) -> None:
    import pyarrow.parquet as pq
    from scipy.sparse import save_npz
    from sklearn.feature_extraction.text import HashingVectorizer

    matrix = HashingVectorizer(alternate_sign=False).transform(pq.read_table(source)["text"].to_pylist())
    save_npz(out, matrix, compressed=False)


def duckdb_pairs(source: str, out: str) -> None:
    """The sorted table of `cooccur --format parquet`. Each pair is counted one way, and then mirrored."""
    import duckdb

    duckdb.sql(
        r"""
        with lines as (select unnest(string_split(text, chr(10))) line from read_parquet($source)),
        words as (select regexp_extract_all(line, '\S+') w from lines),
        near as (select unnest(w) a, unnest(w[2:]) b, unnest(w[3:]) c from words),
        one_way as materialized (
            select a, b, count(*) n from (select a, unnest([b, c]) b from near)
            where b is not null group by all),
        pairs as materialized (
            select a, b, sum(n)::bigint n from (from one_way union all select b, a, n from one_way)
            group by all),
        totals as (select a, sum(n)::bigint total from pairs group by a)
        select a "left", b "right", n "count", total, n / total "value"
        from pairs join totals using (a) order by a, b
        """,
        params={"source": source},
    ).write_parquet(out)


if __name__ == "__main__":
    {
        "scikit-learn-bigrams": scikit_learn_bigrams,
        "scikit-learn-char-wb": scikit_learn_char_wb,
        "scikit-learn-hashing": scikit_learn_hashing,
        "duckdb-pairs": duckdb_pairs,
    }[sys.argv[1]](*sys.argv[2:])
