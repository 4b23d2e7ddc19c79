"""Typed values, and the few helpers that every layer needs to make them."""
