"""Whole jobs as a PyTorch user would write them around the peers. Each is a program of its own."""
