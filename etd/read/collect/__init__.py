"""Ids, labels and facts, and readings sorted by meter."""
