"""A customizable contraction hierarchy on a plain directed graph, and the searches that use it.

After Dibbelt, Strasser and Wagner, "Customizable Contraction Hierarchies" (2016). `contraction`
depends on the arcs alone, `customization` on their weights, and the searches on neither.
"""
