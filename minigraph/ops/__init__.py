"""The named ops, by family, with variables, gradients and control flow."""
