"""The paper's steps after the range gain: STDF, the laws, seeds and growth."""
