"""Both jobs by direct counting, straight from their definitions: the oracle for the real stages."""

import math
from collections import Counter, defaultdict

from numpy import float32


def llr(f, h, t, total):
    def entropy(*counts):
        return total * math.log(total) - sum(k * math.log(k) for k in counts if k)

    rows, columns = entropy(h, total - h), entropy(t, total - t)
    return max(0.0, 2 * (rows + columns - entropy(f, h - f, t - f, total - h - t + f)))


def terms_of(tokens, longest):
    return [" ".join(tokens[i : i + n]) for n in range(1, longest + 1) for i in range(len(tokens) - n + 1)]


def wordcount(records, longest=1, support=2, min_llr=1.0, max_terms=None):
    """{term: count or LLR} in the order of the ids, from (key, tokens) records."""
    counts = Counter(term for _, tokens in records for term in terms_of(tokens, longest))
    heads, tails = Counter(), Counter()
    for term, count in counts.items():
        if " " in term:
            head, tail = term.rsplit(" ", 1)
            heads[head] += count
            tails[tail] += count
    scores = {}
    for term, count in counts.items():
        head, _, tail = term.rpartition(" ")
        score = llr(count, heads[head], tails[tail], heads.total()) if head else count
        if count >= support and (not head or score >= float32(min_llr)):
            scores[term] = score
    kept = sorted(scores, key=lambda term: (-counts[term], term.encode()))[:max_terms]
    return {term: scores[term] for term in sorted(kept, key=lambda term: (" " in term, term.encode()))}


def frequencies(records, terms, longest=1):
    """{key: {term: count}} of the documents that hold a dictionary term."""
    found = defaultdict(Counter)
    for key, tokens in records:
        found[key].update(term for term in terms_of(tokens, longest) if term in terms)
    return {key: counts for key, counts in found.items() if counts}


def tfidf(documents, min_df=1):
    dfs = Counter(term for counts in documents.values() for term in counts)
    weights = {
        key: {
            term: float(float32(math.sqrt(tf)) * float32(math.log(len(documents) / (dfs[term] + 1)) + 1))
            for term, tf in counts.items()
            if dfs[term] >= min_df
        }
        for key, counts in documents.items()
    }
    return {key: vector for key, vector in weights.items() if vector}


def pairs(lines, window):
    """N(a, b), from lines of tokens."""
    return Counter(
        (word, line[j])
        for line in lines
        for i, word in enumerate(line)
        for j in range(max(0, i - window), min(len(line), i + window + 1))
        if j != i
    )


def part(key, parts):
    value = 1
    for byte in key.encode():
        value = (31 * value + (byte - 256 if byte > 127 else byte)) & 0xFFFFFFFF
    return (value & 0x7FFFFFFF) % parts
