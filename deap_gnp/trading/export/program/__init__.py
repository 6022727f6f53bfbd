"""The code that an exported Python program runs. It is copied into that program, with all that it refers to.

So it must reach nothing but pandas, NumPy, `ta` and the standard library: no networks, and no compiled walk.
"""
