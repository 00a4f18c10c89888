"""Derivations and events: the facts about a wrong or missing output, which rank its causes."""
