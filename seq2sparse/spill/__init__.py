"""The one way in which data outgrows memory: sorted runs in scratch space, merged by key range.

Tasks write tables with a `key` column as runs (`runs`). The driver sees only the runs' block indexes, and
cuts the key space into ranges that fit in memory (`merge`). Further tasks read one range each, in key
order. `bundles` keeps the arrays that one task leaves for another and that need no merging.
"""
