"""Findings from earlier conversations, given at the moment that they matter."""
