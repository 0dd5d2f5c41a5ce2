"""Runs a user's reducer for reducer-lab. It loads, describes, builds, calls and observes; Rust judges."""
