"""Starts, limits and confines child processes. No other package forks or starts a program."""
