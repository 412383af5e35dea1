"""Dialogue management: the engine, policy, task stack, slot carry-over and proactivity."""
