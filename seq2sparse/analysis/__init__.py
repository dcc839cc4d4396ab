"""Text to tokens: tokenizers, filters and the table of analyzers."""
