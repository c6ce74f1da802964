"""Draws a `Film` with no display and no OpenGL: its `solids` go through a depth buffer (`raster`) into a GIF."""
