"""The last stage: from shards and their ids to the files of terms, tokens and vectors."""
