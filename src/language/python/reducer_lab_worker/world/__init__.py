"""What the user's code finds around it while a graph is built and run: stand-ins for all that is outside."""
