"""Builds the user's graphs with their own LangGraph, runs them, and says what happened."""
