"""The ops that read and write the formats beside this folder, and the functions that build them."""
