"""Starts, limits and confines child processes. No other package starts or signals one."""
