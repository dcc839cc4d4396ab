"""For `python -m seq2sparse`, and as the script to give to spark-submit."""

from seq2sparse.cli import main

main()
