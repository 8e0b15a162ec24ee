"""Translates kernels to C. docs/kernels.md describes the subset of Python that it takes.

`library` gathers functions into files, `statements` and `expressions` translate one function, and
`values` holds what a name can stand for.
"""
