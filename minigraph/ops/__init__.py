"""The named ops, by family, with variables, gradients and control flow.

`core` is what declaring an op takes, and `basic` has the few ops that every family builds on.
"""
