"""Transformers in CTranslate2's format: writing them, and translating with them."""
