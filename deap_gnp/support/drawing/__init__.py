"""Directed graphs as pictures: `layout` places the nodes in layers, and `svg` draws them."""
