"""Estimators for scikit-learn: faster twins of its two vectorizers, and one with our own options."""

from importlib.util import find_spec

from seq2sparse.errors import missing_extra

if not find_spec("sklearn"):
    raise ModuleNotFoundError(str(missing_extra("seq2sparse.sklearn", "sklearn")), name="sklearn")

from seq2sparse.sklearn.drop_ins import CountVectorizer, TfidfVectorizer
from seq2sparse.sklearn.vectorizer import Vectorizer

__all__ = ["CountVectorizer", "TfidfVectorizer", "Vectorizer"]
