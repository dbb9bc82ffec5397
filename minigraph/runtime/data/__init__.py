"""The ops of input pipelines, and what runs them."""
