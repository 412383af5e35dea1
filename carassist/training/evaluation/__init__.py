"""Metrics, result tables and the paper's ablation study."""
