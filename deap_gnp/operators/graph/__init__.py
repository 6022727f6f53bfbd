"""Operators that know graphs: they grow small networks one meaningful change at a time.

Begin with `variation`, which has the public operators. They make a draft (`drafts`), and change it by one of the
compiled `edits` or by `tuning`, with random genes from `draws`. `kinship` tells equal and similar networks.
"""
