"""One folder for each format. No agent imports another.

Every `source.py` is loaded at each start, to see whether its agent is installed. So it imports the rest of its folder
only inside the methods that need it, and an agent that is not there costs next to nothing.
"""
